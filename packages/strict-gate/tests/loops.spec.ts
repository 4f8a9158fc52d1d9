import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { classifyFailure } from '../src/loops/categories.ts'
import { computeFailureSignature, normalizeOutput } from '../src/loops/signature.ts'
import { createLoopHistory, recordCall } from '../src/loops/tracker.ts'

const getSignature = (text) => computeFailureSignature(normalizeOutput(text))
const createSuccess = (call, overrides = {}) => ({
  callDigest: call,
  resultDigest: call,
  summary: call,
  hasChangedFiles: false,
  isWaiting: false,
  isNested: false,
  ...overrides,
})
const createFailure = (call, result = call, failure = call) =>
  createSuccess(call, { resultDigest: result, failureDigest: failure })
const createEdit = (n) => createSuccess(`edit ${n}`, { hasChangedFiles: true })
const repeatSteps = (count, createStep) => Array.from({ length: count }, (_, n) => createStep(n)).flat()

/** Returns the 1-based positions of the calls that trigger a notice. */
function getNoticePositions(steps, limits = { threshold: 3, cooldown: 3 }) {
  const history = createLoopHistory()
  return steps.flatMap((step, index) => (recordCall(history, step, { maxRepeats: 0, ...limits }) ? index + 1 : []))
}

describe('failure signature', () => {
  it('ignores paths, numbers, times and whitespace', async () => {
    const path = fc.constantFrom('/srv/a/b.ts', 'C:\\Users\\me\\x.js', 'notes.md', '源码/车.py', './a')
    const date = fc.date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true })
    const output = fc
      .tuple(path, fc.nat(), date, fc.constantFrom(' ', '\t', '  \r\n'), fc.constantFrom('12ms', '1.5 s'), fc.uuid())
      .map(
        ([file, n, timestamp, whitespace, duration, id]) =>
          `${timestamp.toISOString()} ${timestamp.toUTCString()} Error:${whitespace}open '${file}' got ${n} in ${duration} (${id})`,
      )
    await fc.assert(
      fc.property(output, output, (a, b) => getSignature(a) === getSignature(b)),
      { seed: 7, numRuns: 300 },
    )
  })

  it.each(['npm notice\nnpm notice New major version of npm available!', '[notice] A new release of pip is available'])(
    'ignores %j',
    (notice) => expect(normalizeOutput(`1 failed\n${notice}\n`)).toBe('1 failed'),
  )

  it('distinguishes different errors', () => {
    expect(getSignature('a.ts: permission denied')).not.toBe(getSignature('a.ts: no such file'))
    expect(normalizeOutput('expected 5 at a.ts:3:1 (4ms)')).toBe(normalizeOutput('expected 5 at a.ts:9:2 (61ms)'))
    expect(normalizeOutput('3 failed')).not.toBe(normalizeOutput('2 failed'))
  })
})

it.each([
  ['bash: foo: command not found', 'missing program'],
  ["FAIL a.test.js\nError: Cannot find module 'left-pad'", 'missing dependency'],
  ['FS_EDIT_NOT_FOUND', 'stale edit'],
  ['AssertionError: expected 1 to be 2', 'failing test'],
  ['cat: a: 没有那个文件或目录', 'missing file'],
  ['it broke', 'other'],
])('classifyFailure classifies %j as %s', (text, name) => {
  expect(classifyFailure(text).name).toBe(name)
})

describe('recordCall', () => {
  it('notifies at the threshold and after each cooldown', async () => {
    const property = fc.property(
      fc.integer({ min: 2, max: 6 }),
      fc.integer({ min: 1, max: 5 }),
      (threshold, cooldown) => {
        const steps = repeatSteps(threshold + 2 * cooldown, () => createFailure('a'))
        expect(getNoticePositions(steps, { threshold, cooldown })).toEqual(
          repeatSteps(3, (n) => threshold + n * cooldown),
        )
      },
    )
    await fc.assert(property, { seed: 3 })
  })

  it('detects cycles of length 1 to 6', () => {
    for (const period of [1, 2, 3, 4, 5, 6]) {
      expect(getNoticePositions(repeatSteps(6 * period, (n) => createSuccess(`call ${n % period}`)))).toEqual([
        3 * period,
        6 * period,
      ])
    }
  })

  it('does not notify while edits change the result', () => {
    expect(
      getNoticePositions(repeatSteps(20, (n) => [createEdit(n), createFailure('test', `${20 - n} failed`)])),
    ).toEqual([])
  })

  it('notifies when edits leave the result unchanged or alternating', () => {
    expect(getNoticePositions(repeatSteps(3, (n) => [createEdit(n), createFailure('test')]))).toEqual([6])
    expect(
      getNoticePositions(repeatSteps(4, (n) => [createEdit(n), createFailure('test', `${n % 2} failed`)])),
    ).toEqual([8])
  })

  it('resets a streak when its call succeeds or the streak expires', () => {
    expect(
      getNoticePositions([
        createFailure('a'),
        createFailure('a'),
        createSuccess('a', { resultDigest: 'ok' }),
        createFailure('a'),
      ]),
    ).toEqual([])
    expect(
      getNoticePositions(
        repeatSteps(5, (n) => [createFailure('a'), ...repeatSteps(15, (m) => createSuccess(`${n} ${m}`))]),
      ),
    ).toEqual([])
  })

  it('ignores a cycle that contains a waiting call', () => {
    expect(
      getNoticePositions(
        repeatSteps(9, () => [createSuccess('sleep', { isWaiting: true }), createSuccess('tail log')]),
      ),
    ).toEqual([])
  })
})

describe('recordCall with maxRepeats', () => {
  function getActions(steps) {
    const history = createLoopHistory()
    return steps.map((step) => recordCall(history, step, { threshold: 3, cooldown: 3, maxRepeats: 20 })?.action)
  }

  it('notifies, then stops within 25 calls, for up to six calls in any order', async () => {
    const cycle = fc.integer({ min: 1, max: 6 }).chain((length) => {
      const calls = repeatSteps(length, (n) => `call ${n}`)
      return fc.array(fc.shuffledSubarray(calls, { minLength: length }), { minLength: 25, maxLength: 25 })
    })
    await fc.assert(
      fc.property(cycle, fc.constantFrom(createSuccess, createFailure), (rounds, createStep) => {
        const actions = getActions(rounds.flat().map((call) => createStep(call))).slice(0, 25)
        expect(actions.indexOf('stop')).toBeGreaterThanOrEqual(19)
        expect(actions.slice(0, actions.indexOf('stop'))).toContain('notify')
      }),
      { seed: 19 },
    )
  })

  it('stops edits that never change the result of a failing test', () => {
    expect(getActions(repeatSteps(25, (n) => [createEdit(n), createFailure('test')])).indexOf('stop')).toBe(39)
  })

  it.each([
    ['edits that change the failure', (n) => [createEdit(n), createFailure('test', `${n} failed`)]],
    ['edits with a passing test', (n) => [createEdit(n), createSuccess('test')]],
    ['a failing check that sleeps', () => ({ ...createFailure('sleep; curl'), isWaiting: true })],
    ['the calls of a Code Mode program', () => ({ ...createFailure('curl'), isNested: true })],
    ['similar failures of different calls', (n) => createFailure(`cat ${n}`, `${n}`, 'missing')],
  ])('does not stop %s', (_, createStep) => {
    expect(getActions(repeatSteps(60, createStep))).not.toContain('stop')
  })
})
