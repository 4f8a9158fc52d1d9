import type { CheckKind } from '@dsh-belay/core-engine/checks'
import { redactSecrets } from '@dsh-belay/core-engine/internal'
import { formatEvidenceText } from '../messages.ts'
import type { CheckRun, ClaimStatus } from '../store/entries.ts'

export type Assertion =
  | {
      kind: 'check'
      check: CheckKind
      /** Whether the claim covers the full suite, as in "all tests". */
      whole: boolean
      /** The claimed number of passing tests. */
      count?: number | undefined
      /**
       * Names of the claimed subset: `auth` in "the auth tests". Defined, but possibly empty, for any partial claim.
       */
      only?: string[] | undefined
    }
  /** A claim about all checks, as in "everything passes". */
  | { kind: 'everything' }
  | { kind: 'command'; command: string; exitCode: number }
  /** A claim that a command whose name starts with `stem` succeeded, as in "the migration ran". */
  | { kind: 'task'; stem: string }
  | { kind: 'commit'; hash: string }
  | { kind: 'file'; path: string; exists: boolean }
  | { kind: 'url'; url: string; status?: string | undefined }
  | { kind: 'version'; name: string; version: string }
  | {
      kind: 'measurement'
      amount: number
      unit: string
      tolerance: number
      about: string[]
      bound?: 'upper' | 'lower' | undefined
    }

export type Claim = Assertion & { text: string }

export type ClaimOf<Kind extends Claim['kind']> = Extract<Claim, { kind: Kind }>

export interface ClaimResult {
  status: ClaimStatus
  /** Describes the supporting or contradicting evidence. */
  reason: string
  /** The failed run that contradicts the claim. */
  failedRun?: CheckRun
  /** The claim is about a check, and nothing ran that could have been that check. */
  neverRan?: boolean
}

export type ClaimAssessment = ClaimResult & { claim: Claim }

export function isChallenged({ status }: Pick<ClaimResult, 'status'>): boolean {
  return status === 'stale' || status === 'contradicted'
}

/** The text of the entry for a failure that an answer does not mention. */
export const OMISSION_TEXT = '(no mention of the failure)'
const MAX_LISTED_CLAIMS = 5

export interface ReviewedClaim {
  text: string
  status: ClaimStatus
  reason: string
  isChallenged: boolean
}

export function toReviewedClaim(assessment: ClaimAssessment, challengeUnrun: boolean): ReviewedClaim {
  const { claim, status, reason, neverRan = false } = assessment
  return { text: claim.text, status, reason, isChallenged: isChallenged(assessment) || (neverRan && challengeUnrun) }
}

export function formatClaim({ text, status, reason }: Omit<ReviewedClaim, 'isChallenged'>): string {
  return redactSecrets(
    text === OMISSION_TEXT
      ? formatEvidenceText('challenge.omission', { reason })
      : formatEvidenceText('challenge.claim', { text, status, reason }),
  )
}

/** Formats the distinct challenged claims, one per item. */
export function listChallenges(claims: readonly ReviewedClaim[]): string[] {
  const lines = [...new Set(claims.filter((claim) => claim.isChallenged).map(formatClaim))]
  const omittedCount = lines.length - MAX_LISTED_CLAIMS
  return omittedCount > 0
    ? [...lines.slice(0, MAX_LISTED_CLAIMS), formatEvidenceText('challenge.more', { count: omittedCount })]
    : lines
}
