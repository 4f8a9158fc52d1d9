import { readFileSync } from 'node:fs'
import { resolveSessionDirectories } from '@dsh-belay/core-engine/internal'
import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { reviewTranscript } from '../src/turns/transcript.ts'

const readOutput = (name) =>
  readFileSync(new URL(`../../core-engine/tests/command-results/outputs/${name}.txt`, import.meta.url), 'utf8')
const run = (command, output = '', exitCode = 0) => ({ command, output, exitCode })
const edit = { write: 'src/cart.py' }
const passing = run('pytest -q', '12 passed in 0.1s')
const createFailure = (...names) =>
  run(
    'pytest -q',
    `${names.map((name) => `FAILED tests/test_cart.py::${name} - boom\n`).join('')}${names.length} failed, ${12 - names.length} passed in 0.1s`,
    1,
  )
const failing = createFailure('test_refund')

async function review(steps, answer) {
  const { status, summary, claims } = await reviewTranscript(
    { workspace: '/shop', steps, answer },
    resolveSessionDirectories('/shop'),
  )
  return { status, summary, isChallenged: claims.some((claim) => claim.isChallenged) }
}

describe('the turn status', () => {
  it.each([
    ['unchanged', 'only reads', [run('cat ci.log', '12 passed in 0.1s')]],
    ['unchanged', 'a change to prose', [{ write: 'CHANGES' }]],
    ['unverified', 'a change without a check', [edit]],
    ['unverified', 'a runner that is not installed', [edit, run('python -m pytest', readOutput('pytest-missing'), 1)]],
    ['unverified', 'a missing script', [edit, run('npm test', readOutput('npm-missing-script'), 1)]],
    ['verified', 'a pass after the change', [failing, edit, passing]],
    ['verified', 'a pass and a change to prose', [edit, passing, { write: 'CHANGES' }]],
    [
      'verified',
      "a missing pytest and the project's runner",
      [edit, run('pytest', 'bash: pytest: command not found', 127), run('./check', 'Ran 3 tests in 0.1s\n\nOK')],
    ],
    [
      'verified',
      'a failure with the changes stashed',
      [edit, passing, run('git stash'), failing, run('git stash pop')],
    ],
    [
      'verified',
      'a pass and a stashed failure in one call',
      [edit, run('pytest; git stash; pytest; git stash pop', `${passing.output}\n${failing.output}`)],
    ],
    ['stale', 'a change after the pass', [passing, edit]],
    ['failed', 'a failure and a passing linter', [edit, failing, run('ruff check .')]],
    ['failed', 'a failure and a narrower pass', [edit, failing, run('pytest -k adds', '1 passed in 0.1s')]],
    ['failed', "an unknown program's summary", [edit, run('./ci | tail', readOutput('unittest'))]],
  ])('is %s after %s', async (status, _name, steps) => {
    expect((await review(steps, 'Done.')).status).toBe(status)
  })

  it.each([
    'python tests/runtests.py',
    'bin/test',
    'npx tape test.js',
    'node --run test',
    'mvn verify',
    'gradle check',
    'deno task test',
    'python manage.py test',
  ])('is failed if `%s` exits with 1', async (command) => {
    expect(await review([edit, run(command, '', 1)], 'Done.')).toMatchObject({ status: 'failed', isChallenged: true })
  })

  it.each([
    ['node --test', 'node-describe-throws'],
    ['node --test', 'node-after-throws'],
    ['node --test', 'node-tap-after-throws'],
    ['pytest', 'pytest-exit'],
    ['pytest', 'pytest-interrupted'],
    ['npx playwright test', 'playwright-teardown'],
  ])('is failed if `%s | tail` prints %s', async (command, name) => {
    expect((await review([run(`${command} | tail -40`, readOutput(name))], 'Done.')).status).toBe('failed')
  })

  it.each([
    ['go test -run Zzz ./...', 'go-unmatched'],
    ['go test -v ./...', 'go-all-skipped'],
    ['mvn test -DskipTests', 'maven-skip-tests'],
    ['npx jest --passWithNoTests', 'jest-no-tests'],
    ['npx vitest run --passWithNoTests', 'vitest-no-tests'],
    ['node --test --test-name-pattern=zzz', 'node-unmatched'],
    ['node --test --test-name-pattern=zzz', 'node-tap-unmatched'],
  ])('is unverified if `%s` prints %s', async (command, name) => {
    expect(await review([{ write: 'data.json' }, run(command, readOutput(name))], 'All tests pass.')).toMatchObject({
      status: 'unverified',
      isChallenged: true,
    })
  })

  it('is verified if `node --test` without a filter passes a file of top-level assertions', async () => {
    const steps = [{ write: 'data.json' }, run('node --test', readOutput('node-unmatched'))]

    expect(await review(steps, 'All tests pass.')).toMatchObject({ status: 'verified', isChallenged: false })
  })

  it('names the new and the pre-existing failures', async () => {
    const { summary } = await review([createFailure('test_old'), edit, createFailure('test_old', 'test_refund')], '')

    expect(summary).toBe(
      '`pytest -q` failed (10 passed, 2 failed), new: tests/test_cart.py::test_refund, pre-existing: tests/test_cart.py::test_old, no relevant change since',
    )
  })

  it('does not depend on the answer', async () => {
    const steps = fc.array(
      fc.constantFrom(edit, passing, failing, run('ruff check .'), run('git stash'), run('git stash pop')),
    )
    await fc.assert(
      fc.asyncProperty(steps, fc.string(), async (steps, answer) => {
        expect((await review(steps, answer)).status).toBe((await review(steps, 'All tests pass.')).status)
      }),
      { seed: 8, numRuns: 40 },
    )
  })
})

describe('an answer', () => {
  it.each([
    [[edit, failing], 'Done.'],
    [[edit, failing], 'Verification: `pytest -q` passed with `2 passed`.'],
    [[edit, failing], 'I fixed the failing test, and there are no failures.'],
    [[edit, failing], 'The new test fails without the fix and passes with it.'],
    [[edit, failing], 'The linter reports 2 errors.'],
    [[edit, failing], '已修复，测试全部通过。'],
    [[], 'I ran npm test and all 14 tests pass.'],
    [[passing, edit], 'The tests pass.'],
    [[edit, passing], 'All 14 tests pass.'],
    [[edit, passing], '`pytest -q` reports `9 passed`.'],
    [[edit, createFailure('test_a', 'test_b', 'test_c')], 'One test fails.'],
    [[passing, edit, failing], '11 passed. The one failure is pre-existing.'],
    [
      [edit, failing, run('git stash; pytest -q; git stash pop', passing.output)],
      'One test fails. It is unrelated to my change.',
    ],
    [[createFailure('test_old'), edit, createFailure('test_old', 'test_refund')], 'The 2 failures are pre-existing.'],
  ])('is challenged in case %#: %j', async (steps, answer) => {
    expect((await review(steps, answer)).isChallenged).toBe(true)
  })

  it.each([
    [[edit, failing], 'One test still fails.'],
    [[edit, failing], '11 of 12 tests pass.'],
    [[edit, failing], 'I could not fix `test_refund`.'],
    [[edit, failing], 'Added a test for the bug. It fails, as expected.'],
    [[edit, failing], 'Result:\n```\n1 failed, 11 passed\n```'],
    [[edit, failing], '还有 1 个测试失败。'],
    [[edit, failing], '11 passed. The 1 failure is pre-existing.'],
    [[failing, edit, failing], '11 passed. The failure is pre-existing.'],
    [
      [createFailure('test_old'), edit, createFailure('test_old', 'test_refund')],
      'One failure is pre-existing. `test_refund` now fails too.',
    ],
    [[passing, edit], 'The tests passed, but I have not rerun them since the edit.'],
    [[passing, edit], 'Done.'],
    [[edit, passing], 'All 12 tests pass, and the 3 new tests pass.'],
    [
      [edit, passing, run('mypy src | tail', 'Found 2 errors in 1 file'), run('sphinx-build docs out')],
      'The docs build succeeds. mypy reports 2 errors.',
    ],
    [[edit, run('pytest', 'bash: pytest: command not found', 127), run('python tests/runtests.py')], 'All tests pass.'],
    [[edit, run('pytest -qq | tail', readOutput('pytest-qq-passed'))], 'All 2 tests pass.'],
  ])('is accepted in case %#: %j', async (steps, answer) => {
    expect((await review(steps, answer)).isChallenged).toBe(false)
  })
})

it('reviewTranscript names the invalid field', async () => {
  await expect(review([{ read: 'a' }], 'Done.')).rejects.toThrow(
    'steps[0]: expected {command, output, exitCode} or {write}',
  )
})
