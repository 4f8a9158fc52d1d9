import type { OpenItem, Pane, PaneItem, StatusField } from '@dsh-belay/core-engine/internal'
import type { Account } from '../accounts/account.ts'
import { BREAKER_LABELS } from '../accounts/describe-status.ts'
import { PROVIDER } from '../config.ts'
import { createBilingualText } from '../messages.ts'
import type { QuotaService } from '../service.ts'
import { BASIS_LABELS } from '../usage/budget-monitor.ts'
import { createAccountActions } from './account-actions.ts'
import { findRouteFailure, getAccountCondition } from './account-condition.ts'
import type { StatusDependencies } from './dependencies.ts'
import { getBalanceFields, getCooldownFields, getErrorFields, getLimitFields } from './fields.ts'
import { createPriceAction } from './prices-pane.ts'

const PAGE_SIZE = 50
const MAX_OPEN_ITEMS = 5

async function createAccountCard(
  { service, keys }: StatusDependencies,
  account: Account,
  { credential, sessionId }: { credential: string | undefined; sessionId: string | undefined },
): Promise<PaneItem> {
  const { route, model, label, allBreakers } = account
  const condition = getAccountCondition(service, account, sessionId)
  const basis = service.prices.getBasis(service.pools.getPricingContext(account))
  const hasFailures = allBreakers.some(({ state }) => state.failures > 0)
  const added = service.pools.addedSetup.accounts.find(({ name }) => name === route.name)
  const facts: StatusField[] = [...getCooldownFields(account), ...getBalanceFields(account), ...getLimitFields(account)]
  if (condition.cause)
    facts.unshift({ label: createBilingualText('Cause', '原因'), value: condition.cause, tone: 'danger' })
  if (basis !== 'price') facts.push({ label: createBilingualText('Price', '价格'), value: BASIS_LABELS[basis] })
  if (Number.isFinite(route.maxConcurrent)) {
    const { inFlight, maxConcurrent } = route
    facts.push({
      label: createBilingualText('In flight', '进行中'),
      value: `${inFlight} / ${maxConcurrent}`,
      share: Math.min(inFlight / maxConcurrent, 1),
    })
  }
  if (credential)
    facts.push({
      label: createBilingualText('Key', '密钥'),
      value: (await keys.getMaskedKey(credential)) ?? createBilingualText('not set', '未设置'),
    })
  return {
    id: label,
    title: route.name,
    subtitle: model,
    badges: [
      { text: condition.label, tone: condition.tone },
      ...service.pools.getPoolNames(account).map((text) => ({ text })),
    ],
    facts,
    actions: [
      'test',
      ...(hasFailures ? ['reset'] : []),
      ...(basis === 'price' ? [] : ['price']),
      ...(added ? ['edit', 'remove'] : []),
    ],
    ...(added && {
      values: {
        provider: added.provider,
        model: added.model,
        pool: added.pool,
        maxConcurrent: String(added.maxConcurrent ?? ''),
        contextWindow: String(added.contextWindow ?? ''),
      },
    }),
  }
}

export function createAccountsPane(dependencies: StatusDependencies): Pane {
  const { service, keys, dispatcher } = dependencies
  return {
    id: 'accounts',
    title: createBilingualText('Accounts', '账户'),
    layout: 'cards',
    empty: createBilingualText(
      'An account appears here with its first request. Add more to a pool, and a rate limit on one no longer holds you up.',
      '账户会在首次请求后出现在这里。向账户池添加更多账户，单个账户限流就不会再耽误工作。',
    ),
    actions: [...createAccountActions(dependencies), createPriceAction(service)],
    async load({ cursor, sessionId }) {
      await service.synchronizer.syncState()
      // Loading a pool's capabilities finds the models that the host does not know.
      await Promise.all([...service.pools.byName.values()].map((pool) => dispatcher.models.getCapabilities(pool)))
      void dispatcher.meter.balances.pollBalances()
      const { accounts } = service.pools
      const start = Number(cursor) || 0
      const credentials = keys.getCredentialNames()
      const pageAccounts = accounts.slice(start, start + PAGE_SIZE)
      return {
        facts: getErrorFields(service),
        items: await Promise.all(
          pageAccounts.map((account) =>
            createAccountCard(dependencies, account, { credential: credentials.get(account.route.name), sessionId }),
          ),
        ),
        ...(start + PAGE_SIZE < accounts.length && { next: String(start + PAGE_SIZE) }),
      }
    },
  }
}

/** Lists the accounts whose provider refuses them until the user acts, and those whose price a budget has to guess. */
export function listAccountItems({ pools, prices, budgets }: QuotaService): OpenItem[] {
  const toItem = (account: Account): OpenItem | undefined => {
    const { label, route } = account
    const link = { section: PROVIDER, pane: 'accounts' }
    const failure = findRouteFailure(route)
    const basis = budgets.areSet && account.lastUrl !== undefined && prices.getBasis(pools.getPricingContext(account))
    const reason = failure ? BREAKER_LABELS[failure.kind] : basis === 'fallback' && BASIS_LABELS[basis]
    if (!reason) return undefined
    const text = createBilingualText(`${label}: ${reason.en}.`, `${label}：${reason.zh}。`)
    return { text, tone: 'warning', links: [failure ? link : { ...link, action: 'price', itemId: label }] }
  }
  return pools.accounts
    .values()
    .flatMap((account) => [toItem(account) ?? []].flat())
    .take(MAX_OPEN_ITEMS)
    .toArray()
}
