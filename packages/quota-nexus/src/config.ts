import { definePluginConfig, z } from '@dsh-belay/core-engine/config'
import { registerSecret } from '@dsh-belay/core-engine/internal'

/** The provider under which the host lists the pools. */
export const PROVIDER = 'quota-nexus'
export const PROTOCOLS = ['openai', 'openai-responses', 'deepseek', 'anthropic', 'gemini'] as const
export const CURRENCIES = ['USD', 'CNY'] as const
export const STRATEGIES = ['sticky', 'priority', 'round-robin', 'least-recently-used'] as const
const MAX_POOL_SIZE = 20_000
const DAY_SECONDS = 86_400
/** Excludes API keys that are valid variable names, by their long run of letters and digits. */
const CREDENTIAL_NAME = /^(?!.*(?=[a-z]{0,19}\d)[a-z\d]{20})[a-z_]\w*$/i

/** The validation error quotes `value`, which may contain a secret, so it is registered for redaction. */
function rejectAsSecret(value: string): false {
  registerSecret(value)
  return false
}

/** Schema for a URL that is a secret or contains one. */
function createSecretUrlSchema(protocol: RegExp, error: string) {
  return z
    .string()
    .trim()
    .superRefine((url) => registerSecret(url))
    .pipe(z.url({ protocol, error }))
}

export const nameSchema = z
  .string()
  .trim()
  .min(1)
  .max(200)
  .regex(/^\P{Cc}*$/u, 'must be one line of text')
export const routeNameSchema = nameSchema.refine((name) => name !== PROVIDER, 'is the name of the pools themselves')
export const baseUrlSchema = z
  .url({ protocol: /^https?$/, error: 'must be an http or https URL', abort: true })
  .refine((url) => !/[@?#]/.test(url) || rejectAsSecret(url), 'must hold no password, query or fragment')
  .transform((url) => url.replace(/\/+$/, ''))

export const currencySchema = z.string().toUpperCase().pipe(z.enum(CURRENCIES, 'must be USD or CNY'))
/** Excludes `1.000` and `1,000`, which mean one in some locales and a thousand in others. */
const AMOUNT_TEXT = /^(?![1-9]\d{0,2}\.\d{3}$)(?:\d+\.?\d*|\.\d+)$/
const toAmount = (value: unknown) =>
  typeof value === 'string' && AMOUNT_TEXT.test(value.trim()) ? Number(value) : value
const perMillion = z.preprocess(toAmount, z.number().nonnegative())
const amount = perMillion.optional()
/** An amount as typed in the CLI or the web UI, where the dot is always a decimal point. */
export const typedAmountSchema = z
  .string()
  .trim()
  .regex(/^(?:\d{1,12}(?:\.\d*)?|\.\d+)$/, 'must be an amount such as 5 or 2.50')
  .transform(Number)

const account = z.strictObject({
  route: routeNameSchema,
  model: nameSchema,
  maxConcurrent: z.int().positive().optional(),
  balance: z.boolean().optional(),
})

const pool = z.strictObject({
  strategy: z.enum(STRATEGIES).default('sticky'),
  maxQueue: z.int().nonnegative().default(1000),
  accounts: z
    .array(account)
    .max(MAX_POOL_SIZE)
    .default([])
    .refine(
      (accounts) => new Set(accounts.map(({ route, model }) => `${route}\n${model}`)).size === accounts.length,
      'lists the same route and model twice',
    ),
})

const route = z.strictObject({
  protocol: z.enum(PROTOCOLS),
  baseURL: baseUrlSchema.optional(),
  apiKeyEnv: z
    .string()
    .refine(
      (name) => CREDENTIAL_NAME.test(name) || rejectAsSecret(name),
      'must be the name of a credential, such as WORK_API_KEY, not the key itself',
    ),
  contextWindow: z.int().positive().optional(),
})

const price = z.strictObject({
  input: perMillion,
  output: perMillion,
  cacheRead: perMillion.optional(),
  cacheWrite: perMillion.optional(),
  currency: currencySchema.optional(),
})

const schema = z.strictObject({
  pools: z.record(nameSchema, pool).default({}),
  routes: z.record(routeNameSchema, route).default({}),
  maxWaitSeconds: z.number().min(0).max(DAY_SECONDS).default(600),
  restSeconds: z.number().positive().max(3600).default(60),
  balancePollSeconds: z.number().positive().default(300),
  currency: currencySchema.default('USD'),
  cnyPerUsd: z.preprocess(toAmount, z.number().positive()).default(7),
  prices: z.record(nameSchema, price).default({}),
  billing: z.record(nameSchema, z.enum(['list-price', 'local', 'flat-rate'])).default({}),
  holidays: z.array(z.iso.date()).default([]),
  budgets: z.strictObject({ session: amount, daily: amount, monthly: amount }).default({}),
  webhook: createSecretUrlSchema(/^https?$/, 'must be an http or https URL').optional(),
  redis: createSecretUrlSchema(/^(redis|valkey)s?$/, 'must be a URL such as redis://host:6379').optional(),
})

export type QuotaSettings = z.infer<typeof schema>
export type PoolSettings = z.infer<typeof pool>
export type AccountSettings = z.infer<typeof account>
export type RouteSettings = z.infer<typeof route>
export type Protocol = RouteSettings['protocol']
export type ModelPrice = z.infer<typeof price>
export type Billing = QuotaSettings['billing'][string]
export type Currency = QuotaSettings['currency']

export const EMPTY_POOL: PoolSettings = pool.parse({})
export const Config = definePluginConfig('belay-quota-nexus', schema)
