import type { Context } from '@deepseek-ai/cordis'

/** Only 0.4 has this entry point, so the specifier is hidden from the bundler and the type checker. */
const PIPELINE_MODULE = '@deepseek-ai/dsh-tools/pipeline'

interface RootedTools {
  get(name: string, scope: unknown): unknown
  setRoot(registry: unknown): unknown
}

/**
 * Gives each agent that would start a turn in Code Mode the individual tools instead, for the rest of its life. The
 * switch waits for the turn because the preset can change until then. It does nothing on 0.1, where Code Mode is opt-in.
 */
export async function disableCodeMode(ctx: Context): Promise<() => void> {
  if (!('setRoot' in ctx.tools)) return () => {}
  const { NativeToolRegistry } = await import(PIPELINE_MODULE)
  return ctx.on('agent/status', ({ agent, status }) => {
    const tools = agent.ctx.get('tools') as unknown as RootedTools
    if (status === 'running' && tools.get('run_code', agent)) tools.setRoot(new NativeToolRegistry())
  })
}
