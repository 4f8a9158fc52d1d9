import { getOrCreate } from '../util/maps.ts'

/** The directories that a session's paths are classified against. */
export interface SessionDirectories {
  /** The session's current directory. It changes when the session enters a worktree. */
  workspace: string
  /** The directory in which the session started, if it has moved since. */
  project?: string | undefined
  /** Further directories that the user opened to the session, as with `--add-dir`. They count as workspace. */
  additional?: readonly string[]
  home: string
  dshHome: string
  /** Belay's data directory, `$DSH_HOME/belay`. */
  store: string
  temps: readonly string[]
}

/** One conversation with an agent. The object's identity is stable for the session's lifetime. */
export interface Session {
  id: string
  /** The session that delegated to this one. Absent for a top-level session. */
  parent?: Session
  /** Whether a model wrote the session's prompts, in which case they carry no authority. */
  subagent: boolean
  startedAt: number
  /** Replaced by a new object when the host moves the session. */
  places: SessionDirectories
  /** Backs `defineSessionState`. Absent for a session that is not stored, as in `belay check`. */
  store?: SessionStateStore
  /** Set if the session's calls are evaluated against one state of the rules and instructions, and never run. */
  isDryRun?: boolean
}

export interface SessionStateStore {
  load(sessionId: string, name: string): object | undefined
  save(sessionId: string, name: string, state: object): void
}

/** Returns the top-level ancestor of `session`, which is the user's own session. */
export function getRootSession(session: Session): Session {
  return session.parent ? getRootSession(session.parent) : session
}

/** Returns a getter for per-session state, which `create` initializes and which is released with the session. */
export function perSession<State>(create: (session: Session) => State): (session: Session) => State {
  const states = new WeakMap<Session, State>()
  return (session) => getOrCreate(states, session, create)
}

/** State that depends on `session.places`. It is created again after the session has moved. */
export function perWorkspace<State>(create: (session: Session) => State): (session: Session) => State {
  const getStates = perSession(() => new Map<string, State>())
  return (session) => getOrCreate(getStates(session), session.places.workspace, () => create(session))
}

/** Wraps `load`, which reads rules or instructions. A dry run calls it once; any other session calls it each time. */
export function cacheDuringDryRun<State>(load: (session: Session) => State): (session: Session) => State {
  const getCachedState = perSession(load)
  return (session) => (session.isDryRun ? getCachedState(session) : load(session))
}

/** Creates a session with no history and no host, for checking a command without running it. */
export function createStandaloneSession(directories: SessionDirectories): Session {
  return { id: 'check', subagent: false, startedAt: Date.now(), places: directories }
}
