import { sha256 } from '../util/text.ts'

/** An audit record as it is stored in the `ledger` table. */
export interface AuditRow {
  seq: number
  at: number
  type: string
  session: string | null
  workspace: string | null
  call: string | null
  verdict: string | null
  rule: string | null
  /** `null` once erased. */
  payload: string | null
  payload_hash: string
  hash: string
}

export interface ChainLink {
  seq: number
  hash: string
}

export type ChainVerification = { intact: true; records: number } | { intact: false; seq: number; problem: string }

export const GENESIS_LINK: ChainLink = { seq: 0, hash: '' }

/** Includes the payload only through `payload_hash`, so that a payload can be erased. */
export function computeRecordHash(row: Omit<AuditRow, 'hash' | 'payload'>, previousHash: string): string {
  const { seq, at, type, session, workspace, call, verdict, rule, payload_hash } = row
  return sha256(JSON.stringify([previousHash, seq, at, type, session, workspace, call, verdict, rule, payload_hash]))
}

/**
 * Finds the first invalid record, yielding after each row so that the caller can pause. `head` may lag behind `rows`,
 * since a writer can be killed between the two writes, but it is never ahead of them.
 */
export function* verifyChainSteps(
  rows: Iterable<AuditRow>,
  head: ChainLink | undefined,
): Generator<void, ChainVerification> {
  const createFailure = (seq: number, reason: string): ChainVerification => ({ intact: false, seq, problem: reason })
  const unexplainedErasures = new Set<number>()
  let previous = GENESIS_LINK
  for (const row of rows) {
    if (row.seq !== previous.seq + 1) return createFailure(previous.seq + 1, 'the record is missing')
    if (row.hash !== computeRecordHash(row, previous.hash))
      return createFailure(row.seq, 'the record does not match its hash')
    if (row.seq === head?.seq && row.hash !== head.hash)
      return createFailure(row.seq, 'the record hash differs from the head hash')
    if (row.payload === null) unexplainedErasures.add(row.seq)
    else if (sha256(row.payload) !== row.payload_hash)
      return createFailure(row.seq, 'the payload does not match its hash')
    else if (row.type === 'erase')
      for (const seq of JSON.parse(row.payload).data.erased) unexplainedErasures.delete(seq)
    previous = row
    yield
  }
  for (const seq of unexplainedErasures) return createFailure(seq, 'the payload was removed without an erase record')
  if (!head && previous.seq > 0)
    return createFailure(previous.seq, 'the head is missing, so truncation cannot be detected')
  if (head && head.seq > previous.seq)
    return createFailure(
      previous.seq + 1,
      `audit log is truncated: expected ${head.seq} records, found ${previous.seq}`,
    )
  return { intact: true, records: previous.seq }
}
