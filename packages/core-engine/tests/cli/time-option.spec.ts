import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { parseTime } from '../../src/cli/time-option.ts'

const now = new Date(2027, 0, 31, 8, 0).getTime()

it.each([
  ['8h', new Date(now - 8 * 3_600_000)],
  [' 1H 30m ', new Date(now - 90 * 60_000)],
  ['7:30', new Date(2027, 0, 31, 7, 30)],
  ['22：00', new Date(2027, 0, 30, 22, 0)],
  ['2027-01-08', new Date(2027, 0, 8)],
  ['2027/1/8 9:05', new Date(2027, 0, 8, 9, 5)],
  ['2027-01-08T09:05:00+08:00', new Date('2027-01-08T01:05:00Z')],
])('parseTime reads %j', (text, expected) => expect(parseTime(text, now)).toBe(expected.getTime()))

it.each(['', '8', '-8h', '25:00', '2027-02-30', '01/02/2027', `${'9'.repeat(30)}w`])('parseTime rejects %j', (text) => {
  expect(() => parseTime(text, now)).toThrow('is not a time: expected a duration')
})

it('parseTime reads every ISO timestamp', async () => {
  const dates = fc.date({ min: new Date(0), max: new Date('2999-01-01'), noInvalidDate: true })
  await fc.assert(
    fc.property(dates, (date) => parseTime(date.toISOString()) === date.getTime()),
    { seed: 1 },
  )
})
