import {
  type CliContext,
  formatCount,
  getEnglishText,
  type StatusField,
  UsageError,
} from '@dsh-belay/core-engine/internal'
import type { Account } from '../accounts/account.ts'
import { getRemainingCooldownMs } from '../accounts/describe-status.ts'
import type { Alert } from '../alerts/alert-manager.ts'
import type { AccountSwitch } from '../dispatch/activity.ts'
import { formatLocalDay } from '../messages.ts'
import type { QuotaService } from '../service.ts'
import { type AccountCondition, getAccountCondition } from '../status/account-condition.ts'
import {
  describePriceDate,
  getBalanceFields,
  getErrorFields,
  getLimitFields,
  getSpendingFields,
} from '../status/fields.ts'
import { serializeBalance, serializeRateLimit } from '../store/health.ts'
import { queryUsage, serializeTotals, sumTotals } from '../usage/report.ts'

const RECENT_ROW_COUNT = 5

function serializeAccount(service: QuotaService, account: Account) {
  const { route, model, blockingBreaker, limits } = account
  return {
    route: route.name,
    model,
    pools: service.pools.getPoolNames(account),
    standing: getAccountCondition(service, account).status,
    rest: blockingBreaker && {
      kind: blockingBreaker.state.kind,
      reason: blockingBreaker.state.reason,
      until: new Date(Date.now() + getRemainingCooldownMs(account)),
    },
    limits: limits.map(serializeRateLimit),
    balance: route.balance && serializeBalance(route.balance),
  }
}

export async function printStatus(cli: CliContext, service: QuotaService): Promise<void> {
  await service.synchronizer.syncState()
  const {
    store,
    pools: { accounts },
    settings,
    budgets,
    coordinator,
  } = service
  const alerts = store.readRows<Alert>('SELECT * FROM alerts ORDER BY id DESC LIMIT ?', RECENT_ROW_COUNT)
  const switches = store.readRows<AccountSwitch>('SELECT * FROM switches ORDER BY id DESC LIMIT ?', RECENT_ROW_COUNT)
  const today = formatLocalDay(Date.now())
  const data = {
    currency: settings.currency,
    today: serializeTotals(sumTotals(queryUsage(store, { by: ['day'], since: today, until: today }))),
    budgets: budgets.getBudgets(undefined).map(({ period, scope, limit, spent }) => ({ period, scope, limit, spent })),
    accounts: accounts.map((account) => serializeAccount(service, account)),
    alerts: alerts.map(({ at, level, en }) => ({ at, level, text: en })),
    switches: switches.map(({ id, at, session, source, target, reason }) => ({
      id,
      at,
      session,
      source,
      target,
      reason,
    })),
    redis: coordinator && { reachable: !coordinator.lastError, problem: coordinator.lastError },
  }
  const formatField = ({ label, value }: StatusField) => [getEnglishText(label), getEnglishText(value)]
  const formatCondition = ({ tone, description }: AccountCondition) => cli.colorize(tone, description)
  const formatTime = (at: number) => `${formatLocalDay(at)} ${new Date(at).toTimeString().slice(0, 5)}`
  const formatSection = (header: string[], rows: string[][]) =>
    rows.length > 0 ? ['', ...cli.formatTable([header, ...rows])] : []
  cli.printReport(data, () => [
    ...cli.formatTable(
      [
        ...getSpendingFields(service),
        { label: 'List prices', value: describePriceDate(service) },
        ...getErrorFields(service),
      ].map(formatField),
    ),
    ...formatSection(
      ['Account', 'Pool', 'Quota', 'State'],
      accounts.map((account) => [
        account.label,
        service.pools.getPoolNames(account).join(', ') || '-',
        [...getBalanceFields(account), ...getLimitFields(account)]
          .map((fact) => formatField(fact).join(' '))
          .join('; ') || '-',
        formatCondition(getAccountCondition(service, account)),
      ]),
    ),
    ...formatSection(
      ['When', 'Alert'],
      alerts.map(({ at, en }) => [formatTime(at), en]),
    ),
    ...formatSection(
      ['When', 'Switch', 'Why'],
      switches.map(({ at, source, target, reason }) => [formatTime(at), `${source} → ${target}`, reason]),
    ),
  ])
}

export async function resetBreakers(cli: CliContext, service: QuotaService, name: string | undefined): Promise<void> {
  await service.synchronizer.syncState()
  const routes = service.pools.findRoutes(name)
  if (name !== undefined && routes.length === 0) {
    throw new UsageError(`There is no pool or account "${name}". \`belay quota status\` lists them.`)
  }
  const closedCount = service.resetRoutes(routes)
  service.flush()
  if (service.store.lastError) throw new Error(`The reset could not be stored: ${service.store.lastError}`)
  const redisWarning = service.coordinator?.lastError
    ? ' Redis cannot be reached, so other machines were not notified.'
    : ''
  cli.printReport(
    { closed: closedCount },
    () => (closedCount ? `Reset ${formatCount(closedCount, 'breaker')}.` : 'No breaker was open.') + redisWarning,
  )
}
