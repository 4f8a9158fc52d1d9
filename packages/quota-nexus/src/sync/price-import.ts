import { createReadStream } from 'node:fs'
import { createLocalizedError, getErrorMessage } from '@dsh-belay/core-engine/internal'
import type { PriceCalculator } from '../usage/prices.ts'
import { type ControlDependencies, importPrices } from './user-controls.ts'

const DOWNLOAD_TIMEOUT_MS = 60_000
/** The published file is under 1 MB. */
const MAX_SOURCE_BYTES = 32 * 1024 * 1024

/** Omits a URL's user information and query, which may contain a secret. */
export function formatSourceName(source: URL | string): string {
  return typeof source === 'string' ? source : source.origin + source.pathname
}

/** Imports list prices from `source`, a URL or an absolute path. A failure leaves the prices unchanged. */
export async function updateListPrices(
  dependencies: ControlDependencies & { prices: Pick<PriceCalculator, 'catalog'> },
  source: URL | string,
): Promise<{ modelCount: number; repricedCount: number }> {
  const sourceName = formatSourceName(source)
  const { json, modelCount } = await readSource(source)
    .then((text) => dependencies.prices.catalog.mergeProviders(text))
    .catch((error: Error) => {
      const cause = getErrorMessage(error.cause ?? error)
      throw createLocalizedError({
        en: `Cannot import prices from ${sourceName}: ${cause}. The prices are unchanged.`,
        zh: `无法从 ${sourceName} 导入价格：${cause}。价格未改变。`,
      })
    })
  return { modelCount, repricedCount: importPrices(dependencies, sourceName, json) }
}

async function readSource(source: URL | string): Promise<string> {
  const chunks: Uint8Array[] = []
  let byteCount = 0
  for await (const chunk of typeof source === 'string' ? createReadStream(source) : await fetchBody(source)) {
    byteCount += chunk.length
    if (byteCount > MAX_SOURCE_BYTES) throw new Error(`it exceeds the maximum of ${MAX_SOURCE_BYTES} bytes`)
    chunks.push(chunk)
  }
  return new TextDecoder().decode(Buffer.concat(chunks))
}

async function fetchBody(url: URL): Promise<AsyncIterable<Uint8Array>> {
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) })
  if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`)
  return response.body
}
