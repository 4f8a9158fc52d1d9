import type { CliContext } from '@dsh-belay/core-engine/internal'
import { formatMoney } from '../messages.ts'
import type { QuotaService } from '../service.ts'
import { budgetChangeSchema, setBudgets } from '../sync/user-controls.ts'
import { parseOptions } from './options.ts'

/** Applies the budgets in `options`, if any, and prints all three. */
export async function runBudgetCommand(
  cli: CliContext,
  service: QuotaService,
  options: Record<string, unknown>,
): Promise<void> {
  const { budgets, synchronizer } = service
  setBudgets(service, parseOptions(budgetChangeSchema, options))
  await synchronizer.syncState()
  const { currency } = budgets
  const spending = budgets.getBudgets(undefined)
  const rows = budgets.limits.map(({ period, limit, source }) => ({
    period,
    limit: limit ?? null,
    spent: spending.find((budget) => budget.period === period)?.spent ?? null,
    source,
  }))
  cli.printReport({ currency, budgets: rows }, () =>
    cli.formatTable([
      ['Budget', 'Limit', 'Spent', 'Set by'],
      ...rows.map(({ period, limit, spent, source }) => [
        period,
        limit === null ? 'none' : formatMoney(limit, currency),
        spent === null ? '-' : formatMoney(spent, currency),
        source,
      ]),
    ]),
  )
}
