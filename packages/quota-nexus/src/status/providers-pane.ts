import { z } from '@dsh-belay/core-engine/config'
import {
  createLocalizedError,
  type Pane,
  type PaneAction,
  type PaneRequest,
  parseForm,
  type ValidatedField,
} from '@dsh-belay/core-engine/internal'
import { baseUrlSchema, nameSchema, PROTOCOLS } from '../config.ts'
import { createBilingualText } from '../messages.ts'
import { type AddedProvider, removeAddedEntry, saveProvider } from '../store/setup.ts'
import { applySetup, testAccount } from './account-actions.ts'
import { PROTOCOL_LABELS } from './account-form.ts'
import type { StatusDependencies } from './dependencies.ts'
import { NAME_REQUIREMENT } from './field-requirements.ts'

const NAME_FIELD: ValidatedField = {
  name: 'name',
  label: createBilingualText('Name', '名称'),
  type: 'text',
  requirement: NAME_REQUIREMENT,
  required: true,
}
const ENDPOINT_FIELDS: readonly ValidatedField[] = [
  {
    name: 'protocol',
    label: createBilingualText('Protocol', '协议'),
    type: 'choice',
    choices: PROTOCOLS.map((value) => ({ value, label: PROTOCOL_LABELS[value] })),
    required: true,
  },
  {
    name: 'baseURL',
    label: createBilingualText('Base URL', '接口地址'),
    type: 'text',
    placeholder: 'https://example.com/v1',
    requirement: createBilingualText(
      'must be an http or https URL with no password, query or fragment',
      '必须是 http 或 https 地址，且不含密码、查询参数或片段',
    ),
    required: true,
  },
]
const endpointSchema = z.object({ protocol: z.enum(PROTOCOLS), baseURL: baseUrlSchema })

function createProviderActions(dependencies: StatusDependencies): PaneAction[] {
  const { service, dispatcher } = dependencies
  const getProvider = ({ itemId }: PaneRequest): AddedProvider => {
    const provider = service.pools.addedSetup.providers.find(({ name }) => name === itemId)
    if (!provider)
      throw createLocalizedError({ en: `There is no provider "${itemId}".`, zh: `没有服务商“${itemId}”。` })
    return provider
  }
  const getProviderAccounts = (request: PaneRequest) =>
    service.pools.addedSetup.accounts.filter(({ provider }) => provider === getProvider(request).name)
  return [
    {
      id: 'add',
      label: createBilingualText('Add provider', '添加服务商'),
      on: 'pane',
      fields: [NAME_FIELD, ...ENDPOINT_FIELDS],
      async run(request) {
        const provider = parseForm(
          endpointSchema.extend({ name: nameSchema }),
          [NAME_FIELD, ...ENDPOINT_FIELDS],
          request,
        )
        const reservedNames = [...PROTOCOLS, ...service.pools.addedSetup.providers.map(({ name }) => name)]
        if (reservedNames.includes(provider.name))
          throw createLocalizedError({
            en: `There is already a provider "${provider.name}".`,
            zh: `已有名为“${provider.name}”的服务商。`,
          })
        saveProvider(service.store, provider)
        await applySetup(dependencies)
        return createBilingualText(
          `Added ${provider.name}. Now add an account for it.`,
          `已添加 ${provider.name}，请为它添加账户。`,
        )
      },
    },
    {
      id: 'edit',
      label: createBilingualText('Edit', '编辑'),
      on: 'item',
      submitLabel: createBilingualText('Save', '保存'),
      fields: ENDPOINT_FIELDS,
      async run(request) {
        saveProvider(service.store, { ...getProvider(request), ...parseForm(endpointSchema, ENDPOINT_FIELDS, request) })
        for (const { name } of getProviderAccounts(request)) dispatcher.resetRouteState(name)
        await applySetup(dependencies)
        return createBilingualText('Saved.', '已保存。')
      },
    },
    {
      id: 'test',
      label: createBilingualText('Test', '测试'),
      on: 'item',
      run(request) {
        const [account] = getProviderAccounts(request)
        if (!account)
          throw createLocalizedError({
            en: 'A test needs a key and a model. Add an account for this provider first.',
            zh: '测试需要密钥和模型，请先为该服务商添加账户。',
          })
        return testAccount(dependencies, service.registry.getAccount(account.name, account.model))
      },
    },
    {
      id: 'remove',
      label: createBilingualText('Remove', '删除'),
      on: 'item',
      confirm: createBilingualText('Remove this provider?', '删除这个服务商？'),
      async run(request) {
        const accountNames = getProviderAccounts(request).map(({ name }) => name)
        if (accountNames.length > 0)
          throw createLocalizedError({
            en: `Remove its accounts first: ${accountNames.join(', ')}.`,
            zh: `请先删除它的账户：${accountNames.join('、')}。`,
          })
        removeAddedEntry(service.store, 'providers', getProvider(request).name)
        await applySetup(dependencies)
        return createBilingualText('Removed.', '已删除。')
      },
    },
  ]
}

export function createProvidersPane(dependencies: StatusDependencies): Pane {
  return {
    id: 'providers',
    title: createBilingualText('Providers', '服务商'),
    layout: 'list',
    empty: createBilingualText(
      'DeepSeek, OpenAI, Anthropic and Gemini are built in. Add a provider to use another address, such as a gateway.',
      'DeepSeek、OpenAI、Anthropic 和 Gemini 已内置。要使用其他地址（如网关），请添加服务商。',
    ),
    actions: createProviderActions(dependencies),
    load: () => ({
      items: dependencies.service.pools.addedSetup.providers.map(({ name, protocol, baseURL }) => ({
        id: name,
        title: name,
        subtitle: baseURL,
        badges: [{ text: PROTOCOL_LABELS[protocol] }],
        actions: ['edit', 'test', 'remove'],
        values: { protocol, baseURL },
      })),
    }),
  }
}
