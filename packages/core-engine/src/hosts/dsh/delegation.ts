import type { Context } from '@deepseek-ai/cordis'
import type { Belay } from './belay-service.ts'

const IN_PROCESS_PROVIDERS = new Set(['spawn', 'fork'])
const DEFAULT_DELEGATION_TOOLS = ['subagent', 'subagent_fork']

interface ProviderEvents {
  on(event: 'subagent/provider-added', listener: (provider: { name: string }) => void): unknown
}

/**
 * An external agent's calls bypass the host's hooks, and the config can bind any tool name to such a provider.
 * So once one is registered, the default delegation tools are opaque, like those with other names.
 */
export function describeExternalDelegation(ctx: Context, belay: Belay): void {
  const events = ctx as unknown as ProviderEvents
  events.on('subagent/provider-added', ({ name }) => {
    if (IN_PROCESS_PROVIDERS.has(name)) return
    for (const tool of DEFAULT_DELEGATION_TOOLS) belay.describeTool(tool, () => [{ kind: 'opaque' }])
  })
}
