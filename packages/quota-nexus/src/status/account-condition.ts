import { getEnglishText, type LocalizedText, type Severity } from '@dsh-belay/core-engine/internal'
import type { Account, AccountStatus } from '../accounts/account.ts'
import { BREAKER_LABELS, describeStatus, getStatusLabel } from '../accounts/describe-status.ts'
import { type BilingualText, createBilingualText } from '../messages.ts'
import type { QuotaService } from '../service.ts'
import { BUDGET_NAMES } from '../usage/budgets.ts'

/** An account's state as the user sees it. */
export interface AccountCondition {
  /** `unavailable` has no cooldown, but a request to the account would fail. */
  status: AccountStatus | 'unavailable'
  label: BilingualText
  /** The label with its cause and recovery time, in English. */
  description: string
  cause?: LocalizedText
  tone: Severity
}

const SEVERITIES: Record<AccountStatus, Severity> = { ready: 'good', busy: 'muted', low: 'warning', resting: 'danger' }

export function getAccountCondition(service: QuotaService, account: Account, session?: string): AccountCondition {
  const { status, blockingBreaker } = account
  const [label, cause] = (!blockingBreaker && findUnavailability(service, account, session)) || []
  if (label && cause)
    return {
      status: 'unavailable',
      label,
      cause,
      description: `${label.en} (${getEnglishText(cause)})`,
      tone: 'danger',
    }
  return { status, label: getStatusLabel(account), description: describeStatus(account), tone: SEVERITIES[status] }
}

/** These failures need user action, so they are shown until a request succeeds, not until their cooldown ends. */
export function findRouteFailure({ breakers }: Account['route']) {
  return Object.values(breakers).find(({ state }) => state.failures > 0)?.state
}

function findUnavailability(
  { budgets, prices, pools, store }: QuotaService,
  account: Account,
  session: string | undefined,
): [label: BilingualText, cause: LocalizedText] | undefined {
  const { route, modelError } = account
  if (route.missingCredential)
    return [
      createBilingualText('no key', '缺少密钥'),
      createBilingualText(
        `the credential ${route.missingCredential} is not set`,
        `未设置凭据 ${route.missingCredential}`,
      ),
    ]
  if (modelError) return [createBilingualText('model unavailable', '模型不可用'), modelError]
  const failure = findRouteFailure(route)
  if (failure) return [BREAKER_LABELS[failure.kind], failure.reason]
  const budget = budgets.areEnforced && !store.lastError && budgets.findExhaustedBudget(session)
  if (!budget || prices.isFree(pools.getPricingContext(account))) return undefined
  return [createBilingualText('budget used up', '预算已用完'), BUDGET_NAMES[budget.period]]
}
