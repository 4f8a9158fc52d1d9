import { defineMessages } from '@dsh-belay/core-engine/api'

/** Refusals and notices reach the model in English. The page recognizes that text, and shows it in translation. */
export const createQuotaMessage = defineMessages({
  'quota-budget': { en: 'Budget used up', zh: '预算已用完' },
  'quota-budget.reason-exhausted': {
    en: 'The {period@budget-period} budget of {limit} is used up: {spent} spent. Nothing was sent. {renewal@budget-renewal}, or raise it with `belay quota budget --{option} AMOUNT`.',
    zh: '{period}预算 {limit} 已用完（已花费 {spent}），请求没有发出。请{renewal}，或用 `belay quota budget --{option} AMOUNT` 提高预算。',
  },
  'quota-budget.reason-in-flight': {
    en: 'Requests in flight could use up the {period@budget-period} budget, so nothing was sent. Try again when they have ended, or raise the budget or maxWaitSeconds.',
    zh: '进行中的请求可能用完{period}预算，因此请求没有发出。请等它们结束后重试，或提高预算或 maxWaitSeconds。',
  },
  'quota-budget.reason-unchecked': {
    en: 'Nothing was sent, because spending cannot be checked against the budget: {error}',
    zh: '无法核对花费是否超出预算，因此请求没有发出：{error}',
  },
  'budget-period.session': { en: 'session', zh: '会话' },
  'budget-period.daily': { en: 'daily', zh: '每日' },
  'budget-period.monthly': { en: 'monthly', zh: '每月' },
  'budget-renewal.session': { en: 'Start a new session', zh: '新建会话' },
  'budget-renewal.daily': { en: 'Wait until midnight', zh: '等到零点' },
  'budget-renewal.monthly': { en: 'Wait until next month', zh: '等到下个月' },

  'quota-unavailable': { en: 'No account is available', zh: '没有可用的账号' },
  'quota-breaker': { en: "An account's cooldown", zh: '账号冷却' },

  quota: { en: 'Quota', zh: '配额' },
  'quota.reason-budget': {
    en: '{name@budget-name}: {percentage} used ({amounts}).',
    zh: '{name}已用 {percentage}（{amounts}）。',
  },
  'quota.reason-context': {
    en: 'The context is {percentage} full ({used} of {window} tokens). Older messages will be compacted.',
    zh: '上下文已用 {percentage}（{used} / {window} token），较早的消息将被压缩。',
  },
  'budget-name.session': { en: 'Session budget', zh: '会话预算' },
  'budget-name.daily': { en: 'Daily budget', zh: '每日预算' },
  'budget-name.monthly': { en: 'Monthly budget', zh: '每月预算' },

  'quota-setting.budgets': { en: 'Set the budgets: {budgets}', zh: '已设置预算（{budgets}）' },
  'quota-setting.budget': { en: '{period} {value}', zh: '{period}：{value}' },
  'quota-setting.none': { en: 'none', zh: '不限' },
  'quota-setting.config': { en: 'config', zh: '按配置' },
  'quota-setting.price': { en: 'Set the price of {name}: {rates}', zh: '已设置 {name} 的价格：{rates}' },
  'quota-setting.price-removed': { en: 'Removed the price of {name}', zh: '已删除 {name} 的价格' },
  'quota-setting.prices-imported': { en: 'Imported list prices from {source}', zh: '已从 {source} 导入标价' },
  'quota-setting.reset': { en: 'Reset the breakers of {routes}', zh: '已重置 {routes} 的冷却状态' },

  'quota-report.stopped': { en: 'Stopped by a budget: {reason}', zh: '因预算而停止：{reason}' },
  'quota-report.cost': { en: 'Cost', zh: '费用' },
  'quota-report.time': { en: 'Model time', zh: '模型用时' },
  'quota-report.requests': { en: '{duration} in {count:request}', zh: '{duration}，共 {count} 次请求' },
  'quota-report.waited': {
    en: '{requests}, and {duration} waiting for an account',
    zh: '{requests}，另有 {duration} 用于等待账号',
  },
})
