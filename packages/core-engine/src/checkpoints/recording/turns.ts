import { describeEffect } from '../../analysis/describe-effect.ts'
import type { Effect } from '../../model/effect.ts'
import type { ToolCallContext } from '../../model/gate.ts'
import { getRootSession, perSession, type Session } from '../../model/session.ts'
import { type CheckpointStore, createHistoryId } from '../store/checkpoint-store.ts'
import { type StoredTurn, saveIrreversibleAction, saveTurn } from '../store/turn-store.ts'

export interface CurrentTurn extends StoredTurn {
  endedAt?: number
}

const getTurnHolder = perSession((): { turn?: CurrentTurn } => ({}))

/** Returns the running or last turn of the user's own session. A sub-agent's calls belong to it. */
export function getCurrentTurn(session: Session): CurrentTurn | undefined {
  return getTurnHolder(getRootSession(session)).turn
}

export function beginTurn(session: Session, hostEvent: number | undefined): void {
  getTurnHolder(session).turn = {
    id: createHistoryId(),
    at: Date.now(),
    session: session.id,
    prompt: '',
    hostEvent: hostEvent ?? null,
  }
}

/** Stores the current turn of `session`, and returns its id. */
export function saveCurrentTurn(store: CheckpointStore, session: Session): string | undefined {
  const turn = getCurrentTurn(session)
  if (turn) saveTurn(store, turn, getRootSession(session))
  return turn?.id
}

function isIrreversible(effect: Effect): boolean {
  if (effect.kind === 'git-history') return effect.operation !== 'rewrite' && effect.operation !== 'expire'
  const isRemoteWrite = effect.on !== undefined && ['write', 'delete', 'move'].includes(effect.kind)
  return isRemoteWrite || ['send', 'destroy', 'service'].includes(effect.kind)
}

export function recordIrreversibleAction(store: CheckpointStore, session: Session, description: string): void {
  saveIrreversibleAction(store, {
    session: getRootSession(session),
    turn: saveCurrentTurn(store, session),
    description,
  })
}

/** Records the effects of `call` that reach beyond this machine's files, for a rewind to list. */
export function recordIrreversibleEffects(
  store: CheckpointStore,
  { effects, session, summary }: ToolCallContext,
): void {
  const descriptions = new Set(effects.filter(isIrreversible).map((effect) => describeEffect(effect, session.places)))
  if (descriptions.size > 0) recordIrreversibleAction(store, session, `${[...descriptions].join('; ')} (${summary})`)
}
