import { setTimeout as sleep } from 'node:timers/promises'
import type { Case } from '../case/case.ts'

/**
 * Request queue from the host to a running verifier. It uses the case database, not a socket; requests have no payload.
 */

const POLL_INTERVAL_MS = 50
const HEARTBEAT_INTERVAL_MS = 2000
const HEARTBEAT_TIMEOUT_MS = 30_000

export function hasVerifier({ database }: Case): boolean {
  return database.get('SELECT 1 FROM verifiers WHERE seen > ?', Date.now() - HEARTBEAT_TIMEOUT_MS) !== undefined
}

/**
 * Waits for a test run that starts after this call and returns its output, or `undefined` if no verifier is running.
 */
export async function requestTestRun(proofCase: Case, signal: AbortSignal): Promise<string | undefined> {
  const { database } = proofCase
  const { id } = database.get<{ id: number }>('INSERT INTO requests DEFAULT VALUES RETURNING id') as { id: number }
  try {
    for (;;) {
      const answer = database.get<{ answer: string | null }>('SELECT answer FROM requests WHERE id = ?', id)?.answer
      if (typeof answer === 'string') return answer
      if (!hasVerifier(proofCase)) return undefined
      await sleep(POLL_INTERVAL_MS, undefined, { signal })
    }
  } finally {
    database.run('DELETE FROM requests WHERE id = ?', id)
  }
}

export interface RequestServerOptions {
  signal: AbortSignal
  /** Called when the server is ready to accept requests. */
  onReady(): void
  run(): Promise<string>
}

/** Serves test run requests until `signal` aborts. */
export async function serveRequests({ database }: Case, { signal, onReady, run }: RequestServerOptions): Promise<void> {
  const writeHeartbeat = () => database.run('REPLACE INTO verifiers VALUES (?, ?)', process.pid, Date.now())
  const heartbeat = setInterval(writeHeartbeat, HEARTBEAT_INTERVAL_MS)
  try {
    writeHeartbeat()
    onReady()
    while (!signal.aborted) {
      const lastRequestId = database.get<{ id: number | null }>(
        'SELECT max(id) AS id FROM requests WHERE answer IS NULL',
      )?.id
      if (lastRequestId)
        database.run('UPDATE requests SET answer = ? WHERE id <= ? AND answer IS NULL', await run(), lastRequestId)
      else await sleep(POLL_INTERVAL_MS)
    }
  } finally {
    clearInterval(heartbeat)
    database.run('DELETE FROM verifiers WHERE pid = ?', process.pid)
  }
}
