/**
 * Runs the host's services in this process without the agent loop, which is fast enough for load tests and benchmarks.
 */
import { Context } from '@deepseek-ai/cordis'
import Llm, { createUserMessage, type FinishReason, type GenerateOptions } from '@deepseek-ai/dsh-llm'
import { DeepSeekAdapter, type DeepSeekAdapterOptions, resolveAdapterOptions } from '@deepseek-ai/dsh-llm-deepseek'
import Sessions, { SessionId } from '@deepseek-ai/dsh-session'
import SystemPrompt from '@deepseek-ai/dsh-system-prompt'
import Tools from '@deepseek-ai/dsh-tools'
import type * as Core from '@dsh-belay/core-engine'
import { registerCleanup, scratchDir } from '@dsh-belay/testkit'
import type * as Quota from '../../src/index.ts'

export const MODEL = 'deepseek-v4-flash'

export interface ServicesOptions {
  /** Base URL of each route's DeepSeek adapter. The route name is its API key. */
  url: string
  routes: readonly string[]
  /** If omitted, the services run without Belay. */
  plugins?: { core: typeof Core; quota: typeof Quota }
  config?: object
  coreConfig?: object
  /** Pass another instance's `dshHome` to simulate a second process on the same machine. */
  dshHome?: string
}

export function createPoolConfig(routes: readonly string[], settings: object = {}, account: object = {}) {
  return { main: { ...settings, accounts: routes.map((route) => ({ route, model: MODEL, ...account })) } }
}

/** Creates `length` messages of about 500 bytes each. */
export function createMessageHistory(length: number) {
  const content = [{ type: 'text', text: 'Some words. '.repeat(42) } as const]
  return Array.from({ length }, () => createUserMessage({ content, source: { kind: 'user' } }))
}

export async function startServices({
  url,
  routes,
  plugins,
  config,
  coreConfig,
  dshHome = scratchDir().dir,
}: ServicesOptions) {
  process.env.DSH_HOME = dshHome
  const ctx = new Context()
  await ctx.plugin(SystemPrompt, {})
  await ctx.plugin(Tools, {})
  await ctx.plugin(Llm)
  await ctx.plugin(Sessions)
  const connection = resolveAdapterOptions({ baseURL: url })
  const resolveUserId = (() => 'anonymous') as DeepSeekAdapterOptions['resolveUserId']
  for (const route of routes) {
    const adapter = new DeepSeekAdapter({ options: () => connection, resolveApiKey: async () => route, resolveUserId })
    ctx.llm.registerAdapter([route], adapter)
  }
  const core = plugins && (await ctx.plugin(plugins.core, coreConfig as never))
  const quota = plugins && (await ctx.plugin(plugins.quota, config as never))
  const stop = async () => {
    await quota?.dispose()
    await core?.dispose()
  }
  registerCleanup(stop)
  const messages = createMessageHistory(1)
  return {
    ctx,
    dshHome,
    stop,
    session: (id: string) => ctx.sessions.create(SessionId(id), { meta: { cwd: dshHome } }).id,
    /** Sends one request, to the pool `main` unless `request` overrides it. */
    async ask(request: Partial<GenerateOptions> = {}): Promise<FinishReason | undefined> {
      let finishReason: FinishReason | undefined
      for await (const chunk of ctx.llm.stream({ provider: 'quota-nexus', model: 'main', messages, ...request })) {
        if (chunk.type === 'finish') finishReason = chunk.reason
      }
      return finishReason
    },
  }
}

export type Services = Awaited<ReturnType<typeof startServices>>
