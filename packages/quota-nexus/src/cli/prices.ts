import { resolve } from 'node:path'
import { type CliContext, formatCount } from '@dsh-belay/core-engine/internal'
import { formatLocalDay } from '../messages.ts'
import type { QuotaService } from '../service.ts'
import { describePriceDate } from '../status/fields.ts'
import { formatSourceName, updateListPrices } from '../sync/price-import.ts'
import { priceChangeSchema, setPrice, unsetPrice } from '../sync/user-controls.ts'
import { listUnpricedModels } from '../usage/report.ts'
import { parseOptions } from './options.ts'

export function printPrices(cli: CliContext, service: QuotaService): void {
  const {
    prices: { catalog, userPrices },
    store,
    settings,
  } = service
  const prices = [...userPrices].map(
    ([name, { input, output, cacheRead = input, cacheWrite = input, currency = settings.currency }]) => ({
      name,
      input,
      output,
      cacheRead,
      cacheWrite,
      currency,
    }),
  )
  const unpriced = listUnpricedModels(store)
  const header = ['Per million tokens', 'Input', 'Output', 'Cache read', 'Cache write', 'Currency']
  cli.printReport(
    { date: formatLocalDay(catalog.updatedAt), source: catalog.imported?.source ?? 'bundled', prices, unpriced },
    () => [
      `List prices: ${describePriceDate(service)}`,
      ...(prices.length > 0
        ? ['', ...cli.formatTable([header, ...prices.map((price) => Object.values(price).map(String))])]
        : []),
      ...(unpriced.length > 0 ? ['', `Used without a price in the last 30 days: ${unpriced.join(', ')}`] : []),
    ],
  )
}

export function runSetPriceCommand(cli: CliContext, service: QuotaService, options: Record<string, unknown>): void {
  const change = parseOptions(priceChangeSchema, options)
  const repricedCount = setPrice(service, change)
  cli.printReport(
    { name: change.name, repriced: repricedCount },
    () => `Set the price of ${change.name}.${describeRepricing(repricedCount)}`,
  )
}

export function runUnsetPriceCommand(cli: CliContext, service: QuotaService, name: string): void {
  unsetPrice(service, name)
  cli.printReport({ name }, () => `Removed the price of ${name}.`)
}

export async function runUpdatePricesCommand(
  cli: CliContext,
  service: QuotaService,
  source = service.prices.catalog.defaultUrl,
): Promise<void> {
  const location = (/^https?:\/\//i.test(source) && URL.parse(source)) || resolve(cli.directories.workspace, source)
  const sourceName = formatSourceName(location)
  cli.showProgress(`Reading ${sourceName}`)
  const { modelCount, repricedCount } = await updateListPrices(service, location)
  cli.printReport(
    { source: sourceName, models: modelCount, repriced: repricedCount },
    () => `Imported the prices of ${formatCount(modelCount, 'model')}.${describeRepricing(repricedCount)}`,
  )
}

function describeRepricing(repricedCount: number): string {
  return repricedCount > 0 ? ` Repriced ${formatCount(repricedCount, 'earlier request')}.` : ''
}
