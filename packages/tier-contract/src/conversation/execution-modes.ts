import { perSession, type Session, type Subcommand } from '@dsh-belay/core-engine/api'
import { createLocalizedError, localizeMessage, type Storage } from '@dsh-belay/core-engine/internal'
import { EXECUTION_MODES, type ExecutionMode } from '../config.ts'
import { createTierMessage } from '../messages.ts'
import { SCHEMA } from '../store.ts'

/** Stores the execution mode of each session, so that it survives a restart. */
export class ExecutionModeStore {
  readonly #storage: Storage
  readonly #defaultMode: ExecutionMode
  readonly #getSessionState = perSession((session) => ({ mode: this.readStoredMode(session.id) }))

  constructor(storage: Storage, defaultMode: ExecutionMode) {
    this.#storage = storage
    this.#defaultMode = defaultMode
  }

  getMode(session: Session): ExecutionMode {
    return this.#getSessionState(session).mode
  }

  setMode(session: Session, mode: ExecutionMode): void {
    this.#storage.open(SCHEMA).run('INSERT OR REPLACE INTO modes VALUES (?, ?)', session.id, mode)
    this.#getSessionState(session).mode = mode
  }

  readStoredMode(sessionId = ''): ExecutionMode {
    try {
      const row = this.#storage
        .open(SCHEMA)
        .get<{ mode: string }>('SELECT mode FROM modes WHERE session = ?', sessionId)
      return EXECUTION_MODES.find((mode) => mode === row?.mode) ?? this.#defaultMode
    } catch {
      // The mode only affects the prompt, so a store error must not fail the turn. `belay doctor` reports the error.
      return this.#defaultMode
    }
  }

  createSubcommand(onChange: () => void): Subcommand {
    return {
      name: 'mode',
      usage: `/belay mode [${EXECUTION_MODES.join('|')}]`,
      run: (input, session) => {
        const modes = EXECUTION_MODES.join(', ')
        if (input === '')
          return localizeMessage(createTierMessage('mode.current', { mode: this.getMode(session), modes }))
        const mode = EXECUTION_MODES.find((candidate) => candidate === input.toLowerCase())
        if (!mode) throw createLocalizedError(createTierMessage('mode.invalid', { mode: input, modes }))
        this.setMode(session, mode)
        onChange()
        return localizeMessage(createTierMessage('mode.changed', { mode }))
      },
    }
  }
}
