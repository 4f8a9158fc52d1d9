import type { Context } from '@deepseek-ai/cordis'
import type { SessionId, TurnEndReason } from '@deepseek-ai/dsh-session'
import { getRootSession, type Session } from '../../model/session.ts'
import type { Engine } from '../../pipeline/engine.ts'
import { CORE_PLUGIN_NAME, type DshHost } from './dsh-host.ts'
import { getResumeCommand, isHeadlessRun } from './headless.ts'
import type { RunReporter } from './run-reporter.ts'

/** How long a stopped turn gets to reach its next step, where DSH shows the reason, before it is cancelled. */
const CANCEL_DELAY_MS = 2000
/** The turn's snapshot should run while the model responds, and not while the host prepares the request. */
const SNAPSHOT_DELAY_MS = 300

interface TurnHookDependencies {
  engine: Engine
  host: DshHost
  reporter: RunReporter
}

/** Connects the engine to the start, the steps and the end of the host's turns, and enforces a stop. */
export function registerTurnHooks(ctx: Context, { engine, host, reporter }: TurnHookDependencies): void {
  const pendingStops = new Map<Session, { message: string; cancelTimer: NodeJS.Timeout }>()
  /** A finished job, sub-agent or goal starts another turn, which must not continue a stopped headless run. */
  const stoppedRuns = new WeakSet<Session>()
  const getAgent = (session: Session) => ctx.get('agents')?.get(session.id as SessionId)
  ctx.effect(() => () => {
    for (const { cancelTimer } of pendingStops.values()) clearTimeout(cancelTimer)
  })

  engine.turns.onStop((session, message) => {
    if (!session.subagent && isHeadlessRun(ctx)) stoppedRuns.add(session)
    const cancelTurn = () => getAgent(session)?.cancel({ kind: 'hook', reason: message }, { keepInbox: true })
    if (!pendingStops.has(session))
      pendingStops.set(session, { message, cancelTimer: setTimeout(cancelTurn, CANCEL_DELAY_MS) })
  })

  ctx.on('session/event', (hostSession, event) => {
    if (event.type !== 'turn/start' && event.type !== 'turn/end') return
    const session = host.getSession({ session: hostSession })
    if (event.type === 'turn/start') {
      if (stoppedRuns.has(getRootSession(session))) return
      void engine.startTurn(session, event.seq, SNAPSHOT_DELAY_MS)
      return engine.turns.startTurn(session, { resumeCommand: getResumeCommand(ctx, session) })
    }
    const stop = pendingStops.get(session)
    clearTimeout(stop?.cancelTimer)
    pendingStops.delete(session)
    // A headless run's report gives the reason instead.
    if (stop && !isHeadlessRun(ctx))
      host.appendNotice(session, CORE_PLUGIN_NAME, `${stop.message} Belay stopped the turn.`)
    const { reason } = event.data
    const startedAt = engine.closeTurn(session, { completed: reason.kind === 'completed', error: getTurnError(reason) })
    if (startedAt !== undefined && !session.subagent) reporter.reportTurn(session, startedAt)
  })

  ctx.on(
    'agent/pre-step',
    async ({ agent, step }, next) => {
      const session = host.getSession(agent)
      const stopMessage = engine.turns.startStep(session)
      // DSH shows an error's message to the user, but no reason for a rejected step or a cancellation.
      if (stopMessage) throw new Error(stopMessage)
      if (stoppedRuns.has(getRootSession(session))) return { kind: 'reject' }
      const decision = await next()
      if (decision.kind !== 'enter' || (step === 1 && decision.messages.length === 0)) return decision
      const texts = [...(step === 1 ? engine.takeTurnNotices(session) : []), ...engine.takeRewindNotices(session)]
      const notices = texts.map((text) => host.message(session, CORE_PLUGIN_NAME, text))
      return notices.length > 0 ? { ...decision, messages: [...decision.messages, ...notices] } : decision
    },
    { prepend: true },
  )
}

function getTurnError(reason: TurnEndReason): string | undefined {
  if (reason.kind === 'error') return reason.error.message
  if (reason.kind === 'max-tokens') return "The answer reached the model's output limit."
  return reason.kind === 'blocked' ? 'A plugin blocked the next step.' : undefined
}
