import which from 'which'

/** The part of a vitest test's context that skips it. */
export interface Skippable {
  skip(note: string): never
}

/** The path of the first of `names` on PATH. Without one the test is skipped, or fails when CI=true. */
export function requireProgram(test: Skippable, ...names: [string, ...string[]]): string {
  const path = names.map((name) => which.sync(name, { nothrow: true })).find(Boolean)
  return path ?? skipOrFail(test, `this test needs ${names.join(' or ')} on PATH`)
}

/** The Node 24 executable that `BELAY_TEST_NODE24` names. Without it the test is skipped, or fails when CI=true. */
export function requireNode24(test: Skippable): string {
  const name = process.env.BELAY_TEST_NODE24
  return name ? which.sync(name) : skipOrFail(test, 'this test needs BELAY_TEST_NODE24 to name a Node 24 executable')
}

/** The git 2.45 or later that `BELAY_TEST_REFTABLE_GIT` names. Without it the test is skipped, or fails when CI=true. */
export function requireReftableGit(test: Skippable): string {
  const name = process.env.BELAY_TEST_REFTABLE_GIT
  return name ? which.sync(name) : skipOrFail(test, 'this test needs BELAY_TEST_REFTABLE_GIT to name git 2.45 or later')
}

function skipOrFail(test: Skippable, message: string): never {
  if (process.env.CI === 'true') throw new Error(`testkit: ${message}`)
  return test.skip(message)
}
