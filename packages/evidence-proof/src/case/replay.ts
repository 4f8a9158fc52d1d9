import type { KeyObject } from 'node:crypto'
import { sha256 } from '@dsh-belay/core-engine/internal'
import { computeKeyId, decodeKey, isSignedBy, parseEnvelope } from './envelope.ts'
import {
  type LogHead,
  type Predicate,
  parseStatement,
  ROLES,
  type Role,
  SIGNERS,
  type SignedChange,
  type Statement,
  type Verdict,
  type WorkOrder,
} from './statements.ts'
import { VERDICT_REASONS } from './verdict-reasons.ts'
import { isContained, WritableScope } from './writable-scope.ts'

/** Thrown when records or files differ from what was signed. No verdict can be derived from them. */
export class TamperedError extends Error {
  override name = 'TamperedError'
}

const SIGNATURE_BATCH_SIZE = 512

/** The state of a case, built by verifying and replaying its records in order. */
export class CaseState {
  readonly order: WorkOrder
  readonly scope: WritableScope
  /** The digest of each record. */
  readonly digests: string[]
  /** For each path, its state before the first patch and after the last. */
  readonly changes = new Map<string, SignedChange>()
  observationCount = 0
  patchCount = 0
  /** An authorized patch that has no receipt yet. */
  pendingPatch: { digest: string; authorization: Predicate<'authorization'> } | undefined
  lastVerdict: Predicate<'verdict'> | undefined
  /** The violation message of the first applied patch that violated the work order. */
  violation: string | undefined
  #lastPatchSeq = 0
  readonly #keys: Record<Role, { id: string; key: KeyObject }>

  private constructor({ predicate: order, subject }: Statement<'work-order'>, line: string) {
    this.order = order
    this.scope = new WritableScope(
      order,
      subject.map(({ name }) => name),
    )
    this.digests = [sha256(line)]
    const entries = ROLES.map((role) => [
      role,
      { id: computeKeyId(order.keys[role]), key: decodeKey(order.keys[role]) },
    ])
    this.#keys = Object.fromEntries(entries)
  }

  /**
   * Creates the state from the work order in `line`. Verifies only its self-signature; the caller decides whether to
   * trust it.
   */
  static async from(line: string): Promise<CaseState> {
    const { statement } = parseRecord(line, 'record 0')
    if (statement.kind !== 'work-order') throw new TamperedError('the log does not start with a work order')
    const state = new CaseState(statement, line)
    await state.verifyStatement(line, 'record 0')
    return state
  }

  get head(): LogHead {
    return { length: this.digests.length, head: this.digests.at(-1) ?? '' }
  }

  /** Parses `line` and verifies that the role required for its kind signed it. `name` labels errors. */
  async verifyStatement(line: string, name: string): Promise<Statement> {
    const { envelope, statement } = parseRecord(line, name)
    const role = SIGNERS[statement.kind]
    const signer = ROLES.find((candidate) => this.#keys[candidate].id === envelope.keyId)
    if (signer !== role) {
      throw new TamperedError(
        `${name} (${statement.kind}) needs the ${role}'s signature, but has ${signer ? `the ${signer}'s` : "an unknown key's"}`,
      )
    }
    if (!(await isSignedBy(envelope, this.#keys[role].key)))
      throw new TamperedError(`${name} does not match its signature`)
    return statement
  }

  /** Verifies `lines` and applies them after the current head. */
  async applyRecords(lines: readonly string[]): Promise<void> {
    const firstSeq = this.digests.length
    const readBatch = (start: number) =>
      Promise.allSettled(
        lines
          .slice(start, start + SIGNATURE_BATCH_SIZE)
          .map((line, index) => this.verifyStatement(line, `record ${firstSeq + start + index}`)),
      )
    let next = readBatch(0)
    for (let start = 0; start < lines.length; start += SIGNATURE_BATCH_SIZE) {
      const batch = next
      // Parse the next batch while the signatures of the current one are verified.
      next = readBatch(start + SIGNATURE_BATCH_SIZE)
      for (const [index, result] of (await batch).entries()) {
        if (result.status === 'rejected') throw result.reason
        this.#apply(result.value, sha256(lines[start + index] ?? ''))
      }
    }
  }

  /**
   * The overall verdict. A signed verdict applies only if it covers every patch and no patch violated the work order.
   */
  get outcome(): { verdict: Verdict; reason: string } {
    const lastVerdict = this.lastVerdict
    if (this.violation) return { verdict: 'REFUTED', reason: this.violation }
    if (!lastVerdict) return { verdict: 'UNKNOWN', reason: VERDICT_REASONS.notTested }
    if (this.#lastPatchSeq >= lastVerdict.covers.length)
      return { verdict: 'UNKNOWN', reason: VERDICT_REASONS.untestedPatches }
    return { verdict: lastVerdict.verdict, reason: lastVerdict.reason }
  }

  #apply(statement: Statement, digest: string): void {
    const { length: seq, head } = this.head
    const throwTampered = (reason: string): never => {
      throw new TamperedError(`record ${seq} ${reason}`)
    }
    if (!('seq' in statement.predicate)) throwTampered(`is a ${statement.kind}, which is not allowed in the log`)
    else if (statement.predicate.seq !== seq)
      throwTampered(`was signed as record ${statement.predicate.seq}: records were removed or reordered`)
    else if (statement.predicate.prev !== head) throwTampered('does not follow from the record before it')

    if (statement.kind === 'observation') this.observationCount++
    else if (statement.kind === 'authorization') {
      if (this.pendingPatch) throwTampered('authorizes a patch while another has no receipt')
      const escaping = statement.predicate.changes.find(({ path }) => !isContained(path))
      if (escaping) throwTampered(`names ${escaping.path}, which escapes the workspace`)
      this.pendingPatch = { digest, authorization: statement.predicate }
    } else if (statement.kind === 'receipt') {
      if (this.pendingPatch?.digest !== statement.predicate.authorization)
        throwTampered('is a receipt without a matching authorization')
      else if (statement.predicate.applied) this.#applyPatch(this.pendingPatch.authorization, seq, throwTampered)
      this.pendingPatch = undefined
    } else if (statement.kind === 'verdict') {
      const { covers } = statement.predicate
      if (this.digests[covers.length - 1] !== covers.head) throwTampered('is a verdict on another log')
      this.lastVerdict = statement.predicate
    }
    this.digests.push(digest)
  }

  #applyPatch(authorization: Predicate<'authorization'>, seq: number, throwTampered: (reason: string) => never): void {
    this.violation ??= this.scope.findPatchViolation(authorization, this.patchCount)
    for (const change of authorization.changes) {
      const previousChange = this.changes.get(change.path)
      if (previousChange && previousChange.after !== change.before)
        throwTampered(`changes ${change.path} from a state that no receipt left it in`)
      this.changes.set(change.path, { ...change, before: (previousChange ?? change).before })
    }
    this.patchCount++
    this.#lastPatchSeq = seq
  }

  /** The changes whose final digest differs from the initial one, sorted by path. */
  get netChanges(): SignedChange[] {
    return [...this.changes.values()]
      .filter(({ before, after }) => before !== after)
      .sort((a, b) => (a.path < b.path ? -1 : 1))
  }
}

function parseRecord(line: string, name: string) {
  const envelope = parseEnvelope(line)
  if (!envelope) throw new TamperedError(`${name} is not a well-formed envelope`)
  const statement = parseStatement(envelope.payload)
  if (typeof statement === 'string') throw new TamperedError(`${name} ${statement}`)
  return { envelope, statement }
}

export function describeChange({ before, after }: SignedChange): 'added' | 'deleted' | 'changed' {
  if (before === null) return 'added'
  return after === null ? 'deleted' : 'changed'
}
