import type { Database } from './database.ts'

const FLUSH_DELAY_MS = 1000

/** Totals for `belay status`, named `<package>.<metric>`. Writes are buffered, so `add` performs no I/O. */
export class Counters {
  readonly #getDatabase: () => Database
  readonly #pending = new Map<string, number>()
  #timer: NodeJS.Timeout | undefined

  constructor(database: () => Database) {
    this.#getDatabase = database
  }

  add(name: string, amount = 1): void {
    this.#pending.set(name, (this.#pending.get(name) ?? 0) + amount)
    this.#timer ??= setTimeout(() => this.flush(), FLUSH_DELAY_MS).unref()
  }

  get(name: string): number {
    const stored = this.#getDatabase().get<{ count: number }>('SELECT count FROM counters WHERE name = ?', name)
    return (stored?.count ?? 0) + (this.#pending.get(name) ?? 0)
  }

  flush(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
    if (this.#pending.size === 0) return
    try {
      const database = this.#getDatabase()
      database.transaction(() => {
        for (const [name, amount] of this.#pending) {
          database.run(
            'INSERT INTO counters VALUES (?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count',
            name,
            amount,
          )
        }
      })
      this.#pending.clear()
    } catch {
      // The counts stay pending for the next flush; a full disk must not fail a tool call.
    }
  }
}
