import type { FinishReason, StreamChunk, TokenUsage } from '@deepseek-ai/dsh-llm'
import { estimateTokens } from '@dsh-belay/core-engine/internal'
import type { ClassifiedError } from '../accounts/classify-error.ts'
import type { Lease } from '../accounts/lease.ts'
import type { PricingContext } from '../usage/prices.ts'
import { NO_TOKENS, sumTokens, type TokenCounts } from '../usage/tokens.ts'
import type { UsageEntry } from '../usage/usage-tables.ts'
import { HttpExchange } from './http-exchange.ts'
import { estimatePromptTokens } from './request.ts'
import type { LlmRequestState } from './request-state.ts'

/** Failure codes that occur after the provider's final usage report. */
const COUNTED_FAILURES = new Set(['EMPTY_RESPONSE', 'CONTEXT_WINDOW_EXCEEDED'])

/** Anthropic reports this in `message_start`; the host's usage omits it. */
const ONE_HOUR_CACHE_WRITE = /"ephemeral_1h_input_tokens": ?(\d+)/

/** The host's adapters have already normalized each provider's counts, so they do not overlap. */
function toTokenCounts(usage: TokenUsage, exchange: HttpExchange): TokenCounts {
  const normalizeCount = (tokens = 0) => (tokens > 0 && Number.isFinite(tokens) ? Math.round(tokens) : 0)
  const cacheWrite = normalizeCount(usage.cacheWriteTokens)
  return {
    input: normalizeCount(usage.inputTokens),
    cacheRead: normalizeCount(usage.cacheReadTokens),
    cacheWrite,
    cacheWrite1h: cacheWrite && Math.min(Number(ONE_HOUR_CACHE_WRITE.exec(exchange.body)?.[1] ?? 0), cacheWrite),
    output: normalizeCount(usage.outputTokens),
    reasoning: normalizeCount(usage.reasoningTokens),
  }
}

/** One request to one account, with its streamed content and token usage. */
export class Attempt {
  readonly call: LlmRequestState
  readonly lease: Lease
  readonly exchange = new HttpExchange()
  readonly startedAt = Date.now()
  hasContent = false
  tokens = NO_TOKENS
  finishReason: FinishReason | undefined
  classifiedError: ClassifiedError | undefined
  #text = ''
  #textTokens = 0

  constructor(call: LlmRequestState, lease: Lease) {
    this.call = call
    this.lease = lease
  }

  get failure() {
    return this.finishReason?.kind === 'error' ? this.finishReason.failure : undefined
  }

  get pricingContext(): PricingContext {
    const { route, model } = this.lease.account
    return { at: this.startedAt, route: route.name, model, url: this.exchange.url }
  }

  recordChunk(chunk: StreamChunk): void {
    if (chunk.type === 'usage') this.tokens = toTokenCounts(chunk.usage, this.exchange)
    else if (chunk.type === 'finish') this.finishReason = chunk.reason
    else if (chunk.type !== 'block-start') this.hasContent = true
    if (chunk.type === 'text-delta' || chunk.type === 'reasoning-delta') this.#text += chunk.text
    else if (chunk.type === 'tool-call-delta') this.#text += chunk.argumentsDelta
  }

  /** Estimates the usage so far. Without provider counts, the whole prompt is assumed to be uncached. */
  estimateUsage(): TokenCounts {
    this.#textTokens += estimateTokens(this.#text)
    this.#text = ''
    const output = Math.max(this.tokens.output, this.#textTokens)
    if (sumTokens(this.tokens) > this.tokens.output) return { ...this.tokens, output }
    return { ...NO_TOKENS, input: estimatePromptTokens(this.call.options), output }
  }

  /** Returns `undefined` if the provider rejected the request, or another plugin handled it without sending it. */
  toUsageEntry(): UsageEntry | undefined {
    const { exchange, tokens, call, finishReason, failure } = this
    const isReported = sumTokens(tokens) > 0
    if (exchange.hasDelegated && !exchange.request) return undefined
    if (!isReported && (!exchange.request || (exchange.status ?? 200) >= 400 || (failure && !this.hasContent)))
      return undefined
    const isFinal =
      isReported && finishReason && (!('failure' in finishReason) || COUNTED_FAILURES.has(finishReason.failure.code))
    return {
      pricingContext: this.pricingContext,
      project: call.session?.places.workspace ?? '',
      session: call.billingSessionId ?? '',
      purpose: call.options.purpose ?? (call.session?.subagent ? 'subagent' : call.billingSessionId ? 'turn' : 'other'),
      tokens,
      estimate: isFinal ? undefined : this.estimateUsage(),
      durationMs: Date.now() - this.startedAt,
      waitMs: this.startedAt - call.idleSince,
    }
  }
}
