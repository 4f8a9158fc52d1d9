// The driver's calls that differ between DSH 0.1, whose types the workspace has, and DSH 0.4.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type {} from '@deepseek-ai/dsh-user-questions'

type QuestionProvider = Parameters<Context['userQuestions']['registerProvider']>[0]
type ModelSelection = { provider: string; model: string }

export function getRootContext(ctx: Context): Context {
  return Reflect.get(ctx, Symbol.for('cordis.root')) ?? ctx.root
}

export function registerQuestionProvider(ctx: Context, provider: QuestionProvider): void {
  if (typeof ctx.userQuestions.registerProvider === 'function') ctx.userQuestions.registerProvider(provider)
  else ctx.on('user-questions/request' as never, provider.ask as never)
}

export async function selectModel(
  agentCtx: Context,
  agent: (Agent & { model?: { select(selection: ModelSelection): void } }) | undefined,
  current: ModelSelection,
): Promise<void> {
  if (agent?.model) return void agent.model.select(current)
  const { installModelSelection } = await import('@deepseek-ai/dsh-agent')
  installModelSelection(agentCtx, { current, assembled: undefined })
}

/** Waits for `agent` and, on DSH 0.4, for its sub-agents, whose results start further turns. */
export async function waitUntilIdle(ctx: Context, agent: Agent): Promise<void> {
  const subagents = ctx.get('subagents') as { waitForTreeWork?(agent: Agent): Promise<boolean> } | undefined
  do await agent.whenIdle()
  while ((await subagents?.waitForTreeWork?.(agent)) || agent.status !== 'idle')
}
