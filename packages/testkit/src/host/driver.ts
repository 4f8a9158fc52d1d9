// The plugin that runs inside the host and serves the test process over Node's message channel.
// Host packages resolve from here to the workspace's DSH, whichever host runs, so static imports of them are type-only.
import { randomUUID } from 'node:crypto'
import { runInThisContext } from 'node:vm'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/cordis-plugin-loader'
import type { Agent, AgentHandle } from '@deepseek-ai/dsh-agent'
import type {} from '@deepseek-ai/dsh-agent-default-model'
import type {} from '@deepseek-ai/dsh-commands'
import type { UserMessage } from '@deepseek-ai/dsh-llm'
import type { SessionId, TurnEndReason } from '@deepseek-ai/dsh-session'
import type {} from '@deepseek-ai/dsh-user-approval'
import { createBirpc } from 'birpc'
import { getRootContext, registerQuestionProvider, selectModel, waitUntilIdle } from './driver-compat.ts'
import type { Question } from './scripted-user.ts'

export const name = 'testkit-driver'
export const inject = ['agentDefaultModel', 'agents', 'commands', 'loader', 'sessions', 'userQuestions']

export type DriverCalls = ReturnType<typeof createDriverCalls>

export interface TestCalls {
  /** `inactiveRows` has the ids of the enabled rows that did not load. */
  ready(inactiveRows: string[]): void
  choose(question: Question): Promise<string | undefined>
}

export interface SessionOptions {
  /** Default: the host's workspace. */
  cwd?: string
  /** The id of a stored session to continue. */
  resume?: string
  /** Default: the host's default model. */
  route?: { provider: string; model: string }
}

const FIBER_ACTIVE = 2
const ALLOW = 'Allow once'
const REJECT = 'Reject'

function registerAnswerProviders(ctx: Context, choose: TestCalls['choose']): void {
  ctx.on('approval/request', async ({ agent, reason = '' }) => {
    const options = [ALLOW, REJECT]
    const label = await choose({ kind: 'approval', text: reason, detail: undefined, options, sessionId: agent.id })
    return label === ALLOW ? 'allowed-once' : 'rejected'
  })
  registerQuestionProvider(ctx, {
    async ask({ agent, questions }) {
      const answers = []
      for (const { id, question, detail, options = [] } of questions) {
        const labels = options.map(({ label }) => label)
        const label = await choose({ kind: 'question', text: question, detail, options: labels, sessionId: agent?.id })
        if (label === undefined) throw new Error('the test provided no answer')
        answers.push(labels.includes(label) ? { id, selected: [label] } : { id, selected: [], custom: label })
      }
      return { answers }
    },
  })
}

async function openSession(ctx: Context, { cwd = process.cwd(), resume, route }: SessionOptions): Promise<AgentHandle> {
  const current = route ?? ctx.agentDefaultModel.currentSelection()
  const commonOptions = {
    agentOptions: { provider: current.provider, model: current.model },
    setup: (agentCtx: Context, agent?: Agent) => selectModel(agentCtx, agent, current),
  }
  const handle = resume
    ? await ctx.agents.resume({ ...commonOptions, resumeSessionId: resume as SessionId })
    : await ctx.agents.create({ ...commonOptions, sessionId: `session-${randomUUID()}` as SessionId, meta: { cwd } })
  await handle.agent.whenIdle()
  return handle
}

function createDriverCalls(ctx: Context, choose: TestCalls['choose']) {
  const handles = new Map<string, AgentHandle>()
  const turnEndReasons = new Map<string, TurnEndReason>()
  ctx.on('session/event', (session, event) => {
    if (event.type === 'turn/end') turnEndReasons.set(session.id, event.data.reason)
  })
  const getAgent = (id: string): Agent => {
    const agent = ctx.agents.get(id as SessionId)
    if (!agent) throw new Error(`testkit: session ${id} is not open`)
    return agent
  }
  return {
    enableAnswers: () => registerAnswerProviders(ctx, choose),

    async open(options: SessionOptions): Promise<string> {
      const handle = await openSession(ctx, options)
      handles.set(handle.agent.id, handle)
      return handle.agent.id
    },

    async close(id: string): Promise<void> {
      await handles.get(id)?.dispose()
      handles.delete(id)
    },

    async prompt(id: string, text: string) {
      const agent = getAgent(id)
      const message = { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source: { kind: 'user' } }
      agent.followup(message as UserMessage)
      await waitUntilIdle(ctx, agent)
      await ctx.sessions.flush(agent.session)
      return turnEndReasons.get(id)
    },

    async command(id: string, line: string) {
      const execution = await ctx.commands.execute(getAgent(id), line, [], new AbortController().signal)
      if (!execution) throw new Error(`testkit: the host has no command matching ${line}`)
      return execution.result
    },

    // The root context reaches every service without declaring it.
    evaluate: (source: string, args: unknown[]): unknown =>
      runInThisContext(`(${source})`)(getRootContext(ctx), ...args),

    async setDisabled(rowId: string, disabled: boolean): Promise<void> {
      const entry = [...ctx.loader.entries()].find(({ options }) => options.id === rowId)
      if (!entry) throw new Error(`testkit: the host has no row ${rowId}`)
      await entry.update({ disabled })
      await ctx.loader.await()
    },
  }
}

function listInactiveRows(ctx: Context): string[] {
  return [...getRootContext(ctx).loader.entries()]
    .filter((entry) => !entry.disabled && entry.fiber?.state !== FIBER_ACTIVE)
    .map(({ options }) => options.id)
}

export function apply(ctx: Context): void {
  const calls = createDriverCalls(ctx, (question): Promise<string | undefined> => test.choose(question))
  const test = createBirpc<TestCalls, DriverCalls>(calls, {
    post: (message) => process.send?.(message),
    on: (listener) => process.on('message', listener),
    timeout: -1,
  })
  // Terminate the host if the test process is killed.
  process.once('disconnect', () => process.kill(process.pid, 'SIGTERM'))
  // The loader also settles after a fatal error, once it has disposed of every row. The launcher reports that by exiting.
  ctx.loader.await().then(
    () => (ctx.fiber.state === FIBER_ACTIVE ? test.ready(listInactiveRows(ctx)) : undefined),
    () => {},
  )
}
