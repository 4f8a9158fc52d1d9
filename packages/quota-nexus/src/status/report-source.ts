import {
  type PaneLink,
  type ReportPart,
  type ReportScope,
  recognizeMessage,
  type Storage,
} from '@dsh-belay/core-engine/internal'
import { PROVIDER } from '../config.ts'
import { formatDuration } from '../messages.ts'
import { createQuotaMessage } from '../notice-messages.ts'
import type { QuotaService } from '../service.ts'
import { getRequestTotals } from '../usage/report.ts'
import { formatUsage } from './fields.ts'

const MIN_REPORTED_WAIT_MS = 1000
const BUDGETS_LINK: PaneLink = { section: PROVIDER, pane: 'budgets' }

/** Returns the cost, the model time and any budget stop of the sessions in `scope`. */
export function createReportPart({ store, settings }: QuotaService, storage: Storage, scope: ReportScope): ReportPart {
  if (!store.exists) return {}
  const totals = getRequestTotals(store, scope)
  const costFact = { label: createQuotaMessage('quota-report.cost'), value: formatUsage(totals, settings.currency) }
  const requests = createQuotaMessage('quota-report.requests', {
    duration: formatDuration(totals.durationMs),
    count: totals.requests,
  })
  const timeFact = {
    label: createQuotaMessage('quota-report.time'),
    value:
      totals.waitMs < MIN_REPORTED_WAIT_MS
        ? requests
        : createQuotaMessage('quota-report.waited', { requests, duration: formatDuration(totals.waitMs) }),
  }
  // A refused title or compaction has a `purpose`, and does not end the turn.
  const { sessionIds: sessions, since, until } = scope
  const stop = storage.ledger
    .list({ sessions, since, until, isRefusal: true, rule: 'quota-budget' })
    .find(({ data }) => !data?.purpose)
  const text = createQuotaMessage('quota-report.stopped', {
    reason: recognizeMessage(String(stop?.data?.summary), 'quota-budget.reason'),
  })
  return {
    facts: [...(totals.requests > 0 ? [costFact] : []), ...(totals.durationMs > 0 ? [timeFact] : [])],
    attention: stop
      ? [{ kind: 'budget', text, command: 'belay quota budget', links: [BUDGETS_LINK], failsRun: true }]
      : [],
  }
}
