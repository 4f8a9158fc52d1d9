import type { CheckRun } from '../store/entries.ts'
import { hasResult } from './check-runs.ts'
import { INLINE_SCOPE } from './project-runners.ts'
import { coversRun } from './supersession.ts'

export interface FailureOrigins {
  /** The failed tests that an earlier run shows as not failing, before a relevant change. */
  newTests: string[]
  /** The failed tests that also failed before the session's first change, or with its changes stashed. */
  preExistingTests: string[]
  /** Whether the run has a new failure, even if its output names no test. */
  hasNewFailure: boolean
}

/** Whether `run` names all of its failed tests, so that any other test in its scope did not fail. */
function namesAllFailures({ result, counts, failedTests }: CheckRun): boolean {
  if (result === 'passed') return true
  // A run in which nothing passed may have stopped before it reached the other tests.
  return counts !== undefined && counts.passed > 0 && counts.failed > 0 && failedTests.length >= counts.failed
}

/** Compares the failed `run` with `history`, all runs of its session. A test without evidence is in neither list. */
export function classifyFailures(run: CheckRun, history: readonly CheckRun[]): FailureOrigins {
  const sameKindRuns = history.filter(({ kind, neverStarted }) => kind === run.kind && !neverStarted)
  const baselines = sameKindRuns.filter(({ isBaseline, revision }) => isBaseline || revision === 0)
  const references = sameKindRuns.filter(
    (other) =>
      hasResult(other) &&
      (other.isBaseline || (other.revision ?? Number.POSITIVE_INFINITY) < (run.revision ?? 0)) &&
      !other.scope.includes(INLINE_SCOPE) &&
      namesAllFailures(other) &&
      coversRun(other, run),
  )
  const preExistingTests = run.failedTests.filter((name) => baselines.some((other) => other.failedTests.includes(name)))
  // The agent may have seen the same failures in a stashed run whose output Belay could not read.
  if (baselines.some((other) => other.isBaseline && !namesAllFailures(other) && other.failedTests.length === 0))
    return { newTests: [], preExistingTests, hasNewFailure: false }
  const newTests = run.failedTests.filter(
    (name) => !preExistingTests.includes(name) && references.some((other) => !other.failedTests.includes(name)),
  )
  const isUnnamedAndNew =
    run.failedTests.length === 0 &&
    references.some(({ result }) => result === 'passed') &&
    !baselines.some(({ result }) => result === 'failed')
  return { newTests, preExistingTests, hasNewFailure: newTests.length > 0 || isUnnamedAndNew }
}
