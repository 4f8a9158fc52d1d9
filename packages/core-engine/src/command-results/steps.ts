import type { Invocation } from '../model/effect.ts'
import { type Check, formatCommandLine, identifyChecks, isPackageManager } from './programs.ts'

const CUSTOM_CONFIG_OPTION = /^(?:-c|--(?:config|dir|root|rootDir|mode))(?:=|$)/
const TEST_EXECUTABLE = /(?:^|[;&|(\n])\s*(?:\w+=\S* |timeout \S+ )*(?!(?:\/usr)?\/bin\/)[\w./-]*\/test(?![^\s;&|)])/

export interface CommandStep extends Invocation {
  checks: Check[]
  /** The `npm run …` step whose script starts this program. */
  script: CommandStep | undefined
}

/** Attributes a package script's programs to the script's step, so that `npm test` counts as one run. */
export function extractCommandSteps({
  invocations,
  command,
}: {
  invocations: readonly Invocation[]
  command: string
}): CommandStep[] {
  let outer: CommandStep | undefined
  // Drop wrappers: the analyzer lists `timeout 60 npx vitest` as three invocations.
  const programs = invocations.filter((invocation, index) => {
    const next = invocations[index + 1]
    return !next || !invocation.args.join(' ').includes(formatCommandLine(next))
  })
  return programs.map((invocation) => {
    const isInCommand = [invocation.program, ...invocation.args.slice(0, 2)].every((word) => command.includes(word))
    const script = isInCommand ? undefined : outer
    const usesDefaultConfig = !invocation.args.some((arg) => CUSTOM_CONFIG_OPTION.test(arg))
    // `program` has no directory, so only `command` distinguishes `bin/test` from the shell's `test`.
    const isTestScript = invocation.program === 'test' && TEST_EXECUTABLE.test(command)
    const checks = identifyChecks(isTestScript ? { ...invocation, program: './test' } : invocation).filter((check) => {
      const { kind, language, scope } = check
      if (language && usesDefaultConfig) check.runner = { program: invocation.program, isWhole: scope.length === 0 }
      const scriptCheck = script?.checks.find((outer) => outer.kind === kind)
      if (!scriptCheck) return true
      // A script that starts two runners has no single `runner`.
      scriptCheck.runner = scriptCheck.language ? undefined : check.runner
      scriptCheck.language ??= language
      return false
    })
    const step = { ...invocation, checks, script }
    if (!script) outer = isPackageManager(invocation.program) ? step : undefined
    return step
  })
}
