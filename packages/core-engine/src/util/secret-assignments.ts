import { classifySecretName, SECRET_NAME_FRAGMENT, type SecretKind } from './secret-names.ts'
import { isPasswordLike, isPath, isPlaceholder, isRandom, type SecretSpan } from './secret-values.ts'

/** Matches from a fragment to the end of its name, and then captures the whole name. */
const NAME_PATTERN = new RegExp(
  String.raw`(?:${SECRET_NAME_FRAGMENT.source})(?:(?<![码钥令])[\w.-]{0,63}\w)?(?<=([\w.-]{1,96}|[密口].))`,
  'gi',
)

const QUOTE = String.raw`\\{0,7}["'\x60]`
const TYPE_ANNOTATION = String.raw`(?:\??: ?[&\w.<>[\]' |]{1,32}? (?==)| string (?==)|\[\d{0,4}\])`

/** What can stand between a name and its value. The first match applies. */
const SEPARATORS = Object.entries({
  // `name: X` and `value: y` in Kubernetes, `key="X" value="y"` in .NET, a property list, a Terraform variable.
  field: String.raw`(?:${QUOTE})?(?:[\s,{+-]{1,80}(?:${QUOTE})?(?:value|default)(?:${QUOTE})? {0,40}[:=] ?|</key>\s{0,80}<string>)`,
  element: `(?:${QUOTE})?>(?:<!\\[CDATA\\[)?(?=[^<>\\n]{1,4096}(?:</|]]>))`,
  block: String.raw`: [|>][+-]?\r?\n[+-]? {1,80}`,
  assignment: String.raw`(?:${QUOTE})?\]?(?: \d{1,2}(?=:)|${TYPE_ANNOTATION})?[ \t]{0,80}(?:=>|[:?]=|=(?![=~])|:(?!:)|：|%3D)[ \t]{0,80}(?:\[\s{0,80}(?=${QUOTE}[\w+/=-]{20})|\r?\n[+-]?[ \t]{1,80}(?=["']))?`,
  argument: String.raw`(?:${QUOTE}(?:, ?|\) ?(?:\|\||\?\?|or) ?)|\(| (?:\|\||\?\?) )(?=${QUOTE})`,
  prose: `(?: (?:is|was|to)(?: now)?:? |(?:改成|改为|是|为)[:：]? ?)`,
  whitespace: String.raw`[ \t]{1,80}`,
}).map(([syntax, source]) => ({ syntax, pattern: new RegExp(source, 'iy') }))

const AUTH_SCHEME = '(?:(?:bearer|basic|token|apikey|bot|oauth|ssws|negotiate) )?'
/** Group 1 is the opening quote, which is escaped in JSON that is inside a string. */
const VALUE_START = new RegExp(`(?:[bru@]?("""|'''|${QUOTE}|“))?${AUTH_SCHEME}`, 'iy')
/** Ends at whitespace, a quote, or the next parameter of a query or a connection string. */
const BARE_VALUE = /(?:(?![&;,]["\w .-]{1,40}[=:]|\\[nr"']|<\/|]]>|&&)[^\s"'`，。；”])+/y
const REST_OF_LINE = /(?: [^\s#=]+)*(?=\r?$| +#)/my
/** A bare value is classified by this many characters, which bounds the work for each name. */
const CLASSIFIED_LENGTH = 128
const MAX_VALUE_LENGTH = 16_384

const KEYWORD =
  /^(?:string|str|number|int|bool(?:ean)?|bytes|text|any|unknown|object|null|nil|undefined|none|true|false|yes|no|on|off|await|new|function|async|typeof|this|self|required|optional|the|an?|to|is|if|and|or|for|not|option|flag|argument)$/i
/** The start of a call, an index, a member access or a literal that is not a string. */
const EXPRESSION =
  /^(?:[!&*@]{0,2}[A-Za-z_$][\w$]*(?:[([<]|(?:\??\.|::|->)[A-Za-z_#$]\w*(?:$|\W))|[([{<>|=]|-\D|!+[A-Za-z]+$|\/\W)/

interface Assignment {
  name: string
  kind: SecretKind
  syntax: string
  separator: string
  /** Up to 80 characters before the name, and after the value. */
  textBefore: string
  textAfter: string
  value: string
  isQuoted: boolean
}

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset
  return pattern.exec(text)
}

/** Finds each value that follows a secret-like name, in the common syntaxes of code, configuration and prose. */
export function findAssignedSecrets(text: string): SecretSpan[] {
  const spans: SecretSpan[] = []
  for (let offset = 0, match = matchAt(NAME_PATTERN, text, 0); match; match = matchAt(NAME_PATTERN, text, offset)) {
    offset = match.index + match[0].length
    const [, name = ''] = match
    const kind = classifySecretName(name)
    const span = kind && findValue(text, { name, kind }, offset)
    if (!span) continue
    spans.push(span)
    offset = span.end
  }
  return spans
}

function findValue(
  text: string,
  { name, kind }: Pick<Assignment, 'name' | 'kind'>,
  offset: number,
): SecretSpan | undefined {
  const { syntax, pattern } = SEPARATORS.find((separator) => matchAt(separator.pattern, text, offset)) ?? {}
  if (!syntax || !pattern) return undefined
  const separator = text.slice(offset, pattern.lastIndex)
  const [opening = '', quote] = matchAt(VALUE_START, text, pattern.lastIndex) ?? []
  const start = offset + separator.length + opening.length
  const closingQuote = syntax === 'element' && !separator.endsWith('[') ? '</' : quote?.replace('“', '”')
  const value = closingQuote
    ? readQuotedValue(text, start, closingQuote)
    : readBareValue(text, start, CLASSIFIED_LENGTH)
  const end = start + value.length
  const nameStart = offset - name.length
  const textBefore = text.slice(Math.max(0, nameStart - 80), nameStart)
  const textAfter = text.slice(end, end + 80)
  const assignment = { name, kind, syntax, separator, textBefore, textAfter, value, isQuoted: Boolean(closingQuote) }
  if (!isSecretValue(assignment)) return undefined
  if (closingQuote) return { start, end }
  // An unquoted password in YAML or INI may contain spaces.
  const mayHaveSpaces = kind === 'password' && separator.endsWith(' ') && isLineStart(textBefore)
  const remainder = (mayHaveSpaces && matchAt(REST_OF_LINE, textAfter, 0)?.[0]) || ''
  return { start, end: start + readBareValue(text, start, MAX_VALUE_LENGTH).length + remainder.length }
}

function readQuotedValue(text: string, start: number, quote: string): string {
  const limit = Math.min(text.length, start + MAX_VALUE_LENGTH)
  let end = start
  while (end < limit && !text.startsWith(quote, end)) {
    // Without a closing quote on the line, the quote closed an enclosing string.
    if (text[end] === '\n' && quote.length < 3) return readBareValue(text, start, CLASSIFIED_LENGTH)
    end += text[end] === '\\' && text[end + 1] === quote ? 2 : 1
  }
  return text.slice(start, end)
}

function readBareValue(text: string, start: number, maxLength: number): string {
  const value = matchAt(BARE_VALUE, text.slice(start, start + maxLength), 0)?.[0] ?? ''
  return value.replace(/[,;:.)\]}]{1,8}$/, '')
}

function isLineStart(textBefore: string): boolean {
  return /(?:^|\n|\\n)[\s+-]*$/.test(textBefore)
}

function isSecretValue(assignment: Assignment): boolean {
  const { name, kind, syntax, value, isQuoted, textBefore } = assignment
  const isFileName = /\w\/$/.test(textBefore)
  if (isFileName || isPlaceholder(value) || isPath(value) || KEYWORD.test(value)) return false
  const isExpression = !isQuoted && EXPRESSION.test(value)
  if (kind === 'possible') {
    const isDigest =
      /^(?:[\da-f-]+|sha\d+[:-].*)$/.test(value) &&
      name.toLowerCase() === 'key' &&
      !/(?:[?&]|(?:api|access|secret) )$/i.test(textBefore)
    return isRandom(value) && !isDigest && !isExpression && syntax !== 'argument'
  }
  if (isShellSyntax(assignment)) return kind === 'password' || value.length >= 6
  if (isExpression) return isRandom(value) && /\d/.test(value) && !/[([]/.test(value)
  if (syntax === 'prose' || syntax === 'argument' || (syntax === 'whitespace' && !(isQuoted && /^[A-Z]+$/.test(name))))
    return isPasswordLike(value) || (syntax === 'prose' && kind === 'password' && /^\d{6,}$/.test(value))
  if (kind === 'token') return isRandom(value) || (isPasswordLike(value) && (isQuoted || !isCode(assignment)))
  if (isQuoted) return !isLabel(assignment)
  return isPasswordLike(value) || (!isCode(assignment) && !/pass|secret|pwd|_/i.test(value.replace(/^secret$/, '')))
}

/** In an option, an environment variable, a query or a connection string, a bare word is a value and not a variable. */
function isShellSyntax({ name, separator, syntax, textBefore, value, isQuoted }: Assignment): boolean {
  if (!isQuoted && /^[-<>|([{]|^[\w.]+[([]/.test(value) && !isPasswordLike(value)) return false
  if (/^--?[a-z]/i.test(name)) return (syntax === 'whitespace' && !/^[A-Z_]+$/.test(value)) || separator === '='
  return separator === '=' && (/^[A-Z][A-Z\d_]+$/.test(name) || /[?&;]$/.test(textBefore))
}

/** Whether an unquoted value may be a variable or a type. A line of configuration has only the name and the value. */
function isCode({ name, textBefore, textAfter, value }: Assignment): boolean {
  if (isPasswordLike(value) && !/^(?:[A-Za-z_$]+\d?|[A-Za-z_$]+\d{1,3}[A-Z][A-Za-z]+)$/.test(value)) return false
  const isWholeLine = isLineStart(textBefore) && /^(?:\r?\n|\\n|$| +#)/.test(textAfter)
  return !isWholeLine || /^(?:this|self)\./.test(name) || value.length < 4
}

/** Whether a quoted value repeats the name, as a constant or a translated label does, or is code between two strings. */
function isLabel({ name, value }: Assignment): boolean {
  const normalize = (text: string) => text.toLowerCase().replace(/[^a-z\d]/g, '')
  const isBetweenStrings = /^[\s,)]|\$\{/.test(value)
  return (
    isBetweenStrings || (value.length >= 6 && normalize(value) !== '' && normalize(name).endsWith(normalize(value)))
  )
}
