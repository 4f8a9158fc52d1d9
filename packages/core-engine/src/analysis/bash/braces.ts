const SEQUENCE = /^\{(-?\d+|[a-zA-Z])\.\.(-?\d+|[a-zA-Z])(?:\.\.(-?\d+))?\}$/
const TOKEN = /\\.|'[^']*'|"(?:\\.|[^"\\])*"|./gs
/** A longer sequence is treated as one unknown number. */
const MAX_SEQUENCE_LENGTH = 200

/** Returns the alternatives of `{a,b}` or `{1..3}` as shell text, or `undefined` if `braces` is literal text. */
export function expandBraces(braces: string): string[] | undefined {
  const [, first, last, step = '1'] = SEQUENCE.exec(braces) ?? []
  if (first && last) return expandSequence(first, last, Math.abs(Number(step)) || 1)
  const alternatives = ['']
  let depth = 0
  for (const token of braces.slice(1, -1).match(TOKEN) ?? []) {
    if (token === '{' || token === '(') depth++
    else if (token === '}' || token === ')') depth--
    if (token === ',' && depth === 0) alternatives.push('')
    else alternatives[alternatives.length - 1] += token
  }
  return alternatives.length > 1 ? alternatives : undefined
}

function expandSequence(first: string, last: string, step: number): string[] | undefined {
  const isNumeric = /\d/.test(first)
  if (isNumeric !== /\d/.test(last)) return undefined
  const [from, to] = isNumeric ? [Number(first), Number(last)] : [first.charCodeAt(0), last.charCodeAt(0)]
  const length = Math.floor(Math.abs(to - from) / step) + 1
  if (!(length <= MAX_SEQUENCE_LENGTH)) return ['${RANDOM}']
  const width = /^-?0\d/.test(first) || /^-?0\d/.test(last) ? Math.max(first.length, last.length) : 0
  return Array.from({ length }, (_, index) => {
    const value = from + index * (to < from ? -step : step)
    if (!isNumeric) return String.fromCharCode(value).replace(/\W/, '\\$&')
    return value < 0 ? `-${String(-value).padStart(width - 1, '0')}` : String(value).padStart(width, '0')
  })
}
