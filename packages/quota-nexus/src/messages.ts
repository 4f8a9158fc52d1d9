export interface BilingualText {
  en: string
  zh: string
}

export function createBilingualText(en: string, zh: string): BilingualText {
  return { en, zh }
}

export function formatMoney(amount: number, currency: string): string {
  const sign = { USD: '$', CNY: '¥' }[currency] ?? `${currency} `
  return sign + (amount < 1 ? amount.toFixed(4).replace(/00$/, '') : amount.toFixed(2))
}

export function formatPercent(ratio: number): string {
  return `${Math.floor(ratio * 100 + 1e-9)}%`
}

export function formatDuration(ms: number): string {
  const seconds = Math.max(1, Math.round(ms / 1000))
  if (seconds < 120) return `${seconds} s`
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`
}

/** Formats `timestamp` as YYYY-MM-DD in the local time zone. */
export function formatLocalDay(timestamp: number): string {
  return new Date(timestamp - new Date(timestamp).getTimezoneOffset() * 60_000).toISOString().slice(0, 10)
}

/** Formats `amount` as the initial value of a form field: no exponent, no grouping, and empty for `undefined`. */
export function formatAmountInput(amount: number | undefined): string {
  return amount?.toLocaleString('en', { useGrouping: false, maximumFractionDigits: 10 }) ?? ''
}
