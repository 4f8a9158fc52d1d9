import { createDerivedValue, NULL_VALUE, type PowerShellValue } from './values.ts'

type Journal = Map<string, PowerShellValue | undefined>

/** Variables by lowercase name. `pwd` is the working directory, and `env:NAME` is an environment variable. */
export class VariableTable {
  readonly #values = new Map<string, PowerShellValue>()
  /** The value of each variable before the innermost open branch or scope changed it. */
  #journal: Journal | undefined

  get(name: string): PowerShellValue | undefined {
    return this.#values.get(name)
  }

  set(name: string, value: PowerShellValue | undefined): void {
    if (this.#journal && !this.#journal.has(name)) this.#journal.set(name, this.#values.get(name))
    if (value) this.#values.set(name, value)
    else this.#values.delete(name)
  }

  /** Runs `walk` and makes every variable that it changes unknown. Returns whether a known value was lost. */
  runConditionally(walk: () => void): boolean {
    let hasWidened = false
    this.#runJournaled(walk, (name, before, after = NULL_VALUE) => {
      if (before && isSameValue(before, after)) return before
      hasWidened ||= before?.some((item) => !item.unknown) ?? false
      return createDerivedValue(`$${name}`, before ?? NULL_VALUE, after)
    })
    return hasWidened
  }

  /** Runs `walk` with `bindings` set, then restores the previous values. */
  runWithBindings<Result>(bindings: ReadonlyMap<string, PowerShellValue>, walk: () => Result): Result {
    const previous = [...bindings.keys()].map((name) => [name, this.get(name)] as const)
    for (const [name, value] of bindings) this.set(name, value)
    const result = walk()
    for (const [name, value] of previous) this.set(name, value)
    return result
  }

  #runJournaled(
    walk: () => void,
    mergeValue: (name: string, before?: PowerShellValue, after?: PowerShellValue) => PowerShellValue,
  ): void {
    const outer = this.#journal
    const journal: Journal = new Map()
    this.#journal = journal
    walk()
    this.#journal = outer
    for (const [name, before] of journal) {
      if (outer && !outer.has(name)) outer.set(name, before)
      this.#values.set(name, mergeValue(name, before, this.#values.get(name)))
    }
  }
}

function isSameValue(first: PowerShellValue, second: PowerShellValue): boolean {
  const isSameItem = (index: number) =>
    first[index]?.text === second[index]?.text && !first[index]?.unknown === !second[index]?.unknown
  return first === second || (first.length === second.length && first.every((_, index) => isSameItem(index)))
}
