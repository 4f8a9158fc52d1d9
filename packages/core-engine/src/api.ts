/** The `./api` entry point: the contract for writing a gate. It loads without DSH. */

export type { Belay, BelayTool, Host, Subcommand } from './hosts/dsh/belay-service.ts'
export { defineMessages, type MessageFactory, toReason } from './messages/catalog.ts'
export type { Action, Effect, EffectOf, Invocation, Target } from './model/effect.ts'
export {
  type ChatMessage,
  type Decision,
  type Finding,
  type Gate,
  type Outcome,
  perCall,
  type RemoteHost,
  type ResultAmendment,
  type ToolCallContext,
  type ToolDescriber,
  type Turn,
  type TurnAmendment,
  type Verdict,
} from './model/gate.ts'
export type { AffectedItem, FileChange, Impact } from './model/impact.ts'
export type { Message } from './model/message.ts'
export type { Notification } from './model/notification.ts'
export type { AttentionItem, ReportPart, ReportScope, ReportSource } from './model/report.ts'
export type { SessionDirectories } from './model/session.ts'
export { perSession, type Session } from './model/session.ts'
export type { StatusSection } from './model/status.ts'
export type { ToolKind } from './model/tool.ts'
export { defineSessionState } from './session/session-state.ts'
export type { Schema } from './storage/database.ts'
