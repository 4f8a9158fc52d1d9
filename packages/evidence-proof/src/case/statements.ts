import { z } from '@dsh-belay/core-engine/config'

/**
 * Version 1 of the signed statements. Property names are part of the format; a new version needs a new predicate type.
 */

export const ROLES = ['manager', 'recorder', 'verifier', 'acceptor'] as const
export type Role = (typeof ROLES)[number]

const digest = z.string().regex(/^[0-9a-f]{64}$/)
const count = z.int().nonnegative()
const time = z.int().min(0).max(8.64e15)
const strings = z.array(z.string())
const publicKey = z.string().regex(/^MCowBQYDK2VwAyEA[A-Za-z0-9+/]{43}=$/, 'not an Ed25519 key')
const chainFields = { seq: count, prev: digest, at: time }
const logHead = z.strictObject({ length: count, head: digest })

/** A `null` digest means that the file does not exist. A rename is a deletion and an addition. */
const change = z.strictObject({
  path: z.string(),
  before: digest.nullable(),
  after: digest.nullable(),
  executable: z.boolean(),
})

const PREDICATES = {
  'work-order': z.strictObject({
    id: z.uuid(),
    at: time,
    goal: z.string(),
    base: z.string().regex(/^(?:[0-9a-f]{40}|[0-9a-f]{64})$/),
    writable: strings,
    frozen: strings,
    /** The globs of `frozen` in which new test files may be added. Absent in work orders of 0.1.0. */
    newTests: strings.optional(),
    limits: z.strictObject({ patches: count, patchBytes: count, patchPaths: count }),
    deadline: time,
    tests: z.strictObject({ command: strings.min(1), timeoutSeconds: count, minPassed: count.min(1), mounts: strings }),
    keys: z
      .record(z.enum(ROLES), publicKey)
      .refine((keys) => new Set(Object.values(keys)).size === ROLES.length, 'each role needs a key of its own'),
  }),
  observation: z.strictObject({
    ...chainFields,
    session: z.string(),
    call: z.string(),
    tool: z.string(),
    arguments: digest,
    status: z.string(),
    result: digest,
    changed: strings,
  }),
  authorization: z.strictObject({
    ...chainFields,
    session: z.string(),
    arguments: digest,
    bytes: count,
    changes: z.array(change).min(1),
  }),
  receipt: z.strictObject({ ...chainFields, authorization: digest, applied: z.boolean() }),
  verdict: z.strictObject({
    ...chainFields,
    covers: logHead,
    verdict: z.enum(['VERIFIED', 'REFUTED', 'UNKNOWN']),
    reason: z.string(),
    tests: z
      .strictObject({ exitCode: z.int(), passed: count, failed: count, skipped: count, output: digest })
      .optional(),
  }),
  manifest: z.strictObject({ covers: logHead }),
  acceptance: z.strictObject({
    at: time,
    covers: logHead,
    decision: z.enum(['accepted', 'rejected']),
    note: z.string(),
  }),
}

export type StatementKind = keyof typeof PREDICATES
export type Predicate<Kind extends StatementKind> = z.infer<(typeof PREDICATES)[Kind]>
export type WorkOrder = Predicate<'work-order'>
export type SignedChange = z.infer<typeof change>
export type LogHead = z.infer<typeof logHead>
export type Verdict = Predicate<'verdict'>['verdict']
export type Statement<Kind extends StatementKind = StatementKind> = {
  [Member in Kind]: { kind: Member; subject: Subject[]; predicate: Predicate<Member> }
}[Kind]

export const SIGNERS: Record<StatementKind, Role> = {
  'work-order': 'manager',
  observation: 'recorder',
  authorization: 'recorder',
  receipt: 'recorder',
  verdict: 'verifier',
  manifest: 'recorder',
  acceptance: 'acceptor',
}

const STATEMENT_TYPE = 'https://in-toto.io/Statement/v1'
const subject = z.strictObject({ name: z.string(), digest: z.record(z.string(), z.string()) })
export type Subject = z.infer<typeof subject>
const statementSchema = z.strictObject({
  _type: z.literal(STATEMENT_TYPE),
  subject: z.array(subject).min(1),
  predicateType: z.string(),
  predicate: z.unknown(),
})

const getPredicateType = (kind: string) => `urn:dsh-belay:proof:${kind}:v1`
const KIND_BY_PREDICATE_TYPE = new Map(
  Object.keys(PREDICATES).map((kind) => [getPredicateType(kind), kind as StatementKind]),
)

export function createSubject(name: string, sha256: string): Subject {
  return { name, digest: { sha256 } }
}

export function toStatement<Kind extends StatementKind>(
  kind: Kind,
  subjects: Subject[],
  predicate: Predicate<Kind>,
): object {
  return { _type: STATEMENT_TYPE, subject: subjects, predicateType: getPredicateType(kind), predicate }
}

/** Returns the statement in `payload`, or an error message if it is invalid or has an unknown predicate type. */
export function parseStatement(payload: Buffer): Statement | string {
  try {
    const { subject, predicateType, predicate } = statementSchema.parse(JSON.parse(payload.toString()))
    const kind = KIND_BY_PREDICATE_TYPE.get(predicateType)
    if (!kind) return `has the unknown type ${predicateType}, which may need a newer @dsh-belay/cli`
    return { kind, subject, predicate: PREDICATES[kind].parse(predicate) } as Statement
  } catch (error) {
    const issue = error instanceof z.ZodError ? error.issues[0] : undefined
    return `is not a valid statement${issue ? ` (${z.toDotPath(issue.path)}: ${issue.message})` : ''}`
  }
}
