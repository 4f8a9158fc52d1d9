import { dependsOnFileContents } from '@dsh-belay/core-engine/checks'
import { isWithin, resolvePath } from '@dsh-belay/core-engine/internal'
import type { CheckRun } from '../store/entries.ts'
import { hasResult, isCurrent } from './check-runs.ts'

/** Adds `run` to `runs` and removes the runs that it supersedes. Oldest first. */
export function mergeRun(runs: readonly CheckRun[], run: CheckRun): CheckRun[] {
  const sameKindRuns = runs.filter(({ kind }) => kind === run.kind)
  // A mistyped command, a selection of no tests or a filtered output does not replace a known result.
  const isRedundant =
    !hasResult(run) &&
    dependsOnFileContents(run.kind) &&
    sameKindRuns.some((earlier) => run.neverStarted || (hasResult(earlier) && isCurrent(earlier)))
  return isRedundant ? [...runs] : [...runs.filter((earlier) => !supersedes(run, earlier)), run]
}

/** Whether `later` makes the result of `earlier` obsolete. */
export function supersedes(later: CheckRun, earlier: CheckRun): boolean {
  if (later.kind !== earlier.kind || later.host !== earlier.host) return false
  if (!hasResult(earlier) && dependsOnFileContents(earlier.kind)) return true
  // A test command in which no test passed or failed by name was probably the wrong command.
  const wasWrongCommand =
    earlier.kind === 'tests' && earlier.result === 'failed' && !earlier.counts && earlier.failedTests.length === 0
  // unittest reports a label that it cannot import as a failed test.
  const hadWrongLabel =
    earlier.failedTests.length > 0 && earlier.failedTests.every((name) => name.includes('._FailedTest'))
  return (later.result === 'passed' && (wasWrongCommand || hadWrongLabel)) || coversRun(later, earlier)
}

/** Whether `later` checks everything that `earlier` checks. */
export function coversRun(later: CheckRun, earlier: CheckRun): boolean {
  if (later.kind !== earlier.kind || later.host !== earlier.host) return false
  if (later.command === earlier.command && later.cwd === earlier.cwd && `${later.scope}` === `${earlier.scope}`)
    return true
  if (later.language && earlier.language && later.language !== earlier.language) return false
  // `test:unit` and `test:coverage` are not separate suites if `test` runs the same program on all files.
  const sameRunner = later.runner?.isWhole && later.runner.program === earlier.runner?.program
  if (later.suite !== earlier.suite && !sameRunner) return false
  return dependsOnFileContents(later.kind) ? coversScope(later, earlier) : isWithin(earlier.cwd, later.cwd)
}

/** Whether the scope of `later` includes that of `earlier`. Paths in a scope extend a run; name filters narrow it. */
function coversScope(later: CheckRun, earlier: CheckRun): boolean {
  // Module labels, as in `runtests.py auth cart.tests`, each extend the run and include the labels below them.
  const isBelowLabel = (part: string) => later.scope.some((label) => `${part}.`.startsWith(`${label}.`))
  const hasOnlyLabels = later.scope.every((part) => /^[\w.]+$/.test(part) && !/\.(?:py|[cm]?[jt]sx?)$/.test(part))
  if (hasOnlyLabels && earlier.scope.length > 0 && earlier.scope.every(isBelowLabel)) return true
  const isPath = (part: string) => /[./]/.test(part)
  const getScopePaths = ({ cwd, scope }: CheckRun) => {
    const paths = scope.filter(isPath).map((part) => resolvePath(cwd, part.replace(/\/\.\.\.$|::.*/, '')))
    return paths.length > 0 ? paths : [cwd]
  }
  const hasNoExtraFilter = later.scope
    .filter((part) => !isPath(part) || part.includes('::'))
    .every(
      (name) =>
        earlier.scope.some((part) => part.startsWith(name)) || isWithin(earlier.cwd, resolvePath(later.cwd, name)),
    )
  return (
    hasNoExtraFilter &&
    getScopePaths(earlier).every((path) => getScopePaths(later).some((parentPath) => isWithin(path, parentPath)))
  )
}
