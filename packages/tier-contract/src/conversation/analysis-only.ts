/** The check kinds that may run without approval in an analysis-only turn. */
import type { Effect, Invocation, ToolCallContext } from '@dsh-belay/core-engine/api'
import { extractCommandSteps, identifyChecks } from '@dsh-belay/core-engine/checks'
import { getChangedTargets, getPathZone, isReadOnly } from '@dsh-belay/core-engine/internal'

const CHECK_KINDS = new Set(['tests', 'types', 'lint'])
const QUERY_ARGUMENT_PATTERN = /^(?:check|list|tree|audit|-{1,2}version|--help)$/
const QUERY_TOOL_PATTERN = /^(?:run_code|cloc|tokei)$|(?:^|__)(?:get|list|read|search|find|query|describe|view|show)_/
const WRITE_ARGUMENT_PATTERN = /^(?:--fix|--write|--update|-[uw]$|fix$)|:(?:fix|update|write)$/

/** Whether `call` does anything other than read, test, lint, query or write temp files. */
export function exceedsAnalysisOnly(call: ToolCallContext): boolean {
  const steps = extractCommandSteps({ invocations: call.invocations, command: call.summary })
  const isAnalysis = (effect: Effect) => {
    if (effect.kind !== 'opaque') return isReadOnly(effect) || changesOnlyTempFiles(effect, call)
    // A wrapper such as `python -m` is not a step; use the step of the program that it runs.
    const step = call.invocations
      .slice(call.invocations.indexOf(effect.by))
      .map((invocation) => steps.find(({ args }) => args === invocation.args))
      .find(Boolean)
    if (!step || hasWriteArgument(step)) return false
    // Every program that the `test` script starts counts as part of the tests.
    return isReadOnlyInvocation(step) || (step.script !== undefined && isReadOnlyInvocation(step.script))
  }
  return !call.effects.every(isAnalysis)
}

function changesOnlyTempFiles(effect: Effect, { session }: ToolCallContext): boolean {
  const targets = effect.on === undefined ? getChangedTargets(effect) : []
  return (
    targets.length > 0 &&
    targets.every((target) => target.kind !== 'unknown' && getPathZone(target.path, session.places) === 'temp')
  )
}

function hasWriteArgument({ args }: Invocation): boolean {
  return args.some((arg) => WRITE_ARGUMENT_PATTERN.test(arg))
}

function isReadOnlyInvocation(invocation: Invocation): boolean {
  if (hasWriteArgument(invocation)) return false
  const checks = identifyChecks(invocation)
  if (checks.length > 0) return checks.every(({ kind }) => CHECK_KINDS.has(kind))
  const [firstArg = '', secondArg = ''] = invocation.args
  if (/^(?:git fetch|go version|go env)$/.test(`${invocation.program} ${firstArg}`)) return true
  return (
    QUERY_TOOL_PATTERN.test(invocation.program) ||
    QUERY_ARGUMENT_PATTERN.test(firstArg) ||
    (firstArg === 'run' && secondArg === 'check')
  )
}
