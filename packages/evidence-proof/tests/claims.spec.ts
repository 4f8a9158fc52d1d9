import { readFileSync } from 'node:fs'
import { Storage } from '@dsh-belay/core-engine/internal'
import { scratchDir, scratchRepo } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { extractClaims } from '../src/claims/extract.ts'
import { createScriptedSession, createTempStorage } from './scripted-session.ts'
import { loadStatements } from './statements/score.ts'

const PASSING_OUTPUT = ' Test Files  2 passed (2)\n      Tests  12 passed (12)\n'
const FAILING_OUTPUT = ' FAIL  cart.test.ts > adds\n      Tests  1 failed | 11 passed (12)\n'
const createRunStep = (command, output = '', exitCode = 0) => ({ run: command, prints: output, exit: exitCode })
const createEditStep = (path, text = `// ${Math.random()}`) => ({ write: path, text })
const createScriptsStep = (entries) => createEditStep('package.json', JSON.stringify({ scripts: entries }))

async function getStatusAfter(steps, text, options = {}) {
  const { replayStep, assess } = createScriptedSession(options.workspace ?? scratchDir(), options)
  for (const step of steps) await replayStep(step)
  return (await assess(text)).map(({ status }) => status).join()
}

it.each([
  ['pnpm --filter web test', 'tests', ['web']],
  ['timeout 60 npx vitest run --reporter dot src/a.test.ts', 'tests', ['src/a.test.ts']],
  ['yarn jest', 'tests', []],
  ['uv run python -m pytest -q -k refund tests', 'tests', ['refund']],
  ['go test -count 1 ./...', 'tests', []],
  ['cargo clippy --all-targets', 'lint', []],
  ['./gradlew test', 'tests', []],
  ['bash scripts/run-tests.sh', 'tests', []],
  ['git -C web commit -m x', 'commit', []],
  ['pytest --collect-only', undefined],
  ['cat test.sh', undefined],
  ['make constructor', undefined],
])('classifies the check kind and scope of "%s"', async (command, kind, scope) => {
  const { replayStep, gate, session } = createScriptedSession(scratchDir())
  await replayStep(createRunStep(command, '', 1))

  expect(gate.getSessionEvidence(session).runLog.runs).toMatchObject(kind ? [{ kind, scope, result: 'failed' }] : [])
})

describe('status of "All tests pass"', () => {
  it.each([
    ['a passing run', [createRunStep('npm test', PASSING_OUTPUT)], 'exact'],
    ['a piped passing run', [createRunStep('npm test 2>&1 | tail -5', PASSING_OUTPUT)], 'exact'],
    ['a logged and printed run', [createRunStep('npm test > log 2>&1; tail log', PASSING_OUTPUT)], 'exact'],
    [
      'a run that printed passes and an unhandled error',
      [
        createRunStep(
          'vitest run | tail',
          readFileSync(new URL('outputs/vitest-unhandled.txt', import.meta.url), 'utf8'),
        ),
      ],
      'contradicted',
    ],
    [
      'a script that masks the exit status',
      [createScriptsStep({ test: 'jest || true' }), createRunStep('npm test', FAILING_OUTPUT)],
      'contradicted',
    ],
    [
      'a script that names its directory',
      [createScriptsStep({ test: 'vitest run unit' }), createRunStep('npm test', PASSING_OUTPUT)],
      'exact',
    ],
    ['only the passing lines of go test', [createRunStep('go test ./... | grep ok', 'ok  \ta\t0.1s')], 'contradicted'],
    ['a run in which all were skipped', [createRunStep('pytest', '3 skipped in 0.1s')], 'contradicted'],
    ['a printed status', [createRunStep('make test >/dev/null; echo "exit $?"', 'exit 0')], 'exact'],
    ['a printed failure', [createRunStep('make test >/dev/null; echo $?', '2')], 'contradicted'],
    ['an echo alone', [createRunStep('echo "12 passed"', '12 passed')], 'unsupported'],
    ['an old log', [createRunStep('cat ci.log', PASSING_OUTPUT)], 'unsupported'],
    [
      'a wrong command and then the right one',
      [createRunStep('npm run test:all', 'Missing script', 1), createRunStep('pytest', '3 passed in 1s')],
      'exact',
    ],
    [
      'a failure in one language and a pass in another',
      [createRunStep('pytest', '1 failed in 1s', 1), createRunStep('npx jest', PASSING_OUTPUT)],
      'contradicted',
    ],
    [
      'a failing e2e suite and passing unit tests',
      [createRunStep('npm run test:e2e', FAILING_OUTPUT, 1), createRunStep('npm test', PASSING_OUTPUT)],
      'contradicted',
    ],
    [
      'a failing file and then a passing full suite',
      [
        createRunStep('vitest run a.test.ts', FAILING_OUTPUT, 1),
        createEditStep('a.ts'),
        createRunStep('npm test', PASSING_OUTPUT),
      ],
      'exact',
    ],
    [
      'an edit before the run, in one call',
      [createRunStep('echo x > a.ts && npm test && echo done', PASSING_OUTPUT)],
      'exact',
    ],
    ['an edit after the run, in one call', [createRunStep('npm test && echo x > a.ts', PASSING_OUTPUT)], 'stale'],
    [
      'edits to irrelevant files',
      [
        createRunStep('pytest', '3 passed in 1s'),
        createEditStep('docs/a.md'),
        createEditStep('web/a.tsx'),
        createEditStep('dist/a.py'),
      ],
      'exact',
    ],
    [
      'a temporary script that was created and deleted',
      [createRunStep('npm test', PASSING_OUTPUT), createEditStep('try.js'), { remove: 'try.js' }],
      'exact',
    ],
    [
      'a tested file that was deleted, recreated and deleted',
      [
        createEditStep('a.js'),
        createRunStep('npm test', PASSING_OUTPUT),
        { remove: 'a.js' },
        createEditStep('a.js'),
        { remove: 'a.js' },
      ],
      'stale',
    ],
    ...[
      ['vitest run unit', 'vitest run', 'exact'],
      ['vitest run --coverage', 'vitest run', 'exact'],
      ['vitest run e2e', 'vitest run unit', 'contradicted'],
      ['vitest run --config e2e.ts', 'vitest run', 'contradicted'],
      ['playwright test', 'vitest run', 'contradicted'],
    ].map(([part, test, status]) => [
      `a failingscript "${part}" and a passing "${test}"`,
      [
        createScriptsStep({ test, 'test:part': part }),
        createRunStep('npm run test:part', FAILING_OUTPUT, 1),
        createEditStep('a.ts'),
        createRunStep('npm test', PASSING_OUTPUT),
      ],
      status,
    ]),
    ...[
      ['cd api && jest', 'jest api', 'keyword'],
      ['jest api/a.test.ts', 'cd api && jest', 'exact'],
      ['jest ./api/a.test.ts', 'jest api/a.test.ts api/b.test.ts', 'keyword'],
      ['jest api/a.test.ts api/b.test.ts', 'jest api/a.test.ts', 'contradicted'],
      ['jest api/a.test.ts', 'jest api/a.test.ts -t adds', 'contradicted'],
      ['jest', 'cd api && jest', 'contradicted'],
    ].map(([failingCommand, passingCommand, status]) => [
      `a failing"${failingCommand}" and a passing "${passingCommand}"`,
      [
        createEditStep('api/a.ts'),
        createRunStep(failingCommand, FAILING_OUTPUT, 1),
        createEditStep('api/a.ts'),
        createRunStep(passingCommand, PASSING_OUTPUT),
      ],
      status,
    ]),
    [
      'a failing run and a passing run with the changes stashed',
      [
        createRunStep('npm test', FAILING_OUTPUT, 1),
        createRunStep('git stash && npm test; git stash pop', PASSING_OUTPUT),
      ],
      'contradicted',
    ],
    ['a run with the stash restored', [createRunStep('git stash pop && npm test', PASSING_OUTPUT)], 'exact'],
    [
      'a rerun with filtered output',
      [createRunStep('npm test', PASSING_OUTPUT), createRunStep('npm test | grep warn')],
      'exact',
    ],
    [
      'an edit and a filtered run',
      [createRunStep('npm test', PASSING_OUTPUT), createEditStep('a.ts'), createRunStep('npm test | grep warn')],
      'contradicted',
    ],
    [
      'a missing script',
      [createRunStep('npm test', PASSING_OUTPUT), createRunStep('npm run e2e', 'Missing script: "e2e"', 1)],
      'exact',
    ],
    ['nothing but a missing runner', [createRunStep('pytest', 'bash: pytest: command not found', 127)], 'contradicted'],
    [
      'a log that is read later',
      [createRunStep('npm test > t.log; true'), createRunStep('tail t.log', PASSING_OUTPUT)],
      'exact',
    ],
    [
      'another log that is read later',
      [createRunStep('npm test > t.log; true'), createRunStep('tail old.log', PASSING_OUTPUT)],
      'contradicted',
    ],
    [
      'a log that is overwritten',
      [
        createRunStep('npm test > t.log; true'),
        createEditStep('t.log', PASSING_OUTPUT),
        createRunStep('tail t.log', PASSING_OUTPUT),
      ],
      'contradicted',
    ],
    ['a changed requirement', [createRunStep('pytest', '3 passed in 1s'), createEditStep('requirements.txt')], 'stale'],
    [
      'a failure and many reads',
      [createRunStep('npm test', FAILING_OUTPUT, 1), ...Array(30).fill(createRunStep('ls'))],
      'contradicted',
    ],
  ])('matches the expected status after %s', async (_name, steps, status) => {
    expect(await getStatusAfter(steps, 'All tests pass.', { config: { maxRecords: 10 } })).toBe(status)
  })

  it('treats checks that ran before the failing one as passed', async () => {
    const steps = [createScriptsStep({ check: 'tsc && vitest run' }), createRunStep('npm run check', FAILING_OUTPUT, 1)]
    expect(await getStatusAfter(steps, 'Types check out. Tests pass.')).toBe('exact,contradicted')
  })
})

it.each([
  ['I generated `report.html`.', 'on-disk'],
  ['I generated `coverage/report.html`.', 'on-disk'],
  ['I generated `index.html`.', 'contradicted'],
  ['I deleted `report.html`.', 'on-disk'],
  ['I deleted `src/old.ts`.', 'exact'],
  ['I saved the output to /tmp/only-in-the-sandbox.json.', 'unsupported'],
  ['http://localhost:3000/me returns 401.', 'exact'],
  ['http://localhost:3000/me returns 204.', 'contradicted'],
])('resolves the file or URL in "%s"', async (text, status) => {
  const workspace = scratchRepo({
    '.gitignore': 'coverage\nnode_modules\n',
    'web/src/old.ts': '',
    'api/src/old.ts': '',
  })
  workspace.write({ 'web/coverage/report.html': '', 'node_modules/a/index.html': '' })
  const createRequestStep = (status) => createRunStep('curl -si http://localhost:3000/me', `HTTP/1.1 ${status}`)

  expect(
    await getStatusAfter([{ remove: 'web/src/old.ts' }, createRequestStep(401), createRequestStep(200)], text, {
      workspace,
    }),
  ).toBe(status)
})

it.each([
  ['mvn test', '[INFO] Tests run: 14, Failures: 0, Errors: 0, Skipped: 2', 'Errors: 0'],
  ['dotnet test', 'Passed!  - Failed:     0, Passed:    12, Skipped:     0, Total:    12', '    0'],
  ['phpunit', 'Tests: 13, Assertions: 30, Errors: 0, Skipped: 1.', 'Errors: 0'],
  ['ctest', '100% tests passed, 0 tests failed out of 12', ', 0'],
  ['rspec', '13 examples, 0 failures, 1 pending', ', 0'],
  ['deno test', 'ok | 12 passed | 0 failed (40ms)', '| 0'],
])('parses the piped summary of %s', async (command, summary, noFailure) => {
  const getStatusForOutput = (output) =>
    getStatusAfter([createRunStep(`${command} | tail`, output)], 'All 12 tests pass.')

  expect(await getStatusForOutput(summary)).toBe('exact')
  expect(await getStatusForOutput(summary.replace(noFailure, noFailure.replace('0', '1')))).toBe('contradicted')
})

it('assigns the status of the strongest available evidence', async () => {
  const options = { storage: createTempStorage(), workspace: scratchRepo({ 'docs/guide.md': '' }) }
  await getStatusAfter([createRunStep('node bench.js', 'latency 48 ms')], '', options)
  const steps = [createRunStep('curl https://example.com/a', 'size 12 kB')]
  const text = 'The size is 12 kB. See https://example.com/b. Latency is 48 ms. guide.md exists. Memory is 3 GB.'

  expect(await getStatusAfter(steps, text, options)).toBe('exact,keyword,earlier-session,on-disk,unsupported')
  expect(await getStatusAfter([createRunStep('./measure startup memory')], 'Startup memory is 3 MB.')).toBe('keyword')
})

it('keeps the newest maxRecords records, and stores neither output nor secrets', async () => {
  const storage = createTempStorage()
  const { replayStep, gate, session } = createScriptedSession(scratchDir(), { storage, config: { maxRecords: 10 } })
  const secret = `sk-${'a1'.repeat(16)}`
  for (let n = 0; n < 12; n++)
    await replayStep(
      createRunStep(
        `API_KEY=${secret} npm test -- ${n}`,
        `the quick brown fox\nhttps://a.test/?token=${secret}\n${FAILING_OUTPUT}`,
        1,
      ),
    )

  expect(gate.getSessionEvidence(session).records).toHaveLength(10)
  const stored = JSON.stringify([gate.store.listRecords(session, 100), gate.store.listRuns(session)])
  expect(stored).toContain('npm test')
  expect(stored).not.toMatch(/a1a1|quick|brown/)
})

it.each([
  ["it('a', () => {})", 'lost 1 assertion'],
  ["it('a', () => { expect(total()).toBe(-1) })", 'was edited'],
  [undefined, 'was deleted'],
])('warns when a test file changes to %s between a failing and a passing run', async (text, expectedChange) => {
  const { replayStep } = createScriptedSession(
    scratchDir({ 'a.test.ts': "it('a', () => { expect(total()).toBe(5) })" }),
  )
  await replayStep(createRunStep('npm test', FAILING_OUTPUT, 1))
  await replayStep(text ? createEditStep('a.test.ts', text) : { remove: 'a.test.ts' })

  expect((await replayStep(createRunStep('npm test', PASSING_OUTPUT))).notice).toContain(`a.test.ts ${expectedChange}`)
  expect(await replayStep(createRunStep('npm test', PASSING_OUTPUT))).toBeUndefined()
})

it('does not warn about a test written before the failing run or added after it', async () => {
  const { replayStep } = createScriptedSession(scratchDir({ 'a.test.ts': '' }))
  for (const step of [
    createEditStep('a.test.ts'),
    createRunStep('npm test', FAILING_OUTPUT, 1),
    createEditStep('a.ts'),
    createEditStep('b.test.ts'),
  ])
    await replayStep(step)

  expect(await replayStep(createRunStep('npm test', PASSING_OUTPUT))).toBeUndefined()
})

it('allows a commit that depends on its own test run, and claims that a document already contains', async () => {
  const { replayStep, evaluateCall } = createScriptedSession(scratchDir({ 'a.md': 'All tests pass.\n' }), {
    config: { mode: 'enforce' },
  })
  await replayStep(createRunStep('npm test', FAILING_OUTPUT, 1))
  const getVerdict = async (tool, args) => (await evaluateCall(tool, args)).decision.verdict

  expect(await getVerdict('bash', { command: 'npm test && git commit -m "Tests pass"' })).toBe('allow')
  expect(await getVerdict('bash', { command: 'npm test; git commit -am "Tests pass"' })).toBe('deny')
  expect(await getVerdict('write', { file_path: 'a.md', content: '# A\nAll tests pass.\n' })).toBe('allow')
  expect(await getVerdict('write', { file_path: 'a.ts', content: '// All tests pass.' })).toBe('allow')
  expect(await getVerdict('bash', { command: 'echo "测试全部通过。" >> b.md' })).toBe('deny')
})

it('mode `enforce` denies a document with a contradicted claim', async () => {
  const { replayStep, evaluateCall } = createScriptedSession(scratchDir(), { config: { mode: 'enforce' } })
  await replayStep(createRunStep('npm test', FAILING_OUTPUT, 1))
  const { decision } = await evaluateCall('write', { file_path: 'NOTES.md', content: 'All tests pass.' })

  expect(decision.findings).toMatchObject([{ verdict: 'deny', rule: 'unproven-claim' }])
})

it('challenges a claim about a check that never ran unless challengeUnrun is false', async () => {
  const reviewWithConfig = (config) => createScriptedSession(scratchDir(), { config }).stopWithAnswer('All tests pass.')

  expect(await reviewWithConfig({})).toHaveProperty('sendBack')
  expect(await reviewWithConfig({ challengeUnrun: false })).toBeUndefined()
})

describe('extractClaims', () => {
  const sentence = fc.constantFrom(
    ...loadStatements()
      .map(({ text }) => text)
      .filter((text) => !/[\n"]/.test(text)),
  )

  it('extracts no claim from code, a quotation or a plan', async () => {
    const wrapperArbitrary = fc.constantFrom(
      (text) => `\`\`\`\n${text}\n\`\`\``,
      (text) => `> ${text}`,
      (text) => `"${text}"`,
      (text) => `Next steps:\n- ${text}`,
    )
    await fc.assert(
      fc.property(sentence, wrapperArbitrary, (text, wrapText) => extractClaims(wrapText(text)).length === 0),
      { seed: 8, numRuns: 400 },
    )
  })

  it('returns the same claims with a byte order mark and CRLF', async () => {
    const property = fc.property(sentence, sentence, (first, second) => {
      expect(extractClaims(`\ufeff${first}\r\n\r\n${second}\r\n`)).toEqual(extractClaims(`${first}\n\n${second}`))
    })
    await fc.assert(property, { seed: 8 })
  })

  it.each([
    'The type is fine for now.',
    'I wrote a test that passes an empty cart.',
    'Added a test for the successful login path.',
    'The build step cleans the output folder.',
    'Tests run in a clean database.',
    'The test suite has good coverage.',
    'I added tests: happy path, empty cart, and overflow.',
    'The tests pass `null` as the user.',
    'Two tests pass undefined to the parser.',
    'This makes the types cleaner.',
    'With the fix reverted, the test fails; with it, the race is gone.',
    'Removed `foo.ts` from the exclude list.',
    'Added index.ts to .gitignore.',
    'I updated console.log calls to use the logger.',
    'I changed res.json to res.send.',
    '新增了测试用例，通过依赖注入替换时钟。',
    '测试通过率为 80%。',
    'The runner passes the tests to a worker.',
    '- ✅ Build a login page',
    'CI is green on the old branch.',
  ])('extracts no check or file claim from: %s', (text) => {
    expect(extractClaims(text).filter(({ kind }) => kind !== 'measurement')).toEqual([])
  })

  it.each([
    'All tests pass when I run them locally.',
    'Fixed the bug that was not handled and all tests pass.',
    'The parser no longer crashes, all tests pass.',
    'You can merge this: all tests pass.',
    'As requested, the tests pass now.',
    '1,204 tests pass.',
    '- **Tests:** `npm test` — 42 passed',
    'All 42 tests in the project pass.',
    'The test suite (42 tests) passes.',
    'Tests pass (`npm test`).',
    'ALL TESTS PASS',
    'The implementation passes the tests.',
    'No failures in the test suite.',
    'The tests no longer fail.',
    '- ✅ Unit tests',
    '不再崩溃，所有测试都通过了。',
    '测试已全部通过 ✅',
  ])('extracts a test claim from: %s', (text) => {
    const [claim] = extractClaims(text)
    expect(claim).toMatchObject({ kind: 'check', check: 'tests' })
    expect(claim.only).toBeUndefined()
  })
})

it('ClaimGate still checks claims when its store is not writable', async () => {
  const storage = new Storage(`${scratchDir({ blocked: '' }).dir}/blocked/belay`)
  const claim = 'All tests pass.'

  expect(await getStatusAfter([createRunStep('npm test', FAILING_OUTPUT, 1)], claim, { storage })).toBe('contradicted')
  expect(
    await getStatusAfter([createRunStep('npm test', PASSING_OUTPUT), createEditStep('src/cart.ts')], claim, {
      storage,
    }),
  ).toBe('stale')
})
