import {
  createLocalizedError,
  formatCount,
  type Pane,
  type PaneAction,
  type PaneItem,
  type PaneRequest,
  parseForm,
  type ValidatedField,
} from '@dsh-belay/core-engine/internal'
import { CURRENCIES, type ModelPrice } from '../config.ts'
import { type BilingualText, createBilingualText, formatAmountInput, formatMoney } from '../messages.ts'
import type { QuotaService } from '../service.ts'
import { loadPrices } from '../store/user-settings.ts'
import { updateListPrices } from '../sync/price-import.ts'
import { priceChangeSchema, setPrice, unsetPrice } from '../sync/user-controls.ts'
import { listUnpricedModels } from '../usage/report.ts'
import { AMOUNT_REQUIREMENT, NAME_REQUIREMENT } from './field-requirements.ts'
import { getPriceDateField } from './fields.ts'

const RATE_LABELS = {
  input: createBilingualText('Input', '输入'),
  output: createBilingualText('Output', '输出'),
  cacheRead: createBilingualText('Cache read', '缓存读取'),
  cacheWrite: createBilingualText('Cache write', '缓存写入'),
}
const RATE_NAMES = Object.keys(RATE_LABELS) as (keyof typeof RATE_LABELS)[]
const PER_MILLION = createBilingualText('per million tokens', '每百万 token')

const MODEL_FIELD: ValidatedField = {
  name: 'name',
  type: 'text',
  label: createBilingualText('Model', '模型'),
  help: createBilingualText(
    '`MODEL` for every account, or `ACCOUNT/MODEL` for one.',
    '填 `模型` 适用于所有账户，填 `账户/模型` 只适用于一个。',
  ),
  requirement: NAME_REQUIREMENT,
  required: true,
}

function createPriceFields({ settings }: QuotaService): ValidatedField[] {
  const rateFields = RATE_NAMES.map((name): ValidatedField => {
    const required = name === 'input' || name === 'output'
    const placeholder = required ? PER_MILLION : createBilingualText('same as input', '与输入相同')
    return { name, type: 'text', label: RATE_LABELS[name], placeholder, requirement: AMOUNT_REQUIREMENT, required }
  })
  const currencyField: ValidatedField = {
    name: 'currency',
    type: 'choice',
    label: createBilingualText('Currency', '币种'),
    placeholder: createBilingualText(`default (${settings.currency})`, `默认（${settings.currency}）`),
    choices: CURRENCIES.map((value) => ({ value, label: value })),
  }
  return [...rateFields, currencyField]
}

function savePrice(service: QuotaService, values: PaneRequest['values']): BilingualText {
  const change = parseForm(priceChangeSchema, [MODEL_FIELD, ...createPriceFields(service)], { values })
  return appendRepricedCount(createBilingualText('Saved.', '已保存。'), setPrice(service, change))
}

function appendRepricedCount(text: BilingualText, repricedCount: number): BilingualText {
  if (repricedCount === 0) return text
  return createBilingualText(
    `${text.en} Repriced ${formatCount(repricedCount, 'earlier request')}.`,
    `${text.zh}已为 ${repricedCount} 次先前的请求重新计价。`,
  )
}

/** Applies to an item whose id is `model` or `route/model`. */
export function createPriceAction(service: QuotaService): PaneAction {
  return {
    id: 'price',
    label: createBilingualText('Set price', '设置价格'),
    on: 'item',
    fields: createPriceFields(service),
    run: ({ itemId = '', values }) => savePrice(service, { ...values, name: itemId }),
  }
}

export function createPricesPane(service: QuotaService): Pane {
  const { store, prices, synchronizer } = service
  const listStoredNames = () => new Set(Object.keys(store.exists ? loadPrices(store) : {}))
  return {
    id: 'prices',
    title: createBilingualText('Prices', '价格'),
    layout: 'list',
    empty: createBilingualText(
      'List prices apply. Add a price for a model that you pay another price for, or that has none.',
      '当前按标价计费。如果某个模型的实际价格不同或没有标价，请为它添加价格。',
    ),
    actions: [
      {
        id: 'add',
        label: createBilingualText('Add price', '添加价格'),
        on: 'pane',
        fields: [MODEL_FIELD, ...createPriceFields(service)],
        run: ({ values }) => savePrice(service, values),
      },
      createUpdateAction(service),
      createPriceAction(service),
      {
        id: 'remove',
        label: createBilingualText('Remove', '删除'),
        on: 'item',
        confirm: createBilingualText(
          'Remove this price? Past costs stay as they are.',
          '删除这个价格？已记录的费用不变。',
        ),
        run({ itemId = '' }) {
          unsetPrice(service, itemId)
          return createBilingualText('Removed.', '已删除。')
        },
      },
    ],
    load() {
      if (store.exists) synchronizer.reloadState()
      const storedNames = listStoredNames()
      return {
        facts: [getPriceDateField(service)],
        items: [
          ...listUnpricedModels(store).map(toUnpricedItem),
          ...[...prices.userPrices].map(([name, price]) =>
            toPriceItem(service, { name, price, isStored: storedNames.has(name) }),
          ),
        ],
      }
    },
  }
}

function createUpdateAction(service: QuotaService): PaneAction {
  return {
    id: 'update',
    label: createBilingualText('Update list prices', '更新标价'),
    on: 'pane',
    fields: [
      {
        name: 'url',
        type: 'text',
        label: createBilingualText('Source URL', '来源地址'),
        placeholder: createBilingualText('the published genai-prices data', 'genai-prices 发布的数据'),
      },
    ],
    async run({ values }) {
      const url = URL.parse(values.url?.trim() || service.prices.catalog.defaultUrl)
      if (!url || !/^https?:$/.test(url.protocol))
        throw createLocalizedError(
          createBilingualText('Source URL: must be an http or https URL.', '来源地址：必须是 http 或 https 地址。'),
        )
      const { modelCount, repricedCount } = await updateListPrices(service, url)
      const text = createBilingualText(
        `Imported the prices of ${formatCount(modelCount, 'model')}.`,
        `已导入 ${modelCount} 个模型的价格。`,
      )
      return appendRepricedCount(text, repricedCount)
    },
  }
}

function toUnpricedItem(name: string): PaneItem {
  const badge = { text: createBilingualText('Used without a price', '已使用但没有价格'), tone: 'warning' } as const
  return { id: name, title: name, badges: [badge], actions: ['price'] }
}

function toPriceItem(
  { settings }: QuotaService,
  { name, price, isStored }: { name: string; price: ModelPrice; isStored: boolean },
): PaneItem {
  const { currency = settings.currency } = price
  return {
    id: name,
    title: name,
    subtitle: PER_MILLION,
    badges: isStored ? [] : [{ text: createBilingualText('From the config', '来自配置文件') }],
    facts: RATE_NAMES.map((rate) => ({
      label: RATE_LABELS[rate],
      value: formatMoney(price[rate] ?? price.input, currency),
    })),
    actions: isStored ? ['price', 'remove'] : ['price'],
    values: { ...Object.fromEntries(RATE_NAMES.map((rate) => [rate, formatAmountInput(price[rate])])), currency },
  }
}
