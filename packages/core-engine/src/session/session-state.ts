import { perSession, type Session } from '../model/session.ts'

export interface SessionState<State> {
  get(session: Session): Readonly<State>
  /** Calls `mutate` on the state of `session`, stores the state, and returns the result of `mutate`. */
  update<Result>(session: Session, mutate: (state: State) => Result): Result
}

/**
 * Defines per-session state that survives a restart. `State` must be JSON, and secrets in it are stored redacted.
 * `name` and the property names of `State` are a stored format. A property that is not stored gets its initial value.
 */
export function defineSessionState<State extends object>(
  name: string,
  createInitialState: () => State,
): SessionState<State> {
  const getState = perSession((session) => ({ ...createInitialState(), ...session.store?.load(session.id, name) }))
  return {
    get: getState,
    update(session, mutate) {
      const state = getState(session)
      const previousJson = JSON.stringify(state)
      const result = mutate(state)
      if (JSON.stringify(state) !== previousJson) session.store?.save(session.id, name, state)
      return result
    },
  }
}
