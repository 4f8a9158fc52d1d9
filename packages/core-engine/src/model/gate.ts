import { getOrCreate } from '../util/maps.ts'
import type { Action, Effect, Invocation } from './effect.ts'
import type { FileChange, Impact } from './impact.ts'
import type { Message, MessageText } from './message.ts'
import type { Session } from './session.ts'
import type { CallDescription } from './tool.ts'

export type Verdict = 'allow' | 'review' | 'deny'

/** A machine other than this one, on which DSH runs a call. */
export interface RemoteHost {
  id: string
  /** The directory on that machine against which relative paths resolve, if the host states it. */
  cwd?: string | undefined
}

/** A tool call with its analyzed effects and impact. */
export interface ToolCallContext extends CallDescription {
  /** Belay's short call id, which the user passes to `belay allow` and `belay undo`. Unchanged on a recheck. */
  id: string
  /** The same object in every evaluation of this call. `perCall` keys state by it. */
  token: object
  /** The host's name for the tool. Test `kind` instead, which is the same on every host. */
  tool: string
  /** The arguments as the model sent them, not validated. */
  args: unknown
  session: Session
  /** Set if the call runs on another machine. Every effect then has `on`, and no path is a local one. */
  remote?: RemoteHost | undefined
  effects: readonly Effect[]
  invocations: readonly Invocation[]
  impact: Impact
  /** If true, the impact is the worst case and gates must not read the file system. */
  assumeUnsaved: boolean
  /** Whether this is the re-evaluation immediately before the call runs. */
  recheck: boolean
  signal?: AbortSignal | undefined
}

/** Returns a getter for state that a gate passes between its hooks for one call, and that is released with the call. */
export function perCall<State>(create: () => State): (call: ToolCallContext) => State {
  const states = new WeakMap<object, State>()
  return (call) => getOrCreate(states, call.token, create)
}

/** Converts a tool's unvalidated arguments into the actions that the call would perform. */
export type ToolDescriber = (args: Readonly<Record<string, unknown>>, session: Session) => readonly Action[]

export interface Finding {
  verdict: Verdict
  /** A stable kebab-case id. A refusal starts with `[belay:<rule>]`. */
  rule: string
  /** One sentence: what would be lost, or why the call is blocked. The model reads it, so it is English. */
  reason: string
  /** `reason` as an entry of the message catalog, which the user sees in their language. `toReason` returns both. */
  message?: Message | undefined
  /** A safe way to achieve the same goal. */
  alternative?: string
  /** How the user can override a `deny`, if that is possible. */
  overrideHint?: string
  /** The effect that caused the finding. Required for a user's `allow` rule to override a review. */
  effect?: Effect
  /**
   * The keys that an approval is bound to: one per affected item, including its content.
   * An earlier approval applies if it included every key. Defaults to the call's effects and impact.
   */
  covers?: readonly string[]
  /** If true, only the user's approval of this call allows it; rules and session approvals do not. */
  explicit?: boolean
  /** Whether a checkpoint would cover the whole loss, so that `unattended: checkpoint` may allow the call. */
  undoable?: boolean
  /** Shown in full in the approval prompt, and stored in the audit log. The prompt prefers `lines`, which it translates. */
  detail?: { format: 'plain' | 'diff'; text: string; lines?: readonly MessageText[] }
  /** Shown by `belay check` and stored in the audit log for any verdict: `{ stage: 'R' }`, `{ tier: 'B' }`. */
  labels?: Readonly<Record<string, string>>
}

export interface Decision {
  verdict: Verdict
  /** Sorted strictest first. Excludes reviews that an approval or a rule has overridden. */
  findings: readonly Finding[]
  /** The merged labels of the findings. On a conflict, the stricter finding takes precedence. */
  labels: Readonly<Record<string, string>>
}

export interface Outcome {
  /**
   * `refused` never ran; `crashed` is a tool error; `failed` is a non-zero exit or a timeout; `started` continues as a
   * job; `unknown` is a command whose result states no exit status.
   */
  status: 'succeeded' | 'failed' | 'crashed' | 'refused' | 'started' | 'unknown'
  decision: Decision
  /** Whether the user approved a review of the call. */
  approved: boolean
  /** The result text that the model will receive. */
  text: string
  exitCode?: number
  errorCode?: string
  /** The job that the call started or queried. For a finished job, `status` and `exitCode` are the job's. */
  jobId?: string
  /** The tool's structured result, in the host's format. */
  value?: unknown
  /** The files that actually changed, including those that an opaque program changed. */
  changes: readonly FileChange[]
  /** The id with which `belay undo` reverts `changes`, if it can. For a job, that of the call that started it. */
  undoId?: string | undefined
}

export interface ResultAmendment {
  /** Added to the end of this call's result. */
  append?: string
  /** Replaces this call's result text. */
  replace?: string
  /** Shown to the model and the user as a separate message. */
  notice?: string
}

/** A message from the user or the agent. A sub-agent's prompt never counts as a user message. */
export interface ChatMessage {
  from: 'person' | 'agent'
  text: string
}

export interface Turn {
  /** Counts the session's turns. It is unchanged when the agent is sent back. */
  number: number
  signal?: AbortSignal | undefined
}

export interface TurnAmendment {
  /** Continues the turn with this message to the agent. The gate must limit how often it returns one. */
  sendBack?: string | undefined
  /** Shown to the user and added to the conversation, without a further model request. */
  notice?: string | undefined
  /** The plugin to which the messages are attributed. */
  plugin?: string
}

type Awaitable<Value> = Value | Promise<Value>

/** Gates are independent of each other. If `judge` throws, a modifying call goes to review and a read is allowed. */
export interface Gate {
  name: string
  /** May be called again immediately before the call runs, so it must have no side effects. Record state in `after`. */
  judge?(call: ToolCallContext): Awaitable<readonly Finding[] | undefined>
  /**
   * Called once, after the call is allowed and its checkpoint is stored. If it throws, a modifying call goes to review.
   */
  before?(call: ToolCallContext, decision: Decision): Awaitable<void>
  /** Called once for every call that `judge` received, including refused ones. */
  after?(call: ToolCallContext, outcome: Outcome): Awaitable<ResultAmendment | undefined>
  /** Returns labels to add to `finding`, which any gate or user rule may have produced. It must not throw. */
  getLabels?(finding: Finding): Readonly<Record<string, string>> | undefined
  heard?(session: Session, message: ChatMessage): void
  /** Called each time the agent stops, before the turn ends. */
  turnStopping?(session: Session, turn: Turn): Awaitable<TurnAmendment | undefined>
  /** Called once per turn, after its last answer. `completed` is false if the turn was cancelled or failed. */
  turnEnded?(session: Session, result: { completed: boolean }): void
  ended?(session: Session): void
}
