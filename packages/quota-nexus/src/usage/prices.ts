import type { Billing, Currency, ModelPrice, QuotaSettings } from '../config.ts'
import { inferBilling } from './billing.ts'
import { findDeepSeekTariff, getPriceFactor, type TokenRates } from './deepseek-prices.ts'
import { type ListPriceQuery, PriceCatalog } from './price-catalog.ts'
import { type Money, NO_TOKENS, type TokenCounts, ZERO_COST } from './tokens.ts'

/** USD per million tokens that budgets are charged for a model without a price: the rate of a frontier model. */
export const FALLBACK_RATES = { input: 10, cacheRead: 1, cacheWrite: 12.5, output: 50 }
/** Anthropic charges 2 times the input price for a one-hour cache write, and 1.25 times for a five-minute one. */
const ONE_HOUR_WRITE_FACTOR = 2 / 1.25
const SAMPLE_TOKENS: TokenCounts = { ...NO_TOKENS, input: 1e6, cacheRead: 1e6, output: 1e6 }

/** Inputs of a price calculation other than the token counts. */
export interface PricingContext {
  route: string
  model: string
  /** The request URL, which distinguishes a reseller from the model's vendor. */
  url: string | undefined
  at: number
}

export interface Charge {
  amount: Money
  /** `vendor` (the list price, at an unknown seller) and `fallback` are estimates, which only budgets count. */
  basis: 'price' | 'local' | 'flat-rate' | 'vendor' | 'fallback'
}

type PriceSettings = Pick<QuotaSettings, 'prices' | 'billing' | 'currency' | 'cnyPerUsd' | 'holidays'>

/** Returns the cost for reports, or `undefined` if `charge` is an estimate. */
export function getKnownCost({ amount, basis }: Charge): Money | undefined {
  return basis === 'vendor' || basis === 'fallback' ? undefined : amount
}

export class PriceCalculator {
  readonly catalog = new PriceCatalog()
  /** The user's prices, by lowercase `model` or `route/model`. */
  userPrices = new Map<string, ModelPrice>()
  readonly #settings: PriceSettings

  constructor(settings: PriceSettings) {
    this.#settings = settings
    this.setStoredPrices({})
  }

  setStoredPrices(storedPrices: Readonly<Record<string, ModelPrice>>): void {
    const entries = [...Object.entries(this.#settings.prices), ...Object.entries(storedPrices)]
    this.userPrices = new Map(entries.map(([name, price]) => [name.toLowerCase(), price]))
  }

  computeCharge({ route, model, url, at }: PricingContext, tokens: TokenCounts): Charge {
    const configuredBilling = new Map<string, Billing>(Object.entries(this.#settings.billing)).get(route)
    const billing = configuredBilling ?? inferBilling(route, model, url)
    const isUnmetered = billing === 'local' || billing === 'flat-rate'
    const modelPrice = isUnmetered && configuredBilling ? undefined : this.userPrices.get(model.toLowerCase())
    const price = this.userPrices.get(`${route}/${model}`.toLowerCase()) ?? modelPrice
    if (price)
      return {
        basis: 'price',
        amount: this.toMoney(applyRates(price, tokens), price.currency ?? this.#settings.currency),
      }
    if (isUnmetered) return { basis: billing, amount: ZERO_COST }
    const providerId = url?.startsWith('https:') ? this.catalog.findProviderId(url) : undefined
    const listPrice = this.#computeListPrice({ model, providerId, at }, tokens)
    if (listPrice) return { basis: providerId || billing ? 'price' : 'vendor', amount: listPrice }
    const vendorPrice = this.#computeListPrice({ model: model.replace(/^.*\//, ''), providerId: undefined, at }, tokens)
    if (vendorPrice) return { basis: billing ? 'price' : 'vendor', amount: vendorPrice }
    return { basis: 'fallback', amount: this.toMoney(applyRates(FALLBACK_RATES, tokens), 'USD') }
  }

  getBasis(pricingContext: PricingContext): Charge['basis'] {
    return this.computeCharge(pricingContext, NO_TOKENS).basis
  }

  isFree(pricingContext: PricingContext): boolean {
    return getKnownCost(this.computeCharge(pricingContext, SAMPLE_TOKENS))?.USD === 0
  }

  toMoney(amount: number, currency: Currency): Money {
    const { cnyPerUsd } = this.#settings
    return currency === 'USD' ? { USD: amount, CNY: amount * cnyPerUsd } : { USD: amount / cnyPerUsd, CNY: amount }
  }

  #computeListPrice(query: ListPriceQuery, tokens: TokenCounts): Money | undefined {
    const tariff = (query.providerId ?? 'deepseek') === 'deepseek' && findDeepSeekTariff(query.model, query.at)
    if (tariff && !this.#isSuperseded(tariff.peak.USD, query)) {
      const factor = getPriceFactor(query.at, this.#settings.holidays)
      return { USD: applyRates(tariff.peak.USD, tokens) * factor, CNY: applyRates(tariff.peak.CNY, tokens) * factor }
    }
    const amount = this.catalog.computeListPrice(query, tokens)
    return amount === undefined ? undefined : this.toMoney(amount, 'USD')
  }

  /** Whether imported prices state another peak price than the bundled DeepSeek tariff. */
  #isSuperseded(peakRates: TokenRates, query: ListPriceQuery): boolean {
    if (!this.catalog.imported) return false
    const peakPrice = this.catalog.computeListPrice({ ...query, at: new Date(query.at).setUTCHours(2) }, SAMPLE_TOKENS)
    return peakPrice !== undefined && Math.abs(peakPrice - applyRates(peakRates, SAMPLE_TOKENS)) > 1e-6
  }
}

function applyRates({ input, output, cacheRead = input, cacheWrite = input }: TokenRates, tokens: TokenCounts): number {
  const cacheWriteUnits = tokens.cacheWrite + (tokens.cacheWrite1h ?? 0) * (ONE_HOUR_WRITE_FACTOR - 1)
  return (
    (tokens.input * input + tokens.cacheRead * cacheRead + cacheWriteUnits * cacheWrite + tokens.output * output) / 1e6
  )
}
