import type { BelayTool, StatusSection } from '@dsh-belay/core-engine/api'
import { getEnglishText, getRootSession, type StatusField, type ViewContext } from '@dsh-belay/core-engine/internal'
import { PROVIDER } from '../config.ts'
import { createBilingualText } from '../messages.ts'
import { createAccountsPane, listAccountItems } from './accounts-pane.ts'
import { createBudgetsPane, listBudgetItems } from './budgets-pane.ts'
import type { StatusDependencies } from './dependencies.ts'
import { getBudgetWarningFields, getErrorFields, getHeadlineFields, getOverviewFields } from './fields.ts'
import { createAlertsPane, createSwitchesPane, createUsagePane } from './history-panes.ts'
import { createPricesPane } from './prices-pane.ts'
import { createProvidersPane } from './providers-pane.ts'
import { findViewedSession, getNextCooldownFields, getSessionFields } from './session-fields.ts'

/** Loads other processes' changes and polls the balances that are due. */
function refreshStatus({ service, dispatcher }: StatusDependencies): Promise<void> {
  if (service.store.exists) service.synchronizer.reloadState()
  return dispatcher.meter.balances.pollBalances()
}

function getSummaryFields(dependencies: StatusDependencies, viewContext: ViewContext): StatusField[] {
  const session = viewContext.sessionId ? findViewedSession(dependencies, viewContext) : undefined
  return [
    ...getSessionFields(dependencies, session, viewContext.sessionId),
    ...getOverviewFields(dependencies.service, session ? getRootSession(session).id : viewContext.sessionId),
  ]
}

export function createQuotaSection(dependencies: StatusDependencies): StatusSection {
  const { service } = dependencies
  return {
    id: PROVIDER,
    title: createBilingualText('Quota', '配额'),
    description: createBilingualText(
      'Accounts, budgets and prices apply to every workspace, and spending counts all of them.',
      '账户、预算和价格适用于所有工作区，花费也按所有工作区合计。',
    ),
    summary(viewContext) {
      void refreshStatus(dependencies)
      return getSummaryFields(dependencies, viewContext)
    },
    getHeadline: ({ sessionId }) => getHeadlineFields(service, sessionId),
    listOpenItems({ sessionId }) {
      void refreshStatus(dependencies)
      return service.store.lastError ? [] : [...listBudgetItems(service, sessionId), ...listAccountItems(service)]
    },
    getCompactSummary(viewContext) {
      void refreshStatus(dependencies)
      const facts = getSessionFields(dependencies, findViewedSession(dependencies, viewContext), viewContext.sessionId)
      return [
        ...facts,
        ...getBudgetWarningFields(service, viewContext.sessionId),
        ...getNextCooldownFields(dependencies),
        ...getErrorFields(service),
      ]
    },
    panes: [
      createAccountsPane(dependencies),
      createBudgetsPane(service),
      createUsagePane(service),
      createPricesPane(service),
      createProvidersPane(dependencies),
      createAlertsPane(service),
      createSwitchesPane(service),
    ],
  }
}

export function createStatusTool(dependencies: StatusDependencies): BelayTool {
  return {
    name: 'quota_nexus_status',
    description: 'Tokens, cost, budgets and account health.',
    async run(_args, { id }) {
      await Promise.all([refreshStatus(dependencies), dependencies.service.synchronizer.syncWithRedis()])
      return getSummaryFields(dependencies, { sessionId: id })
        .map(({ label, value }) => `${getEnglishText(label)}: ${getEnglishText(value)}`)
        .join('\n')
    },
  }
}
