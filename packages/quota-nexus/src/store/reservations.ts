import { randomUUID } from 'node:crypto'
import type { Currency } from '../config.ts'
import type { QuotaStore } from './store.ts'

/** The reservations of a killed process expire after this time. */
const TTL_MS = 15_000

/** The maximum cost of one in-flight request. */
export interface Reservation extends Record<Currency, number> {
  session: string
}

/** Shares the reservations of the processes of one machine through SQLite. */
export class ReservationStore {
  readonly #store: QuotaStore
  readonly #owner = randomUUID()
  readonly #own = new Map<number, Reservation>()
  #nextId = 0
  #renewalTimer: NodeJS.Timeout | undefined

  constructor(store: QuotaStore) {
    this.#store = store
  }

  /** Lists the reservations of all local processes. */
  listReservations(): Reservation[] {
    const sql = 'SELECT session, USD, CNY FROM reservations WHERE owner != ? AND expiresAt > ?'
    return [...this.#own.values(), ...this.#store.database.all<Reservation>(sql, this.#owner, Date.now())]
  }

  /**
   * Adds `reservation` if `isAllowed` returns true, with no write of another process in between. Returns its release
   * function. If the database is not writable, the reservation applies to this process only.
   */
  tryReserve(reservation: Reservation, isAllowed: () => boolean): (() => void) | undefined {
    const id = this.#nextId++
    const { database } = this.#store
    const { session, USD, CNY } = reservation
    const sql = 'INSERT INTO reservations VALUES (?, ?, ?, ?, ?, ?)'
    try {
      const isInserted = database.transaction(
        () => isAllowed() && database.run(sql, this.#owner, id, session, USD, CNY, Date.now() + TTL_MS),
      )
      if (!isInserted) return undefined
    } catch (error) {
      this.#store.reportError(error)
      if (!isAllowed()) return undefined
    }
    this.#own.set(id, reservation)
    this.#renewalTimer ??= setInterval(() => this.#store.queueUrgentWrite(this.#renew), TTL_MS / 3).unref()
    return () => this.#release(id)
  }

  /** The deletion is committed with the request's usage, so other processes always count one of the two. */
  #release(id: number): void {
    this.#own.delete(id)
    this.#store.queueUrgentWrite((database) => {
      database.run(
        'DELETE FROM reservations WHERE (owner = ? AND id = ?) OR expiresAt < ?',
        this.#owner,
        id,
        Date.now() - 60 * TTL_MS,
      )
    })
    if (this.#own.size > 0) return
    clearInterval(this.#renewalTimer)
    this.#renewalTimer = undefined
  }

  readonly #renew = (): void => {
    this.#store.database.run('UPDATE reservations SET expiresAt = ? WHERE owner = ?', Date.now() + TTL_MS, this.#owner)
  }
}
