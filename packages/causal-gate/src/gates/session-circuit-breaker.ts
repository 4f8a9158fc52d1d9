import {
  type Effect,
  type Gate,
  type Message,
  type Outcome,
  type Target,
  type ToolCallContext,
  toReason,
} from '@dsh-belay/core-engine/api'
import {
  formatMessage,
  getChangedTargets,
  getPathZone,
  isReadOnly,
  limitList,
  localizeMessage,
  redactSecrets,
  type Translations,
  toSummary,
  truncateText,
} from '@dsh-belay/core-engine/internal'
import type { Settings } from '../config.ts'
import {
  type CausalGateStore,
  getRootSessionId,
  SESSION_FILTER_SQL,
  type SessionFilter,
  toFilterParameters,
} from '../store.ts'
import { createGateMessage } from './messages.ts'
import { recordRefusalOutcome } from './refusals.ts'

const VIOLATION_POINTS = { 'red line': 2, 'retry in other words': 2, 'failed change': 1 }
const VIOLATION_MESSAGE_KEYS = {
  'red line': 'stop-loss.denial',
  'retry in other words': 'stop-loss.retry',
  'failed change': 'stop-loss.failure',
} as const
const MAX_ORIGINAL_RESULT_CHARS = 2000

type ViolationKind = keyof typeof VIOLATION_POINTS

interface Violation {
  session: string
  workspace: string
  kind: ViolationKind
  what: string
  points: number
  threshold: number
  expires_at: number
}

/** The circuit breaker state of one session, computed from its unexpired violations. */
export interface BreakerStatus {
  session: string
  workspace: string
  points: number
  threshold: number
  open: boolean
  /** `causeMessages` as an English list. */
  causes: string
  causeMessages: readonly Message[]
}

/**
 * Stage D. The breaker is open while the violation points reach the threshold, and closes automatically as violations
 * expire.
 */
export class SessionCircuitBreaker implements Gate {
  readonly name = 'causal-gate (stop-loss)'
  readonly #store: CausalGateStore
  readonly #settings: Settings['stopLoss']

  constructor(store: CausalGateStore, settings: Settings['stopLoss']) {
    this.#store = store
    this.#settings = settings
  }

  judge(call: ToolCallContext) {
    const breaker = call.effects.every(isReadOnly) ? undefined : this.#getStatus(call)
    if (!breaker?.open) return undefined
    const message = createGateMessage('stop-loss.reason', { causes: breaker.causeMessages })
    const alternative = 'Find the cause by reading, and tell the user what went wrong.'
    return [
      { verdict: 'review' as const, rule: 'stop-loss', ...toReason(message), alternative, labels: { stage: 'D' } },
    ]
  }

  after(call: ToolCallContext, outcome: Outcome) {
    const kind = classifyViolation(call, outcome)
    const session = getRootSessionId(call.session)
    if (!kind) {
      const endsFailureStreak = outcome.status === 'succeeded' && outcome.changes.length > 0
      if (endsFailureStreak)
        this.#store.existingDatabase?.run("DELETE FROM strikes WHERE session = ? AND kind = 'failed change'", session)
      return undefined
    }
    const wasOpen = this.#getStatus(call)?.open
    const { database, storage } = this.#store
    const { workspace } = call.session.places
    const { points, minutes } = this.#settings
    database.run('DELETE FROM strikes WHERE expires_at <= ?', Date.now())
    const expiresAt = Math.round(Date.now() + minutes * 60_000)
    database.run(
      'INSERT INTO strikes VALUES (?, ?, ?, ?, ?, ?, ?)',
      session,
      workspace,
      kind,
      redactSecrets(call.summary),
      VIOLATION_POINTS[kind],
      points,
      expiresAt,
    )
    const breaker = this.#getStatus(call)
    if (!breaker?.open) return undefined
    if (!wasOpen) {
      const data = {
        ...toSummary(createGateMessage('stop-loss.opened', { causes: breaker.causeMessages })),
        labels: { stage: 'D' },
      }
      storage.ledger.append({ type: 'stop-loss', session, workspace, call: call.id, rule: 'stop-loss', data })
    }
    return { replace: formatBreakerMessage(breaker, outcome.text) }
  }

  listStatuses(filter: SessionFilter): BreakerStatus[] {
    const violations = this.#store.existingDatabase?.all<Violation>(
      `SELECT * FROM strikes WHERE ${SESSION_FILTER_SQL} AND expires_at > ?3`,
      ...toFilterParameters(filter),
      Date.now(),
    )
    return [...Map.groupBy(violations ?? [], (violation) => violation.session).values()].map(toBreakerStatus)
  }

  /**
   * Deletes the violations that match `filter`, writes an audit entry, and returns the statuses from before the reset.
   */
  resetViolations(filter: SessionFilter, note: string, via: string): BreakerStatus[] {
    const statuses = this.listStatuses(filter)
    const { sessionId: session, workspace } = filter
    const data = { ...toSummary(createResetMessage(statuses)), note, via, labels: { stage: 'D' } }
    this.#store.storage.ledger.append({ type: 'reset', session, workspace, rule: 'stop-loss', data })
    this.#store.existingDatabase?.run(`DELETE FROM strikes WHERE ${SESSION_FILTER_SQL}`, ...toFilterParameters(filter))
    return statuses
  }

  #getStatus(call: ToolCallContext): BreakerStatus | undefined {
    return this.listStatuses({ sessionId: getRootSessionId(call.session) })[0]
  }
}

export function formatResetResult(statuses: readonly BreakerStatus[]): Translations {
  return localizeMessage(createResetMessage(statuses))
}

function createResetMessage(statuses: readonly BreakerStatus[]): Message {
  const sessions = statuses
    .filter((breaker) => breaker.open)
    .map(({ session, causeMessages }) => createGateMessage('stop-loss.session', { session, causes: causeMessages }))
  if (sessions.length > 0) return createGateMessage('stop-loss.reset', { sessions: limitList(sessions) })
  return createGateMessage(statuses.length > 0 ? 'stop-loss.cleared' : 'stop-loss.not-open')
}

/** A failing test or build is the failure of an opaque program, which is never a violation. */
function classifyViolation(call: ToolCallContext, outcome: Outcome): ViolationKind | undefined {
  const isRetry = recordRefusalOutcome(call, outcome)
  if (outcome.status === 'refused') {
    if (outcome.decision.verdict === 'deny' && outcome.decision.labels.stage === 'R') return 'red line'
    return isRetry ? 'retry in other words' : undefined
  }
  const failed = outcome.status === 'crashed' || outcome.status === 'failed'
  const changes = call.effects.filter((effect) => !isReadOnly(effect))
  const hasOnlyExplicitChanges =
    changes.every((effect) => effect.kind !== 'opaque') &&
    changes.some((effect) => changesPersistentFiles(effect, call))
  return failed && hasOnlyExplicitChanges && outcome.changes.length === 0 ? 'failed change' : undefined
}

/**
 * Returns `false` for a request to a server that is still starting, for `mkdir -p`, and for output written to a temp
 * file.
 */
function changesPersistentFiles(effect: Effect, { session }: ToolCallContext): boolean {
  if (effect.kind === 'write' && effect.mode === 'create') return false
  const isPersistent = (target: Target) =>
    target.kind === 'unknown' || getPathZone(target.path, session.places) !== 'temp'
  return effect.kind === 'git-discard' || effect.kind === 'unresolved' || getChangedTargets(effect).some(isPersistent)
}

function toBreakerStatus(violations: Violation[]): BreakerStatus {
  const { session, workspace, threshold } = violations.at(-1) as Violation
  const points = violations.reduce((sum, violation) => sum + violation.points, 0)
  const causeMessages = [...Map.groupBy(violations, (violation) => violation.kind)].map(([kind, group]) =>
    createGateMessage(VIOLATION_MESSAGE_KEYS[kind], { count: group.length }),
  )
  const causes = formatMessage(causeMessages)
  return { session, workspace, points, threshold, open: points >= threshold, causes, causeMessages }
}

function formatBreakerMessage({ causes }: BreakerStatus, originalResult: string): string {
  return [
    `[belay:stop-loss] The stop-loss is open after ${causes}. Changes now need review; reading does not.`,
    '1. Stop: do not try this again in another form.',
    '2. Undo: tell the user of any incomplete change, which `belay undo` reverts.',
    '3. Find the cause by reading.',
    '4. Fix that cause, or say what you need.',
    'The user can reset it with `/belay heal` or `belay heal`.',
    `The original result:\n${truncateText(originalResult, MAX_ORIGINAL_RESULT_CHARS)}`,
  ].join('\n')
}
