import { randomUUID } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { Session as HostSession, SessionId, UserMessage } from '@deepseek-ai/dsh-session'
import type {} from '@deepseek-ai/dsh-user-approval'
import { localizeNotice } from '../../messages/reasons.ts'
import type { Language } from '../../model/message.ts'
import type { Session } from '../../model/session.ts'
import { escapeControlCharacters, toSingleLine } from '../../util/text.ts'
import type { CredentialOptions, Host } from './belay-service.ts'
import { resolveCredential } from './credentials.ts'
import { disableCodeMode } from './direct-calls.ts'
import { onModelsChange } from './models.ts'
import type { SessionRegistry } from './session-registry.ts'
import { onSettingsChange, readSetting } from './settings.ts'
import { runSandboxed, type SandboxRequest, type SandboxResult } from './shell.ts'
import { classifyWebAccess, type WebAccess } from './web-access.ts'

export const CORE_PLUGIN_NAME = 'belay-core-engine'

const MAX_SUMMARY_LENGTH = 120
/** Since this log format version, `source.kind` includes the plugin's name. Each version rejects the other form. */
const NAMED_SOURCE_FORMAT = 4
/** The event's names in DSH 0.1 and 0.4. */
const CREDENTIAL_EVENTS = ['credentials/updated', 'credentials/reference-updated']

export class DshHost implements Host {
  readonly #ctx: Context
  readonly #sessions: SessionRegistry
  /** Has an entry for each session with an open turn: the notices to append when that turn ends. */
  readonly #deferredNotices = new WeakMap<HostSession, UserMessage[]>()
  #pageLanguage: Language = 'en'

  constructor(ctx: Context, sessions: SessionRegistry) {
    this.#ctx = ctx
    this.#sessions = sessions
    ctx.on('session/event', (hostSession, { type }) => {
      if (type === 'turn/start') this.#deferredNotices.set(hostSession, [])
      // The host rejects an append from within an event listener.
      else if (type === 'turn/end') queueMicrotask(() => this.#appendDeferredNotices(hostSession))
    })
  }

  get hasWebUi(): boolean {
    return this.#ctx.get('webServer') !== undefined
  }

  getLanguage(): Language {
    const preference = readSetting(this.#ctx, 'locale', ['preference'])
    if (typeof preference !== 'string') return this.#pageLanguage
    return /^zh\b/i.test(preference) ? 'zh' : 'en'
  }

  setPageLanguage(language: Language): void {
    this.#pageLanguage = language
  }

  getSession(agent: Pick<Agent, 'session'>): Session {
    return this.#sessions.getSession(agent.session)
  }

  message(session: Session, plugin: string, text: string): UserMessage {
    const format = this.#sessions.getHostSession(session)?.header.version ?? 0
    const origin = format >= NAMED_SOURCE_FORMAT ? { kind: `plugin:${plugin}` } : { kind: 'plugin', plugin }
    // The page shows `summary` as the notice's row. The model receives only `content`.
    const summary = toSingleLine(localizeNotice(text)[this.getLanguage()].replace(/`|^- /gm, ''), MAX_SUMMARY_LENGTH)
    const source = { ...origin, form: 'notice', summary }
    return { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source } as UserMessage
  }

  notify(session: Session, plugin: string, text: string): void {
    this.#ctx
      .get('agents')
      ?.get(session.id as SessionId)
      ?.inject(this.message(session, plugin, text))
    this.printNotice(text)
  }

  /** The page of DSH 0.4 collapses every notice that belongs to a turn, and shows those that follow `turn/end`. */
  appendNotice(session: Session, plugin: string, text: string): void {
    const hostSession = this.#sessions.getHostSession(session)
    const message = this.message(session, plugin, text)
    const deferredNotices = hostSession && this.#deferredNotices.get(hostSession)
    if (deferredNotices) deferredNotices.push(message)
    else hostSession?.append('user/message', message, { surfaceOp: 'append' })
    this.printNotice(text)
  }

  #appendDeferredNotices(hostSession: HostSession): void {
    const messages = this.#deferredNotices.get(hostSession) ?? []
    this.#deferredNotices.delete(hostSession)
    try {
      for (const message of messages) hostSession.append('user/message', message, { surfaceOp: 'append' })
    } catch {
      // The session was disposed together with its turn. An exception in a microtask would end the process.
    }
  }

  /** Headless mode prints only the final answer, so notices go to stderr. */
  printNotice(text: string): void {
    if (!this.hasWebUi) process.stderr.write(`${escapeControlCharacters(text)}\n`)
  }

  canRequestApproval(session: Session): boolean {
    const approval = this.#ctx.get('approval')
    const hostSession = this.#sessions.getHostSession(session)
    if (session.subagent || !approval || !hostSession) return false
    return (approval.overrideOf(hostSession) ?? approval.config.policy) !== 'never'
  }

  getWebAccess(request: IncomingMessage): WebAccess {
    return classifyWebAccess(this.#ctx, request)
  }

  resolveCredential(name: string, options?: CredentialOptions): Promise<string | undefined> {
    return resolveCredential(this.#ctx, name, options)
  }

  readSetting(namespace: string, path: readonly string[]): unknown {
    return readSetting(this.#ctx, namespace, path)
  }

  onSettingsChange(listener: () => void): () => void {
    return onSettingsChange(this.#ctx, listener)
  }

  onModelsChange(listener: () => void): () => void {
    return onModelsChange(this.#ctx, listener)
  }

  disableCodeMode(): Promise<() => void> {
    return disableCodeMode(this.#ctx)
  }

  runSandboxed(request: SandboxRequest): Promise<SandboxResult | undefined> {
    return runSandboxed(this.#ctx, request)
  }

  onCredentialChange(listener: (name: string) => void): () => void {
    const events: { on(event: string, listener: (name: string) => void): () => unknown } = this.#ctx
    const disposers = CREDENTIAL_EVENTS.map((event) => events.on(event, listener))
    return () => {
      for (const dispose of disposers) dispose()
    }
  }
}
