import { Storage } from '@dsh-belay/core-engine/internal'
import { expect } from 'vitest'
import { Config } from '../../src/config.ts'
import { QuotaStore } from '../../src/store/store.ts'
import { PriceCalculator } from '../../src/usage/prices.ts'
import { UsageRecorder } from '../../src/usage/usage-recorder.ts'

export function openUsageRecorder(root, config?) {
  const store = new QuotaStore(new Storage(root), (message) => expect.fail(message))
  return { store, recorder: new UsageRecorder(store, new PriceCalculator(Config.parse(config)), () => {}) }
}

export const createUsageEntry = (overrides) => ({
  pricingContext: { at: Date.parse('2026-11-02T12:00'), route: 'r', model: 'm' },
  project: '/p',
  session: 's',
  purpose: 'turn',
  ...overrides,
})
