import type { Effect, Outcome, ToolCallContext } from '@dsh-belay/core-engine/api'
import { isReadOnly } from '@dsh-belay/core-engine/internal'
import { type CausalGateStore, getRootSessionId } from '../store.ts'

type BudgetEntryKind = 'recoverable' | 'irreversible' | 'repair'

export interface BudgetEntry {
  subsystem: string
  kind: BudgetEntryKind
  what: string
}

export interface BudgetBalance {
  /** The subsystem with the least remaining budget, or `undefined` if none has been charged. */
  mostUsedSubsystem: string | undefined
  remaining: number
}

/** Stage S: an append-only log of each session's changes, with a per-subsystem limit on irreversible ones. */
export class IrreversibleActionBudget {
  readonly budget: number
  readonly #store: CausalGateStore

  constructor(store: CausalGateStore, budget: number) {
    this.#store = store
    this.budget = budget
  }

  /**
   * Charges `call` once per affected subsystem. `destructiveEffects` are the effects that the policy would send to
   * review.
   */
  chargeCall(call: ToolCallContext, outcome: Outcome, destructiveEffects: ReadonlySet<Effect>): void {
    const entries = new Map<string, BudgetEntry>()
    for (const effect of call.effects) {
      if (isReadOnly(effect) || (effect.kind === 'opaque' && outcome.changes.length === 0)) continue
      const subsystem = getSubsystem(effect)
      const kind = destructiveEffects.has(effect) ? 'irreversible' : 'recoverable'
      if (entries.get(subsystem)?.kind !== 'irreversible')
        entries.set(subsystem, { subsystem, kind, what: effect.kind })
    }
    for (const entry of entries.values()) this.appendEntry(getRootSessionId(call.session), entry, call.id)
  }

  appendEntry(session: string, { kind, subsystem, what }: BudgetEntry, call: string | null = null): void {
    this.#store.database.run(
      'INSERT INTO reserve VALUES (?, ?, ?, ?, ?, ?)',
      session,
      kind,
      subsystem,
      what,
      call,
      Date.now(),
    )
  }

  /**
   * Counts the irreversible actions from `sinceMs` on that were not undone, so declaring a scope or undoing a call
   * restores budget.
   */
  getBalance(session: string, sinceMs: number): BudgetBalance {
    const chargedActions = this.#listIrreversibleActions(session).filter((row) => row.at >= sinceMs && !row.undone)
    const [mostUsedSubsystem, rows = []] =
      [...Map.groupBy(chargedActions, (row) => row.subsystem)].sort(([, a], [, b]) => b.length - a.length)[0] ?? []
    return { mostUsedSubsystem, remaining: Math.max(0, this.budget - rows.length) }
  }

  /** Groups entries by subsystem, kind and action, so the size of the result does not grow with the session. */
  aggregateEntries(session: string): (BudgetEntry & { count: number })[] {
    const entries =
      this.#store.existingDatabase?.all<BudgetEntry & { count: number }>(
        'SELECT subsystem, kind, what, count(*) AS count FROM reserve WHERE session = ? GROUP BY 1, 2, 3',
        session,
      ) ?? []
    const undone = Map.groupBy(
      this.#listIrreversibleActions(session).filter((row) => row.undone),
      (row) => row.subsystem,
    )
    return [
      ...entries,
      ...[...undone].map(([subsystem, rows]) => ({
        subsystem,
        kind: 'repair' as const,
        what: 'undo',
        count: rows.length,
      })),
    ]
  }

  #listIrreversibleActions(session: string) {
    const rows = this.#store.existingDatabase?.all<{ subsystem: string; call: string; at: number }>(
      "SELECT subsystem, call, at FROM reserve WHERE session = ? AND kind = 'irreversible'",
      session,
    )
    const { ledger: auditLog } = this.#store.storage
    return (rows ?? []).map((row) => ({ ...row, undone: auditLog.list({ call: row.call }, 1)[0]?.type === 'undo' }))
  }
}

function getSubsystem(effect: Effect): string {
  if (effect.kind === 'destroy') return effect.resource
  if (effect.kind === 'send') return 'network'
  if (effect.kind === 'memory') return 'memory'
  if (effect.kind === 'service' || effect.kind === 'signal') return 'system'
  return effect.kind.startsWith('git-') ? 'git' : 'files'
}
