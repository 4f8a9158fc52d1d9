/** Maximum nesting depth. Scripts in public collections reach about 12 levels. */
export const MAX_NESTING = 200

/** Patterns with Unicode classes are constructed lazily, because compiling them adds milliseconds to startup. */
type Pattern = RegExp | (() => RegExp)

const toRegExp = (pattern: Pattern) => (typeof pattern === 'function' ? pattern() : pattern)

export class PowerShellSyntaxError extends Error {
  override name = 'PowerShellSyntaxError'
}

const INLINE_TRIVIA = /(?:[^\S\r\n]+|`(?:\r\n?|\n)|<#[\s\S]*?#>|(?<!<)#[^\r\n]*)/y
const MULTILINE_TRIVIA = /(?:\s+|`(?:\r\n?|\n)|<#[\s\S]*?#>|#[^\r\n]*)/y

/** A scan position in a script. Every pattern passed to it must have the sticky flag. */
export class Cursor {
  readonly source: string
  offset = 0
  #depth = 0

  constructor(source: string) {
    this.source = source
  }

  /** The next character, or an empty string at the end. */
  get nextCharacter(): string {
    return this.source.charAt(this.offset)
  }

  isAtPattern(expected: Pattern): boolean {
    const pattern = toRegExp(expected)
    pattern.lastIndex = this.offset
    return pattern.test(this.source)
  }

  consumePattern(expected: Pattern): string | undefined {
    const pattern = toRegExp(expected)
    if (!this.isAtPattern(pattern)) return undefined
    const text = this.source.slice(this.offset, pattern.lastIndex)
    this.offset = pattern.lastIndex
    return text
  }

  acceptText(text: string): boolean {
    if (!this.source.startsWith(text, this.offset)) return false
    this.offset += text.length
    return true
  }

  expectText(text: string): void {
    if (!this.skipLines().acceptText(text)) this.throwSyntaxError(`expected ${text}`)
  }

  /** Consumes `pattern`, skipping line breaks before it. If it does not match, `offset` is unchanged. */
  consumeAcrossLines(pattern: RegExp): string | undefined {
    const start = this.offset
    const text = this.skipLines().consumePattern(pattern)
    if (text === undefined) this.offset = start
    return text
  }

  skipBlanks(): this {
    while (this.isAtPattern(INLINE_TRIVIA)) this.offset = INLINE_TRIVIA.lastIndex
    return this
  }

  skipLines(): this {
    while (this.isAtPattern(MULTILINE_TRIVIA)) this.offset = MULTILINE_TRIVIA.lastIndex
    return this
  }

  parseNested<Result>(parse: () => Result): Result {
    const depth = this.#depth
    this.incrementDepth()
    const result = parse()
    this.#depth = depth
    return result
  }

  /** Adds one level until the enclosing `parseNested` returns. Chains such as `a.b.c` nest without recursion. */
  incrementDepth(): void {
    if (++this.#depth > MAX_NESTING) this.throwSyntaxError(`nested more than ${MAX_NESTING} levels deep`)
  }

  throwSyntaxError(message: string): never {
    const line = this.source.slice(0, this.offset).split('\n').length
    throw new PowerShellSyntaxError(`${message} on line ${line}`)
  }
}
