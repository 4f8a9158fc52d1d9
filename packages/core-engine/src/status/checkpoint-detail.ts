import { computeNetChanges } from '../checkpoints/net-changes.ts'
import { describeGitEntry } from '../checkpoints/revert/undo.ts'
import type { Checkpoint, CheckpointStore } from '../checkpoints/store/checkpoint-store.ts'
import type { ReportFile } from '../model/report.ts'
import type { DetailBlock } from '../model/status.ts'
import { createSecretFileMatcher } from '../paths/credentials.ts'
import { toRelativePath } from '../paths/paths.ts'
import { redactSecrets } from '../util/redact.ts'
import { truncateText } from '../util/text.ts'

const MAX_DIFFS = 10
const MAX_BLOCK_CHARS = 50_000

/** Returns the redacted diffs of the first `MAX_DIFFS` files of `checkpoint`, and the names of all else that it changed. */
export async function loadCheckpointDetail(store: CheckpointStore, checkpoint: Checkpoint): Promise<DetailBlock[]> {
  const { workspace } = checkpoint
  const { files, git } = store.readManifest(checkpoint)
  const workTreeFiles = files.filter(({ category }) => category !== 'git')
  const diffedFiles = await computeNetChanges(store, workTreeFiles.slice(0, MAX_DIFFS), {
    workspace,
    includeDiffs: true,
  })
  const diffedPaths = new Set(diffedFiles.map(({ path }) => path))
  const otherNames = [
    ...workTreeFiles.map(({ path }) => toRelativePath(workspace, path)).filter((path) => !diffedPaths.has(path)),
    ...git.flatMap((entry) => describeGitEntry(entry, 'before')),
  ]
  const isSecretFile = createSecretFileMatcher(workspace)
  const blocks = diffedFiles.map((file) => toDiffBlock(file, isSecretFile(file.path)))
  if (otherNames.length === 0) return blocks
  const label = { en: 'An undo also restores', zh: '撤销还将恢复' }
  return [...blocks, { label, format: 'plain', text: sanitizeText(otherNames.join('\n')) }]
}

function toDiffBlock({ path, diff = '' }: ReportFile, isSecret: boolean): DetailBlock {
  if (!isSecret) return { label: path, format: 'diff', text: sanitizeText(diff) }
  const text = { en: 'This file may hold secrets, so it is not shown.', zh: '此文件可能含有机密，因此不予显示。' }
  return { label: path, format: 'plain', text }
}

function sanitizeText(text: string): string {
  return truncateText(redactSecrets(text), MAX_BLOCK_CHARS)
}
