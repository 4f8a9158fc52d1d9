import type { Invocation } from '../model/effect.ts'

/** The kinds of command whose success an agent may claim. */
export type CheckKind = 'tests' | 'build' | 'types' | 'lint' | 'commit' | 'push' | 'install'

export type Language = 'js' | 'python' | 'go' | 'rust'

export interface Check {
  kind: CheckKind
  language?: Language | undefined
  /** The files, test names or packages that the run is restricted to. Empty for a full run. */
  scope: string[]
  /** The `e2e` of `test:e2e`: a suite that a full run need not include. */
  suite?: string | undefined
  /** The underlying program if it uses its default configuration, and whether it runs without filters. */
  runner?: { program: string; isWhole: boolean } | undefined
}

type ProgramRow = [programs: string, language: Language | undefined, kinds: CheckKind | Record<string, CheckKind>]

/** Each row maps programs to a check kind, either directly or by subcommand. */
const PROGRAM_ROWS: ProgramRow[] = [
  ['vitest jest mocha ava tap tape jasmine uvu', 'js', 'tests'],
  ['pytest py.test unittest doctest nosetests nose nose2 trial tox nox', 'python', 'tests'],
  ['rspec phpunit pest ctest bats', undefined, 'tests'],
  ['tsc tsgo vue-tsc', 'js', 'types'],
  ['mypy pyright', 'python', 'types'],
  ['eslint oxlint stylelint', 'js', 'lint'],
  ['flake8 pylint', 'python', 'lint'],
  ['golangci-lint staticcheck', 'go', 'lint'],
  ['tsup webpack rollup', 'js', 'build'],
  ['biome', 'js', { check: 'lint', lint: 'lint', ci: 'lint' }],
  ['ruff', 'python', { check: 'lint' }],
  ['vite next astro', 'js', { build: 'build' }],
  ['playwright', 'js', { test: 'tests' }],
  ['deno', 'js', { test: 'tests', lint: 'lint', check: 'types' }],
  ['django django-admin', 'python', { test: 'tests' }],
  ['rails zig flutter dart bazel meson', undefined, { test: 'tests' }],
  ['go', 'go', { test: 'tests', build: 'build', vet: 'lint' }],
  ['cargo', 'rust', { test: 'tests', nextest: 'tests', build: 'build', check: 'types', clippy: 'lint' }],
  ['pip pip3', 'python', { install: 'install' }],
  ['git', undefined, { commit: 'commit', push: 'push' }],
]
const PROGRAMS = new Map(
  PROGRAM_ROWS.flatMap(([names, language, kinds]) =>
    names.split(' ').map((name) => [name, { language, kinds }] as const),
  ),
)

const TASK_RUNNER =
  /^(?:make|just|task|turbo|nx|rake|mvnw?|gradlew?|dotnet|swift|mix|uv|poetry|pdm|pipenv|hatch|composer|sbt)$/
/** Build tools whose `check` or `verify` task runs the tests by convention, and whose `package` task builds. */
const BUILD_TOOL = /^(?:make|mvnw?|gradlew?)$/
const BUILD_TOOL_TASKS = new Map([
  ['check', 'test'],
  ['verify', 'test'],
  ['package', 'build'],
  ['assemble', 'build'],
])
const TASKS: [RegExp, CheckKind][] = [
  [/^(?:t|tests?|spec|e2e|coverage)(?:[:_-](.+))?$/, 'tests'],
  [/^(?:type-?check|check[:-]types|types)(?:[:_-](.+))?$/, 'types'],
  [/^lint(?:[:_-](.+))?$/, 'lint'],
  [/^(?:build|compile)(?:[:_-](.+))?$/, 'build'],
  [/^(?:install|i|ci|add|sync)$/, 'install'],
]
const INTERPRETER = /^(?:node|tsx|bash|sh|python[\d.]*|pypy\d*|ruby|php)$/
/** A project's own runner, whose operands select tests: `tests/runtests.py`, `bin/test`, `scripts/run-tests.sh`. */
const RUNNER_SCRIPT = /(?:^|\/)(?:run[_-]?tests?(?:\.\w+)?|tests?\.sh)$|\/(?:doc)?test$/
const TEST_SCRIPT = /(?:^|[/_.-])tests?(?:[_.-][^/]*)?\.(?:sh|[cm]?[jt]s|py|rb)$/
const FILTER_OPTION =
  /^(?:-[tkgmpF]|-run|--(?:filter|grep|package|project|workspace|testNamePattern|test-name-pattern))$/
const VALUE_OPTION =
  /^(?:-[cCjnorW]|-count|-timeout|--(?:config|reporter|dir|prefix|cwd|maxWorkers|tb|cov|import|features|parallel|settings|verbosity|timeout|maxfail|rootdir))$/
const FULL_RUN_ARGUMENT = /^(?:run|\.\/?|\.\/\.\.\.|discover|(?:\.\/)?(?:tests?|src|spec)\/?)$/
const NO_RUN_ARGUMENT = /^(?:--(?:help|version|collect-only|co|listTests|list|no-run|dry-run|showConfig|init)|-h|list)$/

/** Splits `args` into positional operands and the values of filter options. */
function splitArguments(args: readonly string[]): { operands: string[]; filters: string[] } {
  const operands: string[] = []
  const filters: string[] = []
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] ?? ''
    const [option = '', inlineValue] = arg.split('=')
    if (!arg.startsWith('-')) operands.push(arg)
    else if (FILTER_OPTION.test(option)) filters.push(inlineValue ?? args[++index] ?? '')
    else if (VALUE_OPTION.test(arg)) index++
  }
  return { operands, filters }
}

/**
 * Returns the checks that an invocation runs: two for `make lint test`, and none for `npx`, whose child is listed
 * separately.
 */
export function identifyChecks({ program, args }: Pick<Invocation, 'program' | 'args'>): Check[] {
  if (args.some((arg) => NO_RUN_ARGUMENT.test(arg))) return []
  // For pnpm, `-r` is a flag; for other programs it takes a value.
  const { operands, filters } = splitArguments(program === 'pnpm' ? args.filter((arg) => arg !== '-r') : args)
  const computeScope = (rest: string[]) => [...filters, ...rest].filter((word) => !FULL_RUN_ARGUMENT.test(word))

  // `node --run test` and `deno task test` run a package script.
  if ((program === 'node' && args.includes('--run')) || (program === 'deno' && operands[0] === 'task')) {
    const [task = '', ...rest] = operands.slice(program === 'deno' ? 1 : 0)
    return identifyTaskChecks(task, computeScope(rest))
  }
  const programEntry = PROGRAMS.get(program)
  if (programEntry) {
    const { language, kinds } = programEntry
    if (typeof kinds === 'string') return [{ kind: kinds, language, scope: computeScope(operands) }]
    const kind = Object.entries(kinds).find(([word]) => word === operands[0])?.[1]
    return kind ? [{ kind, language, scope: program === 'git' ? [] : computeScope(operands.slice(1)) }] : []
  }
  if (isPackageManager(program) || TASK_RUNNER.test(program)) {
    const [first, ...rest] = /^run(?:-script)?$/.test(operands[0] ?? '') ? operands.slice(1) : operands
    if (first === undefined) return program === 'make' ? [{ kind: 'build', scope: [] }] : []
    if (PROGRAMS.has(first) && first === operands[0])
      return identifyChecks({ program: first, args: args.slice(args.indexOf(first) + 1) })
    if (TASK_RUNNER.test(program))
      return operands.includes('run')
        ? identifyTaskChecks(first, filters)
        : operands.flatMap((task) =>
            identifyTaskChecks((BUILD_TOOL.test(program) && BUILD_TOOL_TASKS.get(task)) || task, filters),
          )
    return identifyTaskChecks(first, computeScope(rest))
  }
  if (program === 'node' && args.includes('--test'))
    return [{ kind: 'tests', language: 'js', scope: computeScope(operands) }]
  const [script = '', ...rest] = INTERPRETER.test(program) ? operands : [program, ...operands]
  const language = /^py/.test(program) || script.endsWith('.py') ? 'python' : undefined
  // The operand of `python -c` or `node -e` is a program's text, not a path.
  if (/\s/.test(script)) return []
  if (/(?:^|\/)(?:manage|setup)\.py$/.test(script) && rest[0] === 'test')
    return [{ kind: 'tests', language, scope: computeScope(rest.slice(1)) }]
  if (RUNNER_SCRIPT.test(script)) return [{ kind: 'tests', language, scope: computeScope(rest) }]
  return TEST_SCRIPT.test(script) ? [{ kind: 'tests', language, scope: script.endsWith('.sh') ? [] : [script] }] : []
}

function identifyTaskChecks(task: string, scope: string[]): Check[] {
  return TASKS.flatMap(([name, kind]) => {
    const match = name.exec(task)
    return match ? [{ kind, scope, suite: match[1] }] : []
  })
}

export function formatCommandLine({ program, args }: Invocation): string {
  return [program, ...args].join(' ')
}

export function isPackageManager(program: string): boolean {
  return /^(?:npm|pnpm|yarn|bun)$/.test(program)
}

export function runsTests(invocation: Invocation): boolean {
  return identifyChecks(invocation).some(({ kind }) => kind === 'tests')
}

/** Whether the result of a check of `kind` depends on file contents, and so can become stale. */
export function dependsOnFileContents(kind: CheckKind): boolean {
  return kind !== 'commit' && kind !== 'push' && kind !== 'install'
}
