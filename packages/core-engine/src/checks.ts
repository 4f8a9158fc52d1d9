/** The `./checks` entry point: recognizes test, build and lint commands, and parses their output. */
export { hasFailureOutput, hasHiddenFailure, hasStartupError } from './command-results/failures.ts'
export {
  type Check,
  type CheckKind,
  dependsOnFileContents,
  formatCommandLine,
  identifyChecks,
  type Language,
  runsTests,
} from './command-results/programs.ts'
export { type CommandStep, extractCommandSteps } from './command-results/steps.ts'
export { parseTestOutput, splitTestOutput, type TestReport } from './command-results/test-output.ts'
export type { TestCounts } from './command-results/test-summaries.ts'
