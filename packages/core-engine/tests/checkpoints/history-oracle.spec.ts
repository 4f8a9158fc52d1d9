import { beforeAll, expect, it } from 'vitest'
import { createHistoryOracle, sampleHistories } from '../support/history-oracle.ts'

const HISTORY_COUNT = Number(process.env.BELAY_ORACLE_HISTORIES ?? 200)
const SEED = Number(process.env.BELAY_ORACLE_SEED ?? 1)

/** Each is one turn of `mode: command` steps, reduced from a seeded history or a workflow that once failed. */
const REGRESSIONS = [
  ['plain: chmod 700 src'],
  ['opaque: sleep 0.05', 'job: mv nested nested-N'],
  ['opaque: git add src', 'opaque: rm -rf .git'],
  ['plain: rm -rf .git', 'plain: git init && git init nested'],
  [
    'opaque: git add src && git commit -m N',
    'opaque: rm -rf .git',
    'job: git init',
    'plain: git add src && git commit -m N',
  ],
  ['opaque: rm -rf nested/.git', 'opaque: git init nested', 'opaque: rm -rf nested'],
]

let runHistory
beforeAll(() => {
  runHistory = createHistoryOracle()
})

it.each(await sampleHistories(SEED, HISTORY_COUNT))(
  "history %#: a rewind gives the state at the turn's start plus the user's edits, and can be undone",
  (history) => expect(runHistory(history), JSON.stringify(history)).resolves.toBeUndefined(),
)

it.each(REGRESSIONS.flatMap((lines) => [true, false].map((watch) => [lines, watch])))(
  'rewinds %j with watch %s, and undoes that',
  async (lines, watch) => {
    const steps = lines.map((line) => /^(?<mode>\w+): (?<command>.*)/.exec(line).groups)
    await expect(runHistory({ turns: [{ steps }], target: 0, watch })).resolves.toBeUndefined()
  },
)
