import { isDeepStrictEqual } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'
import type { Session as HostSession, SessionId } from '@deepseek-ai/dsh-session'
import type { Session, SessionDirectories } from '../../model/session.ts'
import { resolveSessionDirectories } from '../../paths/session-directories.ts'
import type { Engine } from '../../pipeline/engine.ts'
import { type HostDirectories, readHostDirectories } from './directories.ts'

/** After these events, the directories of a session are read from the host again. */
const DIRECTORY_EVENTS: readonly string[] = ['turn/start', 'workspace-root/change']

/** Maps the host's sessions to Belay's, and closes them when the host does. */
export class SessionRegistry {
  readonly #ctx: Context
  readonly #engine: Engine
  readonly #activeById = new Map<string, Session>()
  readonly #byHostSession = new WeakMap<HostSession, Session>()
  readonly #hostSessions = new WeakMap<Session, HostSession>()
  readonly #directoryCache = new WeakMap<HostSession, { directories: HostDirectories; places: SessionDirectories }>()
  readonly #upToDateSessions = new WeakSet<HostSession>()
  #processSession: Session | undefined

  constructor(ctx: Context, engine: Engine) {
    this.#ctx = ctx
    this.#engine = engine
    const endSession = (session: Session | undefined) => {
      if (session && this.#activeById.delete(session.id)) engine.closeSession(session)
    }
    ctx.on('session/disposed', (hostSession) => endSession(this.#byHostSession.get(hostSession)))
    ctx.on(
      'session/event',
      (hostSession, { type }) => void (DIRECTORY_EVENTS.includes(type) && this.#upToDateSessions.delete(hostSession)),
      { prepend: true },
    )
    ctx.effect(() => () => this.listActive().forEach(endSession))
  }

  listActive(): Session[] {
    return [...this.#activeById.values()]
  }

  /** Calls without an agent, for which `hostSession` is `undefined`, share one process-wide session. */
  getSession(hostSession: HostSession | undefined): Session {
    if (!hostSession) {
      this.#processSession ??= {
        id: 'host',
        subagent: false,
        startedAt: Date.now(),
        places: resolveSessionDirectories(process.cwd()),
      }
      return this.#processSession
    }
    const session = this.#byHostSession.get(hostSession) ?? this.#createSession(hostSession)
    if (!this.#upToDateSessions.has(hostSession)) session.places = this.#resolveDirectories(hostSession)
    this.#upToDateSessions.add(hostSession)
    return session
  }

  /** Like `getSession`, but always reads the directories: the host emits no event when it grants another one. */
  refreshSession(hostSession: HostSession | undefined): Session {
    if (hostSession) this.#upToDateSessions.delete(hostSession)
    return this.getSession(hostSession)
  }

  getHostSession(session: Session): HostSession | undefined {
    return this.#hostSessions.get(session)
  }

  #createSession(hostSession: HostSession): Session {
    const { origin, parentSession, createdAt } = hostSession.header
    const subagent = origin === 'subagent'
    // A session that the user forked also has `parentSession`, but is independent.
    const parent = subagent && parentSession ? this.#findSession(parentSession) : undefined
    const session = this.#engine.openSession({
      id: hostSession.id,
      subagent,
      startedAt: createdAt,
      places: this.#resolveDirectories(hostSession),
      ...(parent && { parent }),
    })
    this.#byHostSession.set(hostSession, session)
    this.#hostSessions.set(session, hostSession)
    this.#activeById.set(session.id, session)
    return session
  }

  /** Returns the same object until the host moves the session, since caches are keyed by it. */
  #resolveDirectories(hostSession: HostSession): SessionDirectories {
    const directories = readHostDirectories(this.#ctx, hostSession)
    const cached = this.#directoryCache.get(hostSession)
    if (cached && isDeepStrictEqual(cached.directories, directories)) return cached.places
    const places = resolveSessionDirectories(directories.current, directories)
    this.#directoryCache.set(hostSession, { directories, places })
    return places
  }

  #findSession(id: SessionId): Session | undefined {
    const hostSession = this.#ctx.get('sessions')?.get(id)
    return hostSession && this.getSession(hostSession)
  }
}
