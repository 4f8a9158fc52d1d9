import { toReason } from '../messages/catalog.ts'
import { createRuleMessage } from '../messages/rule-messages.ts'
import { type Effect, isReadOnly } from '../model/effect.ts'
import type { Finding, Gate, ToolCallContext } from '../model/gate.ts'
import { cacheDuringDryRun, perSession } from '../model/session.ts'
import { listGlobBases } from '../paths/session-directories.ts'
import { PROJECT_FILE } from './project-file.ts'
import { loadProjectRules, type ProjectRules } from './project-rules.ts'
import { createRuleFindings, matchesCall, selectRules } from './user-rule-gate.ts'

const getReportedErrors = perSession(() => new Set<string>())

/** Applies the project's rules. An invalid file lifts none of them: see `needsReview`. */
export const PROJECT_RULE_GATE: Gate = {
  name: "the project's rules",
  judge(call) {
    const { places: directories } = call.session
    const findings: Finding[] = []
    for (const { workspace, file } of loadProjectFiles(call.session)) {
      const rules = directories.additional?.includes(workspace)
        ? file.rules.filter((rule) => matchesCall(rule, call, { places: { ...directories, workspace } }))
        : selectRules(file.rules, call)
      findings.push(...createRuleFindings(rules, 'project-rule', PROJECT_FILE))
      if (file.error !== undefined && needsReview(call, file)) findings.push(createInvalidFileFinding(file))
    }
    return findings
  },
}

/** Reports each error of a project file once per session, whether or not it stopped a call. */
export const PROJECT_FILE_NOTICE_GATE: Gate = {
  name: "the project's rules",
  after({ session }) {
    const reportedErrors = getReportedErrors(session)
    const errors = loadProjectFiles(session).flatMap(({ file }) => file.error ?? [])
    const error = errors.find((candidate) => !reportedErrors.has(candidate))
    if (error === undefined) return undefined
    reportedErrors.add(error)
    return {
      notice: `[belay:check-failed] ${error}\nIts restrictions still apply, and changes need approval until it is corrected. Tell the user.`,
    }
  },
}

const loadProjectFiles = cacheDuringDryRun(({ places: directories }) => {
  const files: { workspace: string; file: ProjectRules }[] = []
  for (const workspace of [
    ...listGlobBases(directories).map((base) => base.workspace),
    ...(directories.additional ?? []),
  ]) {
    const file = loadProjectRules(workspace)
    if (file) files.push({ workspace, file })
  }
  return files
})

/** If a rule of the invalid file could not be recovered, it may forbid any read or command, except reading the file. */
function needsReview({ effects, kind }: ToolCallContext, { isComplete }: ProjectRules): boolean {
  if (isComplete) return !effects.every(isReadOnly)
  const readsProjectFile = (effect: Effect) =>
    effect.kind === 'read' && effect.target.kind === 'path' && effect.target.path.endsWith(`/${PROJECT_FILE}`)
  return kind === 'shell' || !effects.every(readsProjectFile)
}

function createInvalidFileFinding({ error = '', isComplete }: ProjectRules): Finding {
  return {
    verdict: 'review',
    rule: 'check-failed',
    ...toReason(
      createRuleMessage(isComplete ? 'check-failed.project-rules' : 'check-failed.incomplete-project-rules', { error }),
    ),
    alternative: `Ask the user to correct ${PROJECT_FILE}. The read tool can still open it.`,
    explicit: !isComplete,
  }
}
