/** Formats `ms` as `0:07`, `12:30` or `1:02:03`. */
export function formatCountdown(ms: number): string {
  const seconds = Math.max(0, Math.ceil(ms / 1000))
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60]
  const padTwoDigits = (value: number) => String(value).padStart(2, '0')
  return `${hours ? `${hours}:${padTwoDigits(minutes)}` : minutes}:${padTwoDigits(seconds % 60)}`
}

const createDateFormats = (options: Intl.DateTimeFormatOptions) => ({
  en: new Intl.DateTimeFormat('en', { hourCycle: 'h23', ...options }),
  zh: new Intl.DateTimeFormat('zh', { hourCycle: 'h23', ...options }),
})
const TIME = createDateFormats({ timeStyle: 'medium' })
const DATE_AND_TIME = createDateFormats({ dateStyle: 'medium', timeStyle: 'short' })

/** Omits the date if `timestamp` is today. */
export function formatTimestamp(timestamp: number, language: 'en' | 'zh'): string {
  const isToday = new Date(timestamp).toDateString() === new Date().toDateString()
  return (isToday ? TIME : DATE_AND_TIME)[language].format(timestamp)
}

export function formatAmount(value: number | null | undefined, unit: string): string {
  if (typeof value !== 'number') return '–'
  const number = value.toLocaleString('en', { maximumSignificantDigits: 3 })
  return unit === '%' ? `${number}%` : `${number} ${unit}`
}

/** Rounds `value` up to 1, 2 or 5 times a power of ten. */
export function computeAxisMax(value: number): number {
  if (!(value > 0)) return 1
  const power = 10 ** Math.floor(Math.log10(value))
  return ([1, 2, 5].find((step) => step * power >= value) ?? 10) * power
}
