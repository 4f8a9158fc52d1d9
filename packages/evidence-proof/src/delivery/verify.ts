import type { KeyObject } from 'node:crypto'
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { sha256, UsageError } from '@dsh-belay/core-engine/internal'
import { encodeKey, signEnvelope } from '../case/envelope.ts'
import { CaseState, TamperedError } from '../case/replay.ts'
import { createSubject, type Predicate, type Statement, toStatement } from '../case/statements.ts'
import { isContained } from '../case/writable-scope.ts'
import { ACCEPTANCE_FILE, BLOBS_DIRECTORY, LOG_FILE, listBlobDigests, MANIFEST_FILE, SUMMARY_FILE } from './layout.ts'
import { renderSummary } from './summary.ts'

const MAX_FILE_BYTES = 500_000_000
/** Finder and Explorer add these files to a directory that is opened or copied. They are never read. */
const FILE_MANAGER_METADATA = /^(?:\.DS_Store|Thumbs\.db|desktop\.ini|\._.+)$/i

export interface Delivery {
  directory: string
  state: CaseState
  logDigest: string
  acceptance: Predicate<'acceptance'> | undefined
}

/** Verifies a delivery against `trustedKey`, the manager's public key. Needs no case, repository or network. */
export async function verifyDelivery(directory: string, trustedKey: KeyObject): Promise<Delivery> {
  return readDelivery(directory, ({ order }) => {
    if (order.keys.manager !== encodeKey(trustedKey))
      throw new TamperedError('the work order is not signed by the trusted key')
  })
}

/**
 * Reads and verifies a delivery. `assertTrusted` receives the work order before any other record, and throws to reject
 * it.
 */
export async function readDelivery(
  directory: string,
  assertTrusted: (initialState: CaseState) => void | Promise<void>,
): Promise<Delivery> {
  const files = listDeliveryFiles(directory)
  const readDeliveryFile = (name: string) => {
    if (!files.has(name)) throw new TamperedError(`${name} is missing`)
    if (statSync(join(directory, name)).size > MAX_FILE_BYTES)
      throw new Error(`${name} is larger than ${MAX_FILE_BYTES / 1e6} MB`)
    return readFileSync(join(directory, name))
  }
  const log = readDeliveryFile(LOG_FILE)
  const [order = '', ...records] = splitLines(log, LOG_FILE)
  const state = await CaseState.from(order)
  await assertTrusted(state)
  await state.applyRecords(records)

  const readSignedFile = async <Kind extends 'manifest' | 'acceptance'>(name: string, kind: Kind) => {
    const statement = await state.verifyStatement(splitLines(readDeliveryFile(name), name).join('\n'), name)
    if (statement.kind !== kind) throw new TamperedError(`${name} holds a ${statement.kind}`)
    const { length, head } = (statement.predicate as Predicate<Kind>).covers
    if (length !== state.head.length)
      throw new TamperedError(`${name} was signed for ${length} records, but the log has ${state.head.length}`)
    if (head !== state.head.head) throw new TamperedError(`${name} was signed for another log`)
    return statement as Statement<Kind>
  }
  const manifest = await readSignedFile(MANIFEST_FILE, 'manifest')
  const logDigest = sha256(log)
  const expected = new Map([
    [LOG_FILE, logDigest],
    [SUMMARY_FILE, sha256(renderSummary(state))],
    ...listBlobDigests(state).map((digest) => [`${BLOBS_DIRECTORY}/${digest}`, digest] as const),
  ])
  for (const name of files) {
    if (!expected.has(name) && name !== MANIFEST_FILE && name !== ACCEPTANCE_FILE)
      throw new TamperedError(`${name} does not belong to the delivery`)
  }
  for (const [name, digest] of expected) {
    if (name !== LOG_FILE && sha256(readDeliveryFile(name)) !== digest)
      throw new TamperedError(`${name} does not match the log`)
  }
  for (const { name, digest } of manifest.subject) {
    if (!isContained(name)) throw new TamperedError(`the manifest names ${name}, which escapes the delivery`)
    if (!expected.has(name) || expected.get(name) !== digest.sha256)
      throw new TamperedError(`the manifest entry for ${name} does not match the log`)
    expected.delete(name)
  }
  for (const name of expected.keys()) throw new TamperedError(`the manifest has no entry for ${name}`)
  const acceptance = files.has(ACCEPTANCE_FILE)
    ? (await readSignedFile(ACCEPTANCE_FILE, 'acceptance')).predicate
    : undefined
  return { directory, state, logDigest, acceptance }
}

/** Adds the user's signed decision to a verified `delivery`. */
export function signAcceptance(
  delivery: Delivery,
  key: KeyObject,
  decisionFields: Pick<Predicate<'acceptance'>, 'decision' | 'note'>,
) {
  const { directory, state, logDigest } = delivery
  const { verdict, reason } = state.outcome
  if (encodeKey(key) !== state.order.keys.acceptor)
    throw new Error('the work order names another acceptor key than this one')
  if (delivery.acceptance) throw new Error(`this delivery is already ${delivery.acceptance.decision}`)
  if (decisionFields.decision === 'accepted' && verdict !== 'VERIFIED') {
    throw new Error(`only VERIFIED work can be accepted, and this is ${verdict}: ${reason}`)
  }
  const acceptance = { at: Date.now(), covers: state.head, ...decisionFields }
  writeFileSync(
    join(directory, ACCEPTANCE_FILE),
    `${signEnvelope(toStatement('acceptance', [createSubject(LOG_FILE, logDigest)], acceptance), key)}\n`,
    { flag: 'wx' },
  )
  return acceptance
}

function listDeliveryFiles(directory: string): Set<string> {
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError(`${directory} is not a directory`)
  const listFiles = (prefix: string): string[] =>
    readdirSync(join(directory, prefix), { withFileTypes: true }).flatMap((entry) => {
      const name = prefix + entry.name
      if (entry.isFile() && FILE_MANAGER_METADATA.test(entry.name)) return []
      if (entry.isSymbolicLink()) throw new TamperedError(`${name} is a symbolic link`)
      if (entry.isDirectory() && name === BLOBS_DIRECTORY) return listFiles(`${BLOBS_DIRECTORY}/`)
      if (!entry.isFile()) throw new TamperedError(`${name} does not belong to the delivery`)
      return [name]
    })
  return new Set(listFiles(''))
}

function splitLines(content: Buffer, name: string): string[] {
  const lines = content.toString('latin1').split('\n')
  if (lines.pop() !== '') throw new TamperedError(`${name} is cut off in the middle of a record`)
  if (lines[0]?.endsWith('\r'))
    throw new TamperedError(`the line ends of ${name} were changed to CRLF; copy a delivery as binary files`)
  return lines
}
