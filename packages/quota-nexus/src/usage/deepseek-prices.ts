/** From https://api-docs.deepseek.com/quick_start/pricing. The price library supports neither weekend rates nor CNY. */
import type { Currency } from '../config.ts'

/** Per million tokens. */
export interface TokenRates {
  input: number
  output: number
  cacheRead?: number | undefined
  cacheWrite?: number | undefined
}

interface Tariff {
  model: RegExp
  since: number
  peak: Record<Currency, TokenRates>
}

/** Newest first. */
const TARIFFS: readonly Tariff[] = [
  {
    model: /^deepseek-(?:v4-)?flash/i,
    since: Date.parse('2026-09-10'),
    peak: { USD: { input: 0.3, cacheRead: 0.006, output: 1.2 }, CNY: { input: 2, cacheRead: 0.04, output: 8 } },
  },
  {
    model: /^deepseek-v4-pro/i,
    since: Date.parse('2026-08-23'),
    peak: { USD: { input: 1.32, cacheRead: 0.044, output: 3.96 }, CNY: { input: 9, cacheRead: 0.3, output: 27 } },
  },
]

const OFF_PEAK_FACTOR = 0.5
const PEAK_HOURS_UTC = new Set([1, 2, 3, 6, 7, 8, 9])

/**
 * Chinese public holidays on weekdays. For 2026, the State Council's notice. For 2027, the statutory days, and the next
 * weekdays in lieu of those on a weekend. Intl is no help: it misses the new moon of 6 February, at 23:56 in Beijing.
 */
const HOLIDAYS = new Set([
  ...['09-25', '10-01', '10-02', '10-05', '10-06', '10-07'].map((day) => `2026-${day}`),
  ...['01-01', '02-05', '02-08', '04-05', '06-09', '09-15', '10-01'].map((day) => `2027-${day}`),
  ...['02-09', '02-10', '05-03', '05-04', '10-04', '10-05'].map((day) => `2027-${day}`),
])

export function findDeepSeekTariff(model: string, timestamp: number): Tariff | undefined {
  return TARIFFS.find((tariff) => timestamp >= tariff.since && tariff.model.test(model))
}

/** Returns the multiplier of the peak price at `timestamp`. During peak hours, UTC and Beijing have the same date. */
export function getPriceFactor(timestamp: number, extraHolidays: readonly string[]): number {
  const date = new Date(timestamp)
  if (!PEAK_HOURS_UTC.has(date.getUTCHours()) || date.getUTCDay() % 6 === 0) return OFF_PEAK_FACTOR
  const day = date.toISOString().slice(0, 10)
  return HOLIDAYS.has(day) || extraHolidays.includes(day) ? OFF_PEAK_FACTOR : 1
}
