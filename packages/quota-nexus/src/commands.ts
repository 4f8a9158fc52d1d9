import type { CliContext, Diagnostic, ReportSource, StatusField } from '@dsh-belay/core-engine/internal'
import type { Command } from 'commander'
import { runBudgetCommand } from './cli/budget.ts'
import { printPrices, runSetPriceCommand, runUnsetPriceCommand, runUpdatePricesCommand } from './cli/prices.ts'
import { printReport, type ReportOptions } from './cli/report.ts'
import { printStatus, resetBreakers } from './cli/status.ts'
import { withQuotaService } from './cli/with-service.ts'
import { getOverviewFields } from './status/fields.ts'
import { createReportPart } from './status/report-source.ts'
import { isTransient } from './store/breaker-state.ts'
import { DIMENSIONS } from './usage/report.ts'

const REMEDIES = { balance: 'Top it up', spending: 'Raise its spending limit', credential: 'Replace its key' }

export function registerCommands(program: Command, cli: CliContext): void {
  const quota = program.command('quota').description('account pools, usage and cost')
  quota
    .command('status')
    .description('show spending, budgets and the health of each account')
    .action(() => withQuotaService(cli, (service) => printStatus(cli, service)))
  quota
    .command('report')
    .description('sum tokens and cost')
    .option('--by <columns>', `one or more of ${DIMENSIONS.join(', ')}, joined by commas`, 'day')
    .option('--since <day>', 'from this day on, as YYYY-MM-DD')
    .option('--until <day>', 'up to and including this day')
    .option('--currency <code>', 'USD or CNY, for the table')
    .option('--csv', 'print CSV')
    .action((options: ReportOptions) => withQuotaService(cli, (service) => printReport(cli, service, options)))
  quota
    .command('reset')
    .description('end cooldowns and close circuit breakers; usage and budgets are kept')
    .argument('[name]', 'a pool, a route, or route/model; all by default')
    .action((name: string | undefined) => withQuotaService(cli, (service) => resetBreakers(cli, service, name)))
  quota
    .command('budget')
    .description('show or set the budgets; running sessions apply a change before their next request')
    .option('--session <amount>', 'an amount, `none` for no limit, or `config` for the value of the config')
    .option('--daily <amount>', 'likewise, for each day')
    .option('--monthly <amount>', 'likewise, for each month')
    .action((options) => withQuotaService(cli, (service) => runBudgetCommand(cli, service, options)))
  registerPriceCommands(quota.command('prices').description('show, set or update prices'), cli)
}

function registerPriceCommands(prices: Command, cli: CliContext): void {
  prices
    .command('show', { isDefault: true })
    .description('show the date of the list prices, your own prices, and the models that have none')
    .action(() => withQuotaService(cli, (service) => printPrices(cli, service)))
  prices
    .command('set')
    .description("set a model's price per million tokens")
    .argument('<name>', 'a model, or route/model')
    .requiredOption('--input <amount>', 'for uncached input')
    .requiredOption('--output <amount>', 'for output')
    .option('--cache-read <amount>', 'for cached input; the input price by default')
    .option('--cache-write <amount>', 'for cache writes; the input price by default')
    .option('--currency <code>', 'USD or CNY')
    .action((name: string, options) =>
      withQuotaService(cli, (service) => runSetPriceCommand(cli, service, { ...options, name })),
    )
  prices
    .command('unset')
    .description('remove a price that `set` stored')
    .argument('<name>', 'a model, or route/model')
    .action((name: string) => withQuotaService(cli, (service) => runUnsetPriceCommand(cli, service, name)))
  prices
    .command('update')
    .description('import list prices in the format of genai-prices')
    .argument('[source]', "a URL or a file; that project's published data by default")
    .action((source: string | undefined) =>
      withQuotaService(cli, (service) => runUpdatePricesCommand(cli, service, source)),
    )
}

export function createReportSource(cli: CliContext): ReportSource {
  return (scope) => withQuotaService(cli, (service) => createReportPart(service, cli.storage, scope))
}

export function getStatus(cli: CliContext): Promise<StatusField[]> {
  return withQuotaService(cli, async (service) => {
    await service.synchronizer.syncState()
    return getOverviewFields(service)
  })
}

export function runDiagnostics(cli: CliContext): Promise<Diagnostic[]> {
  return withQuotaService(cli, async (service) => {
    await service.synchronizer.syncState()
    const { store, coordinator, pools } = service
    const diagnostics: Diagnostic[] = []
    if (store.lastError) {
      const fix = `Make ${cli.storage.root} writable, with room to grow.`
      diagnostics.push({ level: 'problem', text: `Usage cannot be stored: ${store.lastError}`, fix })
    }
    if (coordinator?.lastError) {
      const text = `Redis cannot be reached (${coordinator.lastError}), so cooldowns and budgets are this machine's alone.`
      diagnostics.push({
        level: 'warning',
        text,
        fix: 'Start it, or correct `redis` in the config of belay-quota-nexus.',
      })
    }
    for (const { label, blockingBreaker } of pools.accounts) {
      const breakerState = blockingBreaker?.state
      if (!breakerState || isTransient(breakerState.kind)) continue
      const remedy = REMEDIES[breakerState.kind]
      diagnostics.push({
        level: 'warning',
        text: `${label}: ${breakerState.reason}`,
        fix: `${remedy}, then run \`belay quota reset\`.`,
      })
    }
    for (const { name, accounts } of pools.byName.values()) {
      if (accounts.length === 0)
        diagnostics.push({
          level: 'warning',
          text: `The pool ${name} has no accounts.`,
          fix: 'Add one under its `accounts`, or in the panel.',
        })
    }
    return diagnostics.length > 0 ? diagnostics : [{ level: 'ok', text: 'No account needs attention.' }]
  })
}
