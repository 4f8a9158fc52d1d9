import { z } from '@dsh-belay/core-engine/config'
import {
  type ActionResult,
  type OpenItem,
  type Pane,
  type PaneAction,
  type PaneItem,
  type PaneRequest,
  parseForm,
  type StatusField,
  type ValidatedField,
} from '@dsh-belay/core-engine/internal'
import { getAlertLevel } from '../alerts/alert-manager.ts'
import { PROVIDER, typedAmountSchema } from '../config.ts'
import { createBilingualText, formatAmountInput, formatMoney } from '../messages.ts'
import type { QuotaService } from '../service.ts'
import { setBudgets } from '../sync/user-controls.ts'
import { BUDGET_NAMES, BUDGET_PERIODS, type Budget, type BudgetLimit, describeBudgetUse } from '../usage/budgets.ts'
import { AMOUNT_REQUIREMENT } from './field-requirements.ts'
import { createBudgetField } from './fields.ts'

const PANE_ID = 'budgets'
const PERIOD_DESCRIPTIONS = {
  session: createBilingualText('For each session, with its sub-agents', '针对每个会话，包括其子智能体'),
  daily: createBilingualText('For all sessions, until midnight', '针对所有会话，午夜重置'),
  monthly: createBilingualText('For all sessions, until the end of the month', '针对所有会话，月底重置'),
}

export function createBudgetsPane(service: QuotaService): Pane {
  const { budgets, synchronizer, store } = service
  const fields: ValidatedField[] = [
    {
      name: 'amount',
      type: 'text',
      label: createBilingualText(`Limit in ${budgets.currency}`, `上限（${budgets.currency}）`),
      requirement: AMOUNT_REQUIREMENT,
      required: true,
    },
  ]
  const createAction = (
    action: Omit<PaneAction, 'on' | 'run'>,
    getValue: (request: PaneRequest) => number | 'none' | 'config',
  ): PaneAction => ({
    ...action,
    on: 'item',
    run(request) {
      setBudgets(service, { [z.enum(BUDGET_PERIODS).parse(request.itemId)]: getValue(request) })
      return describeBudgetChange(service, request.sessionId)
    },
  })
  return {
    id: PANE_ID,
    title: createBilingualText('Budgets', '预算'),
    layout: 'cards',
    empty: '',
    actions: [
      createAction(
        { id: 'set', label: createBilingualText('Set budget', '设置预算'), fields },
        (request) => parseForm(z.object({ amount: typedAmountSchema }), fields, request).amount,
      ),
      createAction(
        {
          id: 'remove',
          label: createBilingualText('Remove limit', '取消上限'),
          confirm: createBilingualText('Let the agent spend without this limit?', '允许智能体不受此上限限制地花费？'),
        },
        () => 'none',
      ),
      createAction({ id: 'restore', label: createBilingualText('Use the config', '恢复配置值') }, () => 'config'),
    ],
    load({ sessionId }) {
      if (store.exists) synchronizer.reloadState()
      const spending = budgets.getBudgets(sessionId)
      const findBudget = ({ period }: BudgetLimit) => spending.find((budget) => budget.period === period)
      return { items: budgets.limits.map((limit) => createBudgetCard(service, limit, findBudget(limit))) }
    },
  }
}

/** Lists the budgets that have reached an alert level. */
export function listBudgetItems({ budgets }: QuotaService, sessionId: string | undefined): OpenItem[] {
  return budgets
    .getBudgets(sessionId)
    .filter(({ spent, limit }) => spent >= limit || getAlertLevel(spent / limit) > 0)
    .map((budget) => ({
      text: describeBudgetUse(budget, budgets.currency),
      tone: budget.spent >= budget.limit ? 'danger' : 'warning',
      links: [
        {
          section: PROVIDER,
          pane: PANE_ID,
          action: 'set',
          itemId: budget.period,
          values: { amount: formatAmountInput(budget.limit) },
        },
      ],
    }))
}

function describeBudgetChange({ budgets }: QuotaService, sessionId: string | undefined): ActionResult {
  const exhausted = budgets.findExhaustedBudget(sessionId)
  if (!exhausted)
    return { text: createBilingualText('Saved. It applies from the next request.', '已保存，从下一次请求起生效。') }
  const { en, zh } = describeBudgetUse(exhausted, budgets.currency)
  return { text: createBilingualText(`Saved. ${en}`, `已保存。${zh}`), tone: 'warning' }
}

/** `budget` is absent without a limit, and for the session budget if no session is open. */
function createBudgetCard(
  { budgets, settings }: QuotaService,
  { period, limit, source }: BudgetLimit,
  budget: Budget | undefined,
): PaneItem {
  const limitText = limit === undefined ? createBilingualText('none', '无') : formatMoney(limit, budgets.currency)
  const fact: StatusField = budget
    ? { ...createBudgetField(budget, budgets.currency), label: createBilingualText('Spent', '已花费') }
    : { label: createBilingualText('Limit', '上限'), value: limitText }
  return {
    id: period,
    title: BUDGET_NAMES[period],
    subtitle: PERIOD_DESCRIPTIONS[period],
    badges: [
      ...(budget && budget.spent >= budget.limit
        ? [{ text: createBilingualText('Used up', '已用完'), tone: 'danger' } as const]
        : []),
      ...(source === 'config' && limit !== undefined
        ? [{ text: createBilingualText('From the config', '来自配置文件') }]
        : []),
    ],
    facts: [fact],
    actions: [
      'set',
      ...(limit === undefined ? [] : ['remove']),
      ...(source === 'user' && settings.budgets[period] !== undefined ? ['restore'] : []),
    ],
    values: { amount: formatAmountInput(limit) },
  }
}
