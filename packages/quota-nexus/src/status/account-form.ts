import { z } from '@dsh-belay/core-engine/config'
import { type PaneRequest, parseForm, type ValidatedField } from '@dsh-belay/core-engine/internal'
import { nameSchema, PROTOCOLS, PROVIDER, type Protocol, routeNameSchema } from '../config.ts'
import { createBilingualText } from '../messages.ts'
import type { QuotaService } from '../service.ts'
import { COUNT_REQUIREMENT, NAME_REQUIREMENT } from './field-requirements.ts'

export const DEFAULT_POOL = 'main'
export const PROTOCOL_LABELS: Record<Protocol, string> = {
  openai: 'OpenAI Chat Completions',
  'openai-responses': 'OpenAI Responses',
  deepseek: 'DeepSeek',
  anthropic: 'Anthropic',
  gemini: 'Gemini',
}

const keySchema = z.string().regex(/^[!-~]{1,4096}$/)
const optionalCountSchema = z.coerce.number().int().positive().nullable().default(null)

const NAME_FIELD: ValidatedField = {
  name: 'name',
  label: createBilingualText('Name', '名称'),
  type: 'text',
  requirement: createBilingualText(
    `${NAME_REQUIREMENT.en}, other than ${PROVIDER}`,
    `${NAME_REQUIREMENT.zh}，且不能是 ${PROVIDER}`,
  ),
  required: true,
}

/** The user's providers, then the built-in ones, which have the names of their protocols. */
function listProviderChoices({ pools }: QuotaService): { value: string; label: string }[] {
  return [
    ...pools.addedSetup.providers.map(({ name }) => ({ value: name, label: name })),
    ...PROTOCOLS.map((value) => ({ value, label: PROTOCOL_LABELS[value] })),
  ]
}

export function createAccountFields(service: QuotaService, isNew: boolean): ValidatedField[] {
  return [
    ...(isNew ? [NAME_FIELD] : []),
    {
      name: 'provider',
      label: createBilingualText('Provider', '服务商'),
      type: 'choice',
      choices: listProviderChoices(service),
      requirement: createBilingualText('there is no such provider', '没有这个服务商'),
      required: true,
    },
    {
      name: 'model',
      label: createBilingualText('Model', '模型'),
      type: 'text',
      placeholder: 'deepseek-v4-flash',
      requirement: NAME_REQUIREMENT,
      required: true,
    },
    {
      name: 'key',
      label: createBilingualText('API key', 'API 密钥'),
      type: 'secret',
      requirement: createBilingualText(
        'must be the key alone, without spaces or special characters',
        '只能填写密钥本身，不含空格或特殊字符',
      ),
      ...(isNew ? { required: true } : { placeholder: createBilingualText('unchanged', '不变') }),
    },
    {
      name: 'pool',
      label: createBilingualText('Pool', '账户池'),
      type: 'text',
      placeholder: DEFAULT_POOL,
      help: createBilingualText(
        'A pool appears as one model, and fails over between its accounts.',
        '账户池显示为一个模型，并在其中的账户之间自动切换。',
      ),
      requirement: NAME_REQUIREMENT,
    },
    {
      name: 'maxConcurrent',
      label: createBilingualText('Requests at once', '最大并发数'),
      type: 'text',
      placeholder: createBilingualText('no limit', '不限'),
      requirement: COUNT_REQUIREMENT,
    },
    {
      name: 'contextWindow',
      label: createBilingualText('Context window', '上下文窗口'),
      type: 'text',
      placeholder: createBilingualText('as the model', '随模型'),
      requirement: COUNT_REQUIREMENT,
    },
  ]
}

function createAccountSchema(service: QuotaService) {
  return z.object({
    provider: z.enum(listProviderChoices(service).map(({ value }) => value)),
    model: nameSchema,
    key: keySchema.optional(),
    pool: nameSchema.default(DEFAULT_POOL),
    maxConcurrent: optionalCountSchema,
    contextWindow: optionalCountSchema,
  })
}

export function parseNewAccount(service: QuotaService, request: PaneRequest) {
  const schema = createAccountSchema(service).extend({ name: routeNameSchema, key: keySchema })
  return parseForm(schema, createAccountFields(service, true), request)
}

export function parseAccountChange(service: QuotaService, request: PaneRequest) {
  return parseForm(createAccountSchema(service), createAccountFields(service, false), request)
}
