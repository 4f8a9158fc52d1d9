import type { ToolCallContext } from '@dsh-belay/core-engine/api'
import { type CommandStep, extractCommandSteps, parseTestOutput } from '@dsh-belay/core-engine/checks'
import { getChangedTargets } from '@dsh-belay/core-engine/internal'

/** Recognizes a test runner that has no known name by the summary that it prints. */

/** The scope of a run by a program whose text is in the command, such as `python -c`. Its tests are unknown. */
export const INLINE_SCOPE = '<inline>'

/** Programs that print stored text or manage files. A summary in their output is that of an earlier run. */
const UTILITIES = new Set(
  `[ [[ : awk basename cat cd chmod cmp column cp curl cut date diff dirname du echo egrep env exit export false fd file find
  get-content gh git grep head journalctl jq kill less ln ls mkdir mktemp more mv nl popd printf ps pushd pwd read readlink
  realpath rg rm rmdir sed select-string set sleep sort source stat tac tail tar tee test touch tr tree true type uniq unset
  wait wc wget which xargs`.split(/\s+/),
)
const LOG_FILE = /\.(?:log|out|txt)$/
const INLINE_OPTION = /^-[ce]?$|^--eval$/

/** Lists the steps that run a program that may have checked something, and that are not a known check. */
export function listUnknownPrograms(steps: readonly CommandStep[]): CommandStep[] {
  return steps.filter(
    ({ program, checks, script }) =>
      !UTILITIES.has(program) && [...checks, ...(script?.checks ?? [])].every(({ kind }) => kind === 'install'),
  )
}

/** Returns the steps of `call`. If `output` has a test summary and no step is a known runner, one step gets the run. */
export function extractSteps(call: ToolCallContext, output: string): CommandStep[] {
  const steps = extractCommandSteps({ invocations: call.invocations, command: call.source ?? call.summary })
  const isCommand = call.kind === 'shell'
  if (!isCommand || steps.some(({ checks }) => checks.some(({ kind }) => kind === 'tests'))) return steps
  const programs = steps.filter(({ program, args, script }) => !script && !UTILITIES.has(program) && args[0] !== 'logs')
  const runner = programs.findLast(({ checks }) => checks.length === 0) ?? programs.at(-1)
  if (!runner || readsStoredLog(call) || !parseTestOutput(output).hasSummary) return steps
  const isInline = runner.args.some((arg) => INLINE_OPTION.test(arg)) || call.source?.includes('<<')
  runner.checks.push({ kind: 'tests', scope: isInline ? [INLINE_SCOPE] : [] })
  return steps
}

function readsStoredLog({ effects }: ToolCallContext): boolean {
  const writtenPaths = effects.flatMap(getChangedTargets).map((target) => target.kind === 'path' && target.path)
  return effects.some(
    (effect) =>
      effect.kind === 'read' &&
      UTILITIES.has(effect.by.program) &&
      effect.target.kind === 'path' &&
      LOG_FILE.test(effect.target.path) &&
      !writtenPaths.includes(effect.target.path),
  )
}
