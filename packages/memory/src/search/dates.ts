/**
 * Indexes a record's date as terms, so that "what broke in May" needs no filter. No word starts with the `@` prefix.
 */

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ')
const MONTH =
  'jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?'
const DAY = String.raw`(\d{1,2})(?:st|nd|rd|th)?`
const TEXTUAL_DATE = new RegExp(String.raw`\b(?:${DAY} (?:of )?)?(${MONTH})\b(?:\.? ${DAY}\b)?(?:,? (\d{4}))?`, 'gi')
const NUMERIC_DATE = /(?:(\d{4})(?:-|年)|(?=\d{1,2}月))(\d{1,2})(?:月|\b)(?:-?(\d{1,2}))?/g
const MAY_AS_A_MONTH = /\d|May/
const DAY_MS = 86_400_000

function formatDateTerms(year: number, month: number, day: number): string[] {
  return [year ? `@${year}-${month}` : `@${month}`, ...(day ? [`@${month}/${day}`] : [])]
}

export function getDateTerms(timestamp: number): string[] {
  const date = new Date(timestamp)
  const month = date.getUTCMonth() + 1
  return [`@${month}`, ...formatDateTerms(date.getUTCFullYear(), month, date.getUTCDate())]
}

/** Returns the terms for the dates in `query`. Relative dates are resolved against `now`. */
export function extractDateTerms(query: string, now: number): string[] {
  const terms: string[] = []
  for (const [match, dayBefore, name = '', dayAfter, year] of query.matchAll(TEXTUAL_DATE)) {
    const month = name.slice(0, 3).toLowerCase()
    if (month === 'may' && !MAY_AS_A_MONTH.test(match)) continue
    terms.push(...formatDateTerms(Number(year), MONTHS.indexOf(month) + 1, Number(dayBefore ?? dayAfter)))
  }
  for (const [, year, month, day] of query.matchAll(NUMERIC_DATE)) {
    terms.push(...formatDateTerms(Number(year), Number(month), Number(day)))
  }
  if (/\btoday\b|今天/i.test(query)) terms.push(...getDateTerms(now).slice(1))
  if (/\byesterday\b|昨天/i.test(query)) terms.push(...getDateTerms(now - DAY_MS).slice(1))
  return terms
}
