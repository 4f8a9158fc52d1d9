import type { Account } from '../accounts/account.ts'
import type { DispatchDependencies } from './dependencies.ts'

/** The host's context window for a model that it does not know. */
export const DEFAULT_CONTEXT_WINDOW = 262_144

/** Returns the model's own window, given the one that the host reports, or `undefined` if it is unknown. */
export function resolveContextWindow(
  { pools, prices }: Pick<DispatchDependencies, 'pools' | 'prices'>,
  account: Account,
  hostWindow: number | undefined,
): number | undefined {
  const pluginRoute = pools.setup.routes[account.route.name]
  if (hostWindow !== DEFAULT_CONTEXT_WINDOW || pluginRoute?.contextWindow) return hostWindow
  // On a route of the host, the user may have configured this value.
  return prices.catalog.findContextWindow(account.model, account.lastUrl) ?? (pluginRoute ? undefined : hostWindow)
}
