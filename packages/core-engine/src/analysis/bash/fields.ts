import type { AbstractValue, Arg } from '../values.ts'
import { mergeTaint } from '../values.ts'
import { escapeGlob, hasWildcard } from '../wildcards.ts'

/** A field that may still need pathname expansion. */
export interface Field extends Arg {
  readonly needsGlobbing?: boolean
}

/** Accumulates the parts of one shell word and applies field splitting. */
export class FieldBuilder {
  readonly #fields: Field[] = []
  /** `IFS`. Empty if field splitting is disabled, as in an assignment. */
  readonly #separators: string
  #text = ''
  #pattern = ''
  #isStarted = false
  #hasWildcard = false
  /** A part represents a set of values, so the pattern must not undergo pathname expansion. */
  #isSymbolic = false
  #isUnknown = false
  #lacksPattern = false
  #taint: AbstractValue | undefined

  constructor(separators: string) {
    this.#separators = separators
  }

  appendLiteral(text: string): void {
    this.#text += text
    this.#pattern += escapeGlob(text)
    this.#isStarted = true
  }

  appendWildcard(pattern: string): void {
    this.#text += pattern
    this.#pattern += pattern
    this.#isStarted = this.#hasWildcard = true
  }

  /** Appends the result of an expansion. */
  appendValue(value: Arg, quoted: boolean): void {
    const paths = value.taint?.paths
    if (paths && (paths.length === 1 || (!quoted && this.#separators))) this.appendList(paths, true)
    else if (value.unknown || value.glob !== undefined) this.#appendInexact(value)
    else if (quoted) this.appendLiteral(value.text)
    else this.#splitFields(value.text)
    if (value.taint && !paths) this.#taint = mergeTaint(value.taint, this.#taint)
  }

  /** Appends `$@` or an array expansion as one field per value. */
  appendList(values: readonly Arg[], quoted: boolean): void {
    for (const [index, value] of values.entries()) {
      if (index > 0 && this.#separators === '' && !quoted) this.appendLiteral(' ')
      else if (index > 0) this.#endField()
      this.appendValue(value, quoted)
    }
  }

  buildFields(): Field[] {
    this.#endField()
    return this.#fields
  }

  /** The accumulated pattern, for `${name%pattern}`. */
  get pattern(): string | undefined {
    return this.#isUnknown ? undefined : this.#pattern
  }

  #appendInexact({ text, glob, unknown = false }: Arg): void {
    this.#text += text
    this.#pattern += glob ?? ''
    this.#isStarted = this.#hasWildcard = this.#isSymbolic = true
    this.#isUnknown ||= unknown
    this.#lacksPattern ||= glob === undefined
  }

  #splitFields(text: string): void {
    let start = 0
    let afterSpace = false
    for (let index = 0; index <= text.length; index++) {
      if (index < text.length && !this.#separators.includes(text.charAt(index))) continue
      const segment = text.slice(start, index)
      if (hasWildcard(segment)) this.appendWildcard(segment)
      else if (segment) this.appendLiteral(segment)
      if (index === text.length) return
      const isSpace = /\s/.test(text.charAt(index))
      const hadField: boolean = this.#isStarted
      // Only a separator that is not white space can end an empty field.
      if (!isSpace && !afterSpace) this.#isStarted = true
      this.#endField()
      afterSpace = isSpace && (hadField || afterSpace)
      start = index + 1
    }
  }

  #endField(): void {
    if (!this.#isStarted) return
    const text = this.#text
    if (!this.#hasWildcard) this.#fields.push(this.#taint ? { text, taint: this.#taint } : { text })
    else {
      const glob = this.#lacksPattern ? undefined : this.#pattern
      this.#fields.push({ text, unknown: this.#isUnknown, glob, taint: this.#taint, needsGlobbing: !this.#isSymbolic })
    }
    this.#text = this.#pattern = ''
    this.#isStarted = this.#hasWildcard = this.#isSymbolic = this.#isUnknown = this.#lacksPattern = false
    this.#taint = undefined
  }
}
