import { localizeMessage, type Storage, type Translations } from '@dsh-belay/core-engine/internal'
import type { Settings } from '../config.ts'
import { formatScope, parseScope } from '../scope/scope.ts'
import { ScopeRegistry } from '../scope/scope-registry.ts'
import { CausalGateStore, type SessionFilter } from '../store.ts'
import { IrreversibleActionBudget } from './irreversible-action-budget.ts'
import { createGateMessage } from './messages.ts'
import { Quarantine } from './quarantine.ts'
import { type BreakerStatus, SessionCircuitBreaker } from './session-circuit-breaker.ts'

/** Holds the stateful stages and the user's operations on them. The plugin and the CLI each create one instance. */
export class CausalGateState {
  readonly settings: Settings
  readonly store: CausalGateStore
  readonly scopes: ScopeRegistry
  readonly actionBudget: IrreversibleActionBudget
  readonly circuitBreaker: SessionCircuitBreaker
  readonly quarantine: Quarantine

  constructor(storage: Storage, settings: Settings) {
    this.settings = settings
    this.store = new CausalGateStore(storage)
    this.scopes = new ScopeRegistry(this.store, settings.scope)
    this.actionBudget = new IrreversibleActionBudget(this.store, settings.reserve)
    this.circuitBreaker = new SessionCircuitBreaker(this.store, settings.stopLoss)
    this.quarantine = new Quarantine(this.store)
  }

  /** Declares the scope parsed from `tokens`, unless `tokens` is empty. Returns a message with the current scope. */
  runScopeCommand(filter: SessionFilter, tokens: readonly string[], via: string): Translations {
    const previous = tokens.length > 0 ? this.scopes.declareScope(filter, parseScope(tokens), via) : undefined
    const current = this.scopes.getDeclaration(filter)
    const scope = formatScope(current.scope)
    return localizeMessage(
      previous
        ? createGateMessage('scope.changed', { scope, previous: formatScope(previous) })
        : createGateMessage('scope.current', { scope, via: current.via }),
    )
  }

  resetCircuitBreaker(filter: SessionFilter, note: string, via: string): BreakerStatus[] {
    const statuses = this.circuitBreaker.resetViolations(filter, note, via)
    for (const { session, open } of statuses) {
      if (open) this.actionBudget.appendEntry(session, { subsystem: 'session', kind: 'repair', what: 'heal' })
    }
    return statuses
  }
}
