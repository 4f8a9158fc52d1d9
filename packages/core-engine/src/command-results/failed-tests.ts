/** Each pattern captures the name of a failed test, without its duration, position or error message. */
const FAILED_TEST_PATTERNS = [
  /^(?:FAILED|ERROR) (\S+\.py(?:::\S.*?)?)(?: - .*)?$/, // pytest
  /^(?:FAIL|ERROR): (\S+ \(\S+\)|[\w.]+$)/, // unittest, nose
  /^_+ (\S+\.py:\w+) _+$/, // sympy
  /^FAIL {2}(?:\|\S+\| )?(\S.*?)(?: \[ .* ])?$/, // vitest
  /^● (?!Console|Validation|Deprecation)(.+)/, // jest
  /^✖ (?!failing tests|\d+ problems?)(.+?)(?: \([\d.]+m?s\))?$/, // node:test
  /^✘ \[fail]: (.+)/, // ava
  /^\(fail\) (.+?)(?: \[[\d.]+m?s])?$/, // bun
  /^not ok \d+ (?:- )?(?!.*# TODO)(.+)/, // TAP
  /^--- FAIL: (\S+)/, // go
  /^(?:test )?(.+) \.\.\. FAILED(?: \(\w+\))?$/, // cargo, deno
  /^(\S+ > .+) FAILED$/, // gradle
  /^\[ERROR] (\S+)(?: --)? +Time elapsed: .*<<< (?:FAILURE|ERROR)!/, // maven
  /^Failed (\S+) \[[\d< ]+m?s]$/, // dotnet
  /^rspec \S+ # (.+)/, // rspec
  /^([A-Z][\w:]*#test_\w+)(?: \[.*])?:$/, // minitest
  /^\d+ - (\S+) \((?:Failed|Timeout|SEGFAULT)\)/, // ctest
]
/** mocha, Playwright and PHPUnit number their failures. Other programs print such lists too. */
const NUMBERED_FAILURE = /^\d+\) (.+?)(?: ─+)?$/

export function parseFailedTestName(line: string): string | undefined {
  for (const pattern of FAILED_TEST_PATTERNS) {
    const name = pattern.exec(line)?.[1]
    if (name) return name
  }
  return undefined
}

/** Use only if the summary counts a failure and `parseFailedTestName` found none. */
export function parseNumberedFailure(line: string): string | undefined {
  return NUMBERED_FAILURE.exec(line)?.[1]?.replace(/:\d+:\d+/, '')
}
