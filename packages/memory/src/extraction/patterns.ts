/** English and Chinese patterns that mark a sentence for extraction. */

const STRICT_RULE =
  /\b(?:never|always|must|do not|don['’]?t|from now on|not allowed|forbidden|off.limits)\b|不要|不得|不能|不许|不准|禁止|严禁|必须|务必|始终|千万|请勿|别[再动改用删]/i
const SOFT_RULE =
  /\b(?:only|avoid|should(?:n['’]t)?|make sure|ensure|remember|prefer|instead|keep|important)\b|^\W*(?:use|no|leave|stop|ask)\b|一定|总是|记住|只能|只用/i
const ERROR =
  /\b(?:\w{0,40}error|\w{0,40}exception|fail(?:ed|ure|s)?|fatal|panic(?:ked)?|denied|refused|cannot|not found|no such|timed out|not ok)\b|\bERR\b|错误|失败|异常/i
const NOTE_KEYWORD =
  /\b(?:note|fact|warning|deprecated|todo|fixme|requires?|because|decided|root cause)\b|注意|原因|决定/i
const ANCHOR = new RegExp(
  [
    String.raw`(?<![\w./@-])(?:[\w.@-]{1,60}[/\\]){1,12}[\w.-]{0,60}`,
    String.raw`\b[\w-]{2,60}\.(?:[cm]?[jt]sx?|py|rs|go|java|rb|c|h|cpp|cs|sql|sh|md|json|ya?ml|toml|lock)\b`,
    String.raw`\b(?:\w{1,40}(?:Error|Exception)|ERR_\w{1,60}|E[A-Z]{4,15}|[A-Z]{1,3}\d{3,5})\b`,
    String.raw`\bv?\d{1,4}\.\d{1,4}\.\d{1,6}\b`,
    String.raw`\b\d{1,6} (?:passed|failed|passing|failing)\b`,
  ].join('|'),
  'g',
)
const MAX_ANCHORS = 8

export function containsStrictRule(text: string): boolean {
  return STRICT_RULE.test(text)
}

export function containsRule(text: string): boolean {
  return STRICT_RULE.test(text) || SOFT_RULE.test(text)
}

export function containsError(text: string): boolean {
  return ERROR.test(text)
}

export function hasSalientKeyword(text: string): boolean {
  return containsRule(text) || ERROR.test(text) || NOTE_KEYWORD.test(text)
}

/** Paths, error codes, versions and test counts. */
export function extractAnchors(text: string): string[] {
  return [...new Set(text.match(ANCHOR)?.map((anchor) => anchor.replace(/\.+$/, '')))].slice(0, MAX_ANCHORS)
}
