import { randomBytes, randomInt } from 'node:crypto'
import type { Schema } from '@dsh-belay/core-engine/api'
import { type Storage, sha256 } from '@dsh-belay/core-engine/internal'
import { HttpError } from './http-error.ts'

/** Omits the ambiguous 0, 1, I, L, O and U. A 12-character code cannot be brute-forced, so attempts are not limited. */
const ALPHABET = '23456789ABCDEFGHJKMNPQRSTVWXYZ'
const CODE_TTL_MS = 10 * 60_000
const REPRINT_AFTER_MS = 5000

const PANEL_SCHEMA: Schema = {
  name: 'panel',
  migrations: ['CREATE TABLE browsers (key_hash TEXT PRIMARY KEY, paired_at INTEGER NOT NULL) WITHOUT ROWID'],
}

/**
 * Distinguishes the user's browser from the agent's shell, which can forge any header and read any file in DSH_HOME.
 * The code exists only in memory and on the host's terminal, and only the hash of a browser's key is stored.
 */
export class Pairing {
  readonly #storage: Storage
  readonly #print: (line: string) => void
  #pendingCode: { code: string; printedAt: number; expiresAt: number } | undefined

  constructor(storage: Storage, print: (line: string) => void) {
    this.#storage = storage
    this.#print = print
  }

  /** Any client can trigger this, so it rate-limits printing and keeps an unexpired code valid. */
  issueCode(): void {
    const now = Date.now()
    const activeCode = this.#getActiveCode()
    if (activeCode && now - activeCode.printedAt < REPRINT_AFTER_MS) return
    this.#pendingCode = { code: generateCode(), expiresAt: now + CODE_TTL_MS, ...activeCode, printedAt: now }
    this.#print(`belay: to let your browser change Belay, enter this code in the panel: ${this.#pendingCode.code}`)
  }

  /** Returns a new browser key if `enteredCode` matches. A code is single-use. */
  redeemCode(enteredCode: string): string {
    const pendingCode = this.#getActiveCode()
    if (!pendingCode || hashCode(enteredCode) !== hashCode(pendingCode.code)) {
      this.issueCode()
      throw new HttpError(403, {
        en: 'That code is wrong or has expired. Enter the newest one from the terminal.',
        zh: '配对码错误或已过期，请输入终端里最新的配对码。',
      })
    }
    const key = randomBytes(32).toString('base64url')
    this.#storage.ledger.append({ type: 'pair', data: { summary: 'A browser was paired with the panel' } })
    this.#storage.open(PANEL_SCHEMA).run('INSERT INTO browsers VALUES (?, ?)', sha256(key), Date.now())
    this.#pendingCode = undefined
    return key
  }

  isPaired(key: string): boolean {
    if (!this.#storage.has(PANEL_SCHEMA)) return false
    return this.#storage.open(PANEL_SCHEMA).get('SELECT 1 FROM browsers WHERE key_hash = ?', sha256(key)) !== undefined
  }

  #getActiveCode() {
    return this.#pendingCode && this.#pendingCode.expiresAt > Date.now() ? this.#pendingCode : undefined
  }
}

function generateCode(): string {
  const generateGroup = () => Array.from({ length: 4 }, () => ALPHABET[randomInt(ALPHABET.length)]).join('')
  return [generateGroup(), generateGroup(), generateGroup()].join('-')
}

/** Ignores case, separators and the full-width forms of a Chinese keyboard. Comparing digests leaks no timing. */
function hashCode(code: string): string {
  return sha256(code.normalize('NFKC').toUpperCase().replace(/\W/g, ''))
}
