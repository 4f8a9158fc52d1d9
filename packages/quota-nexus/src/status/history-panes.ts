import type { Chart, Pane, PaneItem, PanePage, PaneRequest } from '@dsh-belay/core-engine/internal'
import { type Alert, STOPPED_LEVEL } from '../alerts/alert-manager.ts'
import { STRATEGIES } from '../config.ts'
import type { AccountSwitch } from '../dispatch/activity.ts'
import { createBilingualText, formatLocalDay } from '../messages.ts'
import type { QuotaService } from '../service.ts'
import { PRICE_ALERT_LEVEL } from '../usage/budget-monitor.ts'
import { getCacheHitRatio, queryUsage } from '../usage/report.ts'
import { createEmptyTotals } from '../usage/usage-tables.ts'
import { formatUsage, getSpendingFields } from './fields.ts'
import { createPriceAction } from './prices-pane.ts'

const CHART_DAYS = 30
const PAGE_SIZE = 50
const LEVEL_LABELS = new Map([
  [PRICE_ALERT_LEVEL, createBilingualText('price', '价格')],
  [STOPPED_LEVEL, createBilingualText('stopped', '已停止')],
])

/** Any other stored reason is the provider's error. */
const SWITCH_REASONS = new Map([
  ['selected', createBilingualText('You picked another model', '你选择了其他模型')],
  ...STRATEGIES.map(
    (name) => [name, createBilingualText(`The pool's strategy: ${name}`, `账户池的策略：${name}`)] as const,
  ),
])

function listRecentDays(): string[] {
  const now = new Date()
  const getDateDaysAgo = (days: number) => new Date(now.getFullYear(), now.getMonth(), now.getDate() - days)
  return Array.from({ length: CHART_DAYS }, (_, index) =>
    formatLocalDay(getDateDaysAgo(CHART_DAYS - 1 - index).getTime()),
  )
}

function createUsageChart({ store, settings: { currency } }: QuotaService, days: readonly string[]): Chart {
  const rows = queryUsage(store, { by: ['day'], since: days[0] })
  const totals = days.map((day) => rows.find((row) => row.day === day) ?? createEmptyTotals())
  return {
    title: createBilingualText('Cost and cache hits by day', '每日费用与缓存命中率'),
    labels: days,
    series: [
      {
        name: createBilingualText('Cost', '费用'),
        unit: currency,
        kind: 'bar',
        values: totals.map((day) => day[currency]),
      },
      {
        name: createBilingualText('Cache hits', '缓存命中率'),
        unit: '%',
        kind: 'line',
        values: totals.map((day) => (day.requests > 0 ? getCacheHitRatio(day) * 100 : null)),
      },
    ],
  }
}

export function createUsagePane(service: QuotaService): Pane {
  return {
    id: 'usage',
    title: createBilingualText('Usage', '用量'),
    layout: 'list',
    empty: createBilingualText(
      'Tokens and cost appear here after the first request.',
      '首次请求后，这里会显示用量和费用。',
    ),
    actions: [createPriceAction(service)],
    load({ sessionId }) {
      if (service.store.exists) service.synchronizer.reloadState()
      const days = listRecentDays()
      const rows = queryUsage(service.store, { by: ['model', 'account'], since: days[0] })
      return {
        facts: getSpendingFields(service, sessionId),
        charts: rows.length > 0 ? [createUsageChart(service, days)] : [],
        items: rows.map((row) => {
          const title = `${row.account}/${row.model}`
          return { id: title, title, subtitle: formatUsage(row, service.settings.currency), actions: ['price'] }
        }),
      }
    },
  }
}

function createPageLoader<Row>({ store }: QuotaService, table: string, toItem: (row: Row) => Omit<PaneItem, 'id'>) {
  return ({ cursor }: PaneRequest): PanePage => {
    const before = Number(cursor) || Number.MAX_SAFE_INTEGER
    const rows = store.readRows<Row & { id: number }>(
      `SELECT * FROM ${table} WHERE id < ? ORDER BY id DESC LIMIT ?`,
      before,
      PAGE_SIZE + 1,
    )
    const items = rows.slice(0, PAGE_SIZE).map((row) => ({ id: String(row.id), ...toItem(row) }))
    const next = rows.length > PAGE_SIZE && items.at(-1)?.id
    return { items, ...(next && { next }) }
  }
}

export function createAlertsPane(service: QuotaService): Pane {
  return {
    id: 'alerts',
    title: createBilingualText('Alerts', '告警'),
    layout: 'list',
    empty: createBilingualText(
      'An alert appears when a limit, a balance or a budget is 80, 90 and 95% used.',
      '限额、余额或预算用到 80%、90% 和 95% 时，这里会出现告警。',
    ),
    load: createPageLoader<Alert>(service, 'alerts', ({ at, level, en, zh }) => ({
      title: createBilingualText(en, zh),
      at,
      badges: [
        {
          text: LEVEL_LABELS.get(level) ?? `${level}%`,
          tone: level < 95 ? 'warning' : 'danger',
        },
      ],
    })),
  }
}

export function createSwitchesPane(service: QuotaService): Pane {
  return {
    id: 'switches',
    title: createBilingualText('Model switches', '模型切换'),
    layout: 'list',
    empty: createBilingualText(
      'When a session moves to another model or account, the reason appears here.',
      '会话切换模型或账户时，这里会显示原因。',
    ),
    load: createPageLoader<AccountSwitch>(service, 'switches', ({ at, session, source, target, reason }) => ({
      title: `${source} → ${target}`,
      subtitle: SWITCH_REASONS.get(reason) ?? reason,
      at,
      session,
    })),
  }
}
