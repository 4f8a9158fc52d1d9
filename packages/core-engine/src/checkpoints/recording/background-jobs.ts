import { getProvenanceTracker } from '../../impact/provenance.ts'
import type { ToolCallContext } from '../../model/gate.ts'
import { tryLstat } from '../../workspace/scan/file-version.ts'

const LOG_FILE_PATTERN = /\.(?:log|out|err|pid)$/
const BACKGROUND_OPERATOR = /(?<![&>|<])&(?![&>])/
const FINAL_WAIT = /\bwait\s*$/

/** Whether `call` starts a command with `&`. A quoted `&` does not count. */
async function hasBackgroundCommand({ kind, source = '' }: ToolCallContext): Promise<boolean> {
  if (kind !== 'shell' || !BACKGROUND_OPERATOR.test(source)) return false
  const { parse } = await import('unbash')
  return JSON.stringify(parse(source)).includes('"background":true')
}

/** Whether `call` leaves a process running whose end the host does not report. */
export async function leavesProcessRunning(call: ToolCallContext): Promise<boolean> {
  return !FINAL_WAIT.test(call.source ?? '') && (await hasBackgroundCommand(call))
}

/** Attributes a background job's new log files to the session for any content, since they keep growing. */
export async function recordJobLogProvenance(call: ToolCallContext): Promise<void> {
  const { run_in_background } = (call.args ?? {}) as Record<string, unknown>
  if (run_in_background !== true && !(await hasBackgroundCommand(call))) return
  for (const effect of call.effects) {
    if (effect.kind !== 'write' || effect.target.kind !== 'path' || effect.from || effect.on !== undefined) continue
    const { path } = effect.target
    if (LOG_FILE_PATTERN.test(path) && !tryLstat(path)) getProvenanceTracker(call.session).recordLogFile(path)
  }
}
