import type { Context } from '@deepseek-ai/cordis'
import type { SessionId } from '@deepseek-ai/dsh-session'
import type { Gate, Session } from '@dsh-belay/core-engine/api'
import { escapeControlCharacters, getOrCreate, redactSecrets } from '@dsh-belay/core-engine/internal'
import type { Notifier } from '../alerts/notifier.ts'
import { PROVIDER } from '../config.ts'
import { getSessionActivity } from '../dispatch/activity.ts'

const PLUGIN_NAME = 'belay-quota-nexus'
const LABEL = '[belay:quota]'
const CLEAR_LINE = '\r\u001b[K'

/** Notifies the user through the terminal, the web UI and webhooks, and the model through notices. */
export class HostNotifier implements Notifier {
  readonly #ctx: Context
  readonly #belay: Context['belay']
  /** By session id. A running session gets its notices with its next tool result, or at the end of its turn. */
  readonly #pendingNotices = new Map<string, string[]>()
  #isCountingDown = false
  #isClosed = false

  constructor(ctx: Context) {
    this.#ctx = ctx
    this.#belay = ctx.belay
  }

  /** Creates the gate that delivers pending notices. `flushUsage` raises those of the latest response first. */
  createGate(flushUsage: () => void): Gate {
    return {
      name: PROVIDER,
      after: ({ session }) => {
        const notice = this.#takeNotice(session)
        if (notice) this.#belay.host.notify(session, PLUGIN_NAME, notice)
        return undefined
      },
      turnEnded: (session) => {
        flushUsage()
        this.#appendNotice(session)
      },
    }
  }

  readonly notifyUser = (text: string): void => {
    this.showCountdown(undefined)
    process.stderr.write(`${LABEL} ${escapeControlCharacters(redactSecrets(text))}\n`)
  }

  readonly notifyChanged = (): void => this.#belay.status.changed(PROVIDER)

  readonly showCountdown = (text: string | undefined): void => {
    if (!process.stderr.isTTY || !(text || this.#isCountingDown)) return
    this.#isCountingDown = Boolean(text)
    process.stderr.write(text ? `${CLEAR_LINE}${LABEL} ${text}` : CLEAR_LINE)
  }

  listActiveSessionIds(): string[] {
    const sessions = this.#belay.listSessions()
    return sessions
      .filter((session) => !session.subagent && getSessionActivity(session).lastAccount)
      .map(({ id }) => id)
  }

  notifySession(sessionId: string, text: string): void {
    const agent = this.#isClosed ? undefined : this.#ctx.get('agents')?.get(sessionId as SessionId)
    if (!agent || this.#belay.mode === 'observe') {
      this.notifyUser(text)
      return
    }
    getOrCreate(this.#pendingNotices, sessionId, () => []).push(text)
    if (agent.status === 'idle') this.#appendNotice(this.#belay.host.getSession(agent))
  }

  notifyBudgetLevel(text: string, sessionId: string | undefined): void {
    const session = this.#belay.listSessions().find(({ id }) => id === sessionId)
    this.#belay.sendNotification({ event: 'budget', text, command: 'belay quota budget', ...(session && { session }) })
  }

  postWebhook(url: string, payload: object): void {
    this.#belay.postWebhook(url, payload)
  }

  close(): void {
    this.#isClosed = true
    for (const text of [...this.#pendingNotices.values()].flat()) this.notifyUser(text)
    this.#pendingNotices.clear()
  }

  #appendNotice(session: Session): void {
    const notice = this.#takeNotice(session)
    if (notice) this.#belay.host.appendNotice(session, PLUGIN_NAME, notice)
  }

  #takeNotice({ id }: Session): string | undefined {
    const texts = this.#pendingNotices.get(id)
    this.#pendingNotices.delete(id)
    return texts && `${LABEL} ${texts.join(' ')}`
  }
}
