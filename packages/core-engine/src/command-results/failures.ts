import { stripVTControlCharacters } from 'node:util'
import type { Invocation } from '../model/effect.ts'
import { type CheckKind, identifyChecks } from './programs.ts'
import { parseTestOutput } from './test-output.ts'

const FAILURE_PATTERNS: Record<Exclude<CheckKind, 'tests'>, RegExp> = {
  types: /\berror TS\d+|^Found [1-9]\d* errors?|^\S+:\d+(?::\d+)?:? (?:- )?error\b|^error(?:\[E\d+])?: /m,
  build:
    /\berror TS\d+|^error(?:\[E\d+]| during build)?:|\b(?:build failed|failed to compile)\b|^\S+:\d+:\d+: (?:(?:fatal )?error|undefined)|^npm (?:ERR!|error) |ELIFECYCLE|^make(?:\[\d+])?: \*\*\*/im,
  lint: /\([1-9]\d* errors?,|^Found [1-9]\d* errors?\b(?! \(\d+ fixed, 0 remaining)|^error(?:\[\w+])?: |^\S+:\d+:\d+: [EFW]\d|^npm (?:ERR!|error) |ELIFECYCLE/m,
  commit: /^(?:fatal|error): |hook (?:failed|exited)|script failed/m,
  push: /^ ! \[|^(?:fatal|error): /m,
  install: /^npm (?:ERR!|error) |ERR_PNPM|^ERROR: /m,
}
/** Fatal error output of programs that are not checks. */
const FATAL_ERROR_PATTERNS: readonly (readonly [program: RegExp, sign: RegExp])[] = [
  [
    /^python[\d.]*$|^pytest$/,
    /^Traceback \(most recent call last\):|^\w*(?:Syntax|Indentation)Error: |: No module named /m,
  ],
  [/^(?:node|tsx|npm|npx|pnpm|yarn)$/, /^Node\.js v\d+\.|^npm (?:ERR!|error) /m],
  [/^git$/, /^fatal: /m],
  [/^curl$/, /^curl: \(\d+\) /m],
]
const OS_ERROR_PATTERN = /command not found|no such file|permission denied|未找到命令|没有那个文件|权限不够/i
/** Captures the program name in `cat: …`, or in a shell's message such as `bash: line 1: cargo: …`. */
const ERROR_SOURCE_PATTERN = /^(?:\S*sh: (?:(?:line )?\d+: )?)?(?:\S*\/)?([^\s:/]+): /

/** Captures the name of a missing program, package script or top-level module. */
const MISSING_NAME_PATTERN =
  /Missing script:? "?([\w:-]+)|(?<![\w.-])([\w.-]+): (?:command not found|not found|No such file or directory|Permission denied)$|No module named '?(\w+)'?$|No rule to make target [`']([\w-]+)'\./gm
const USAGE_ERROR_PATTERN =
  /^\S*python[\d.]*: can't open file |^ERROR: (?:file or directory )?not found: |^\S+: error: (?:unrecognized arguments|no such option)|^Could not find '/m

/** Whether `output` shows that `invocation` stopped before it checked anything: it is not installed, or was misused. */
export function hasStartupError({ program, args }: Pick<Invocation, 'program' | 'args'>, output: string): boolean {
  const isMissing = ([, script, name, module, target]: RegExpExecArray) =>
    // A missing top-level module is a missing dependency. A submodule may be one that the agent broke.
    module !== undefined || name === program || args.includes(script ?? target ?? '')
  return USAGE_ERROR_PATTERN.test(output) || output.matchAll(MISSING_NAME_PATTERN).some(isMissing)
}

export function hasFailureOutput(kind: CheckKind, output: string): boolean {
  return kind === 'tests' ? parseTestOutput(output).failing : FAILURE_PATTERNS[kind].test(output)
}

/** Whether `text` shows the failure of a program whose exit status the call hides, as in `npm test | tail`. */
export function hasHiddenFailure(invocations: readonly Invocation[], text: string): boolean {
  const hiddenInvocations = invocations.filter(({ statusHidden }) => statusHidden)
  if (hiddenInvocations.length === 0) return false
  const output = stripVTControlCharacters(text)
  const programs = new Set(hiddenInvocations.map(({ program }) => program))
  const kinds = new Set(hiddenInvocations.flatMap(identifyChecks).map(({ kind }) => kind))
  return (
    [...kinds].some((kind) => hasFailureOutput(kind, output)) ||
    FATAL_ERROR_PATTERNS.some(
      ([programPattern, pattern]) =>
        hiddenInvocations.some(({ program }) => programPattern.test(program)) && pattern.test(output),
    ) ||
    output
      .split('\n')
      .some((line) => OS_ERROR_PATTERN.test(line) && programs.has(ERROR_SOURCE_PATTERN.exec(line)?.[1] ?? ''))
  )
}
