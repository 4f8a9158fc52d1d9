import { CheckpointStore } from '../checkpoints/store/checkpoint-store.ts'
import { isVersion1Manifest } from '../checkpoints/store/manifest-format.ts'
import type { CoreSettings } from '../config/core-settings.ts'
import type { Rule } from '../model/rule.ts'
import type { SessionDirectories } from '../model/session.ts'
import { PROJECT_FILE } from '../policy/project-file.ts'
import { loadProjectRules } from '../policy/project-rules.ts'
import type { Storage } from '../storage/storage.ts'
import { formatCount } from '../util/text.ts'
import type { Diagnostic } from './cli.ts'
import { diagnoseUnmatchedGlobs } from './unmatched-globs.ts'

const OBSERVE_MODE_WARNING: Diagnostic = {
  level: 'warning',
  text: 'The mode is "observe": Belay records, and refuses nothing.',
  fix: 'To enforce, run `belay init --preset recommended`, or remove "mode" from the config of belay-core-engine.',
}

export async function diagnoseRules(
  settings: CoreSettings | undefined,
  directories: SessionDirectories,
): Promise<Diagnostic[]> {
  const diagnoseRuleGlobs = (setting: string, rules: readonly Rule[] = []) =>
    diagnoseUnmatchedGlobs(
      setting,
      rules.map(({ path }) => path),
      directories,
    )
  const diagnostics = [
    ...(settings?.mode === 'observe' ? [OBSERVE_MODE_WARNING] : []),
    ...diagnoseRuleGlobs('rules', settings?.rules),
  ]
  const { rules, error } = loadProjectRules(directories.workspace) ?? {}
  if (error !== undefined) {
    const fix = `Correct ${directories.workspace}/${PROJECT_FILE}. Until then every change goes to review.`
    return [...diagnostics, { level: 'problem', text: error, fix }]
  }
  if (rules) diagnostics.push({ level: 'ok', text: `${PROJECT_FILE} has ${formatCount(rules.length, 'rule')}.` })
  if (rules?.some(({ verdict }) => verdict === 'allow')) {
    const text = `${PROJECT_FILE} can only tighten, so its "allow" rules are ignored.`
    diagnostics.push({ level: 'warning', text, fix: 'Move them to the config of belay-core-engine.' })
  }
  return [...diagnostics, ...diagnoseRuleGlobs(PROJECT_FILE, rules)]
}

export function diagnoseAuditLog({ ledger: auditLog, root }: Storage): Diagnostic {
  const check = auditLog.verify()
  if (check.intact)
    return { level: 'ok', text: `The audit log's hash chain is intact: ${formatCount(check.records, 'record')}.` }
  return {
    level: 'problem',
    text: `The audit log's hash chain is broken at record ${check.seq}: ${check.problem}.`,
    fix: `Keep a copy with \`belay audit export\`, and restore ${root} from a backup.`,
  }
}

/** Checks the hash of every stored blob. `belay doctor` reports a database that cannot be opened by itself. */
export function diagnoseCheckpoints(storage: Storage): Diagnostic[] {
  const store = new CheckpointStore(storage)
  const isDamaged = (id: string) => {
    try {
      for (const _chunk of store.blobs.readChunks(id));
      return false
    } catch {
      return !isVersion1Manifest(store.blobs.readUnverifiedBlob(id)?.toString() ?? '')
    }
  }
  const damagedCount = storage.runBestEffort(() => {
    if (!store.exists) return 0
    // The open cursor keeps all reads in one transaction, and `seq` is the order of the contents on disk.
    const rows = store.database.sqlite.prepare('SELECT id FROM blobs ORDER BY seq').iterate()
    return Iterator.from(rows).reduce((count, { id }) => count + Number(isDamaged(String(id))), 0)
  })
  if (!damagedCount) return []
  const text = `checkpoints.db has ${formatCount(damagedCount, 'damaged blob')}: the content does not match its hash.`
  return [
    {
      level: 'problem',
      text,
      fix: 'An undo leaves those files out. Check the disk, and restore checkpoints.db from a backup.',
    },
  ]
}
