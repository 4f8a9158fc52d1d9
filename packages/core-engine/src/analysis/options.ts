import { type Arg, sliceArg } from './values.ts'

/**
 * The one option parser. A spec lists a program's options, separated by white space:
 *
 *     'r|R|recursive  t|target-directory=  backup=?'
 *
 * `|` joins the names of one option, `=` marks one that takes a value, and `=?` one whose value must be attached.
 * Options that are not listed are flags. Clusters, `--name=value`, `--` and unique abbreviations are understood.
 * These words in a spec change the rules:
 *
 * - `[in-order]`: the first operand ends the options, as with wrappers and before a subcommand.
 * - `[exact]`: long names cannot be abbreviated.
 * - `[one-dash]`: `-name` is a long option, and there are no clusters.
 */
interface OptionGrammar {
  options: Map<string, { id: string; value: 'none' | 'required' | 'attached' }>
  inOrder: boolean
  exact: boolean
  oneDash: boolean
}

const grammars = new Map<string, OptionGrammar>()

function compileSpec(spec: string): OptionGrammar {
  const words = spec.trim().split(/\s+/)
  const grammar: OptionGrammar = {
    options: new Map(),
    inOrder: words.includes('[in-order]'),
    exact: words.includes('[exact]'),
    oneDash: words.includes('[one-dash]'),
  }
  for (const word of words) {
    const [id = '', suffix] = word.split('=')
    const value = suffix === undefined ? 'none' : suffix === '?' ? 'attached' : 'required'
    for (const name of id.split('|')) grammar.options.set(name, { id, value })
  }
  grammars.set(spec, grammar)
  return grammar
}

const NO_VALUE: Arg = { text: '' }

/** A parsed command line. Methods accept any name of an option, without dashes. */
export class ParsedOptions {
  readonly operands: Arg[] = []
  /** How many operands came before `--`, if there was one. */
  operandCountBeforeDashes: number | undefined
  readonly #grammar: OptionGrammar
  readonly #ids: string[] = []
  readonly #values: Arg[] = []

  constructor(args: readonly Arg[], spec: string) {
    this.#grammar = grammars.get(spec) ?? compileSpec(spec)
    let optionsEnded = false
    for (let index = 0; index < args.length; index++) {
      const arg = args[index] as Arg
      const { text } = arg
      if (optionsEnded || text.length < 2 || text[0] !== '-') {
        this.operands.push(arg)
        optionsEnded ||= this.#grammar.inOrder
      } else if (text === '--') {
        this.operandCountBeforeDashes = this.operands.length
        optionsEnded = true
      } else if (text[1] === '-' || this.#grammar.oneDash) index += this.#parseLongOption(arg, args[index + 1])
      else index += this.#parseCluster(arg, args[index + 1])
    }
  }

  /** Whether any of these options was given. */
  has(...names: string[]): boolean {
    return this.#ids.length > 0 && names.some((name) => this.#ids.includes(this.#getOptionId(name)))
  }

  /** Whether a flag is on, given that a later `--no-<name>` turns it off. */
  isEnabled(name: string): boolean {
    return this.#ids.lastIndexOf(this.#getOptionId(name)) > this.#ids.lastIndexOf(this.#getOptionId(`no-${name}`))
  }

  /** The option's last value, which is empty for a flag. */
  get(name: string): Arg | undefined {
    const index = this.#ids.lastIndexOf(this.#getOptionId(name))
    return index < 0 ? undefined : this.#values[index]
  }

  /** Every value of these options, in the order given. */
  getAll(...names: string[]): Arg[] {
    if (this.#ids.length === 0) return []
    const ids = names.map((name) => this.#getOptionId(name))
    return this.#values.filter((_, index) => ids.includes(this.#ids[index] as string))
  }

  #getOptionId(name: string): string {
    return this.#grammar.options.get(name)?.id ?? name
  }

  #addOption(id: string, value = NO_VALUE): void {
    this.#ids.push(id)
    this.#values.push(value)
  }

  /** Like `#parseCluster`, returns the number of additional arguments consumed. */
  #parseLongOption(arg: Arg, next: Arg | undefined): number {
    const equalsIndex = arg.text.indexOf('=')
    const name = arg.text.slice(arg.text[1] === '-' ? 2 : 1, equalsIndex < 0 ? undefined : equalsIndex)
    const option = this.#grammar.options.get(name) ?? this.#findByPrefix(name)
    const takesNext = equalsIndex < 0 && option?.value === 'required'
    this.#addOption(option?.id ?? name, takesNext ? next : equalsIndex < 0 ? undefined : sliceArg(arg, equalsIndex + 1))
    return takesNext ? 1 : 0
  }

  #parseCluster(arg: Arg, next: Arg | undefined): number {
    for (let index = 1; index < arg.text.length; index++) {
      const letter = arg.text.charAt(index)
      if (letter === '$' && arg.unknown) break
      const option = this.#grammar.options.get(letter)
      if (!option || option.value === 'none') {
        this.#addOption(option?.id ?? letter)
        continue
      }
      const takesNext = index === arg.text.length - 1 && option.value === 'required'
      this.#addOption(option.id, takesNext ? next : sliceArg(arg, index + 1))
      return takesNext ? 1 : 0
    }
    return 0
  }

  /**
   * Returns the first option that starts with `prefix`. The program rejects an ambiguous prefix, so any match is safe.
   */
  #findByPrefix(prefix: string) {
    if (this.#grammar.exact || prefix === '') return undefined
    for (const [name, option] of this.#grammar.options) if (name.startsWith(prefix)) return option
    return undefined
  }
}
