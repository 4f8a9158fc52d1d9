/** Routes that the host cannot declare: a second Gemini or DeepSeek key, or an account added in the web UI. */
import { resolveRetryPolicy } from '@deepseek-ai/dsh-llm'
import { PiAiAdapter, type PiAiAdapterOptions, type ResolvedPiAiProviderProfile } from '@deepseek-ai/dsh-llm-pi-ai'
import { type Api, createProvider, type Model, type Provider } from '@earendil-works/pi-ai'
import { anthropicMessagesApi } from '@earendil-works/pi-ai/api/anthropic-messages.lazy'
import { googleGenerativeAIApi } from '@earendil-works/pi-ai/api/google-generative-ai.lazy'
import { openAICompletionsApi } from '@earendil-works/pi-ai/api/openai-completions.lazy'
import { openAIResponsesApi } from '@earendil-works/pi-ai/api/openai-responses.lazy'
import { anthropicProvider } from '@earendil-works/pi-ai/providers/anthropic'
import { deepseekProvider } from '@earendil-works/pi-ai/providers/deepseek'
import { googleProvider } from '@earendil-works/pi-ai/providers/google'
import { openaiProvider } from '@earendil-works/pi-ai/providers/openai'
import type { Protocol, RouteSettings } from '../config.ts'
import { DEFAULT_CONTEXT_WINDOW } from '../dispatch/context-window.ts'
import type { RoutingSetup } from '../store/setup.ts'
import type { PriceCatalog } from '../usage/price-catalog.ts'

/** Used for a model missing from pi-ai's catalog. These sizes and `LIMITS` are the host's defaults. */
const UNKNOWN_MODEL = {
  reasoning: false,
  input: ['text' as const],
  contextWindow: DEFAULT_CONTEXT_WINDOW,
  maxTokens: 32_768,
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
}
const LIMITS = {
  streamIdleTimeoutMs: 300_000,
  maxRequestImageBytes: 20 * 1024 * 1024,
  maxRequestImages: 50,
  imageOffloadCountQuantum: 10,
  requestImageBudgetCount: 20,
  requestImagePixelBudget: 2048 * 2048,
}

/** Matches the host's DeepSeek route. pi-ai's default disables reasoning. */
const DEEPSEEK_DEFAULTS = { reasoning: 'high' } as const

const PROTOCOL_APIS: Record<
  Protocol,
  { api: Api; streams: typeof openAICompletionsApi; createVendorProvider(): Provider }
> = {
  openai: { api: 'openai-completions', streams: openAICompletionsApi, createVendorProvider: openaiProvider },
  'openai-responses': { api: 'openai-responses', streams: openAIResponsesApi, createVendorProvider: openaiProvider },
  deepseek: { api: 'openai-completions', streams: openAICompletionsApi, createVendorProvider: deepseekProvider },
  anthropic: { api: 'anthropic-messages', streams: anthropicMessagesApi, createVendorProvider: anthropicProvider },
  gemini: { api: 'google-generative-ai', streams: googleGenerativeAIApi, createVendorProvider: googleProvider },
}

/** Path suffixes that the adapter appends. Providers' docs often include them in the base URL. */
const ENDPOINTS: Partial<Record<Api, RegExp>> = {
  'openai-completions': /\/chat\/completions$/,
  'openai-responses': /\/responses$/,
  'anthropic-messages': /\/v1(?:\/messages)?$/,
}

function createModels(
  route: string,
  { protocol, baseURL, ...settings }: RouteSettings,
  { ids, priceCatalog }: { ids: Iterable<string>; priceCatalog: PriceCatalog },
): Model<Api>[] {
  const { api, createVendorProvider } = PROTOCOL_APIS[protocol]
  const provider = createVendorProvider()
  const catalog = provider.getModels()
  // All DeepSeek models need the same compatibility settings, and the catalog lacks the newest names.
  const fallbackModel = protocol === 'deepseek' ? catalog[0] : undefined
  return [...ids].map((id) => {
    const { compat, ...model }: Partial<Model<Api>> = catalog.find((entry) => entry.id === id) ?? fallbackModel ?? {}
    // The price data covers more models than pi-ai's catalog, and the user can update it.
    const contextWindow = settings.contextWindow ?? priceCatalog.findContextWindow(id, baseURL)
    return {
      ...UNKNOWN_MODEL,
      ...model,
      ...(compat && model.api === api && { compat }),
      ...(contextWindow && { contextWindow }),
      id,
      name: id,
      api,
      provider: route,
      baseUrl: baseURL?.replace(ENDPOINTS[api] ?? '', '') ?? provider.baseUrl ?? '',
    }
  })
}

/** Each route serves the models that the pools name for it. */
export function createProviderProfiles(
  { routes, pools }: RoutingSetup,
  priceCatalog: PriceCatalog,
): Map<string, ResolvedPiAiProviderProfile> {
  const members = Map.groupBy(
    Object.values(pools).flatMap(({ accounts }) => accounts),
    ({ route }) => route,
  )
  const profiles = Object.entries(routes).map(([route, settings]): [string, ResolvedPiAiProviderProfile] => {
    const piProvider = createProvider({
      id: route,
      name: route,
      auth: {
        apiKey: {
          name: route,
          resolve: async ({ credential }) => ({ auth: credential?.key ? { apiKey: credential.key } : {} }),
        },
      },
      models: createModels(route, settings, {
        ids: new Set(members.get(route)?.map(({ model }) => model)),
        priceCatalog,
      }),
      api: PROTOCOL_APIS[settings.protocol].streams(),
    })
    const retryPolicy = resolveRetryPolicy(undefined, route)
    const profile = {
      ...LIMITS,
      ...(settings.protocol === 'deepseek' && DEEPSEEK_DEFAULTS),
      provider: route,
      displayName: route,
      retryPolicy,
      piProvider,
      configuredMaxTokens: new Map(),
      modelErrors: new Map(),
    }
    return [route, profile]
  })
  return new Map(profiles)
}

/** The adapter's `auth` option is omitted: it stores sign-ins, and these routes always send an explicit key. */
export function createAdapter(options: PiAiAdapterOptions): PiAiAdapter {
  return new PiAiAdapter(options)
}
