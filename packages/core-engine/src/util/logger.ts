import { escapeControlCharacters } from './text.ts'

const REPEAT_INTERVAL_MS = 600_000

export interface Logger {
  /** Reports a failure that must not block a call. */
  warn(message: string): void
}

/** Logs to stderr. A repeated message is suppressed for ten minutes, since a full disk fails every call alike. */
export function createLogger(): Logger {
  const recentMessages = new Set<string>()
  return {
    warn(message) {
      if (recentMessages.has(message)) return
      recentMessages.add(message)
      setTimeout(() => recentMessages.delete(message), REPEAT_INTERVAL_MS).unref()
      process.stderr.write(`belay: ${escapeControlCharacters(message)}\n`)
    },
  }
}
