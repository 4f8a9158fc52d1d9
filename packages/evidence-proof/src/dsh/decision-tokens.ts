import { sha256 } from '@dsh-belay/core-engine/internal'

/** The fields of the host's execution object that a decision is bound to. */
export interface Execution {
  readonly callId: string
  readonly name: string
  readonly arguments: unknown
  readonly agent?: { readonly id: string } | undefined
}

/** A token is valid once at the final guard, then once at the start of the tool. */
export type TokenStage = 'guard' | 'start'

const NEXT_STAGE = { guard: 'start', start: undefined } as const

const hashExecution = (exec: Execution) =>
  sha256(JSON.stringify([exec.agent?.id, exec.callId, exec.name, exec.arguments]))

/** Single-use decision tokens, keyed by the identity of the execution object, so they cannot be copied or guessed. */
export class DecisionTokenStore {
  readonly #tokens = new WeakMap<Execution, { binding: string; validFor: TokenStage | undefined }>()

  issueToken(exec: Execution): void {
    if (!this.#tokens.has(exec)) this.#tokens.set(exec, { binding: hashExecution(exec), validFor: 'guard' })
  }

  /**
   * Consumes the token of `exec` for `stage`, even if it is invalid. Returns the reason for rejection, or `undefined`.
   */
  consumeToken(exec: Execution, stage: TokenStage): string | undefined {
    const token = this.#tokens.get(exec)
    if (!token) return 'has no decision token'
    const { validFor } = token
    token.validFor = undefined
    if (validFor !== stage)
      return validFor === 'guard' ? 'did not pass the final guard' : 'has a decision token that was already used'
    if (token.binding !== hashExecution(exec)) return 'is not the call that its decision token was issued for'
    token.validFor = NEXT_STAGE[stage]
    return undefined
  }
}
