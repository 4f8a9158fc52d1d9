import { UsageError } from './cli.ts'

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 }
const DURATION_PART = /(\d+(?:\.\d+)?) ?([smhdw]) ?/g
const CLOCK_TIME = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/
const DATE_TIME = /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[t ](\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)(z|[+-]\d\d:\d\d)?)?$/

/**
 * Parses a TIME argument into epoch milliseconds: a duration before `now` (`8h`, `1h30m`), the latest occurrence of a
 * clock time (`22:00`), or a date with an optional time. Without an offset, the time zone is the local one.
 */
export function parseTime(input: string, now = Date.now()): number {
  const text = input.normalize('NFKC').trim().toLowerCase()
  const time = parseDuration(text, now) ?? parseClockTime(text, now) ?? parseDateTime(text)
  if (time === undefined || Number.isNaN(new Date(time).getTime())) {
    throw new UsageError(`"${input}" is not a time: expected a duration (8h), a time (22:00) or a date (2027-01-31)`)
  }
  return time
}

function parseDuration(text: string, now: number): number | undefined {
  if (text === '' || text.replace(DURATION_PART, '') !== '') return undefined
  const parts = [...text.matchAll(DURATION_PART)]
  return now - Math.round(parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0))
}

function parseClockTime(text: string, now: number): number | undefined {
  const [, hours, minutes, seconds = 0] = CLOCK_TIME.exec(text) ?? []
  if (hours === undefined) return undefined
  const date = new Date(now)
  date.setHours(Number(hours), Number(minutes), Number(seconds), 0)
  return date.getTime() > now ? date.setDate(date.getDate() - 1) : date.getTime()
}

function parseDateTime(text: string): number | undefined {
  const [, year, month = '', day = '', time = '00:00', offset = ''] = DATE_TIME.exec(text) ?? []
  const date = `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`
  // `Date.parse` rolls February 30 over into March.
  if (new Date(date).getUTCDate() !== Number(day)) return undefined
  return Date.parse(`${date}T${time.replace(/^\d:/, '0$&')}${offset.toUpperCase()}`)
}
