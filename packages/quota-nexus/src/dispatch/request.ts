/** Request inspection and retargeting. The host freezes messages, so results are memoized by object identity. */
import type { ContentBlock, GenerateOptions, LlmResolvedModelInfo, Message, StreamChunk } from '@deepseek-ai/dsh-llm'
import { estimateTokens, getOrCreate } from '@dsh-belay/core-engine/internal'
import { PROVIDER } from '../config.ts'

function memoize<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const cache = new WeakMap<Key, Value>()
  return (key) => getOrCreate(cache, key, compute)
}

const estimateObjectTokens = memoize((part: object) => estimateTokens(JSON.stringify(part)))

export const estimatePromptTokens = memoize(({ system = '', tools = [], messages }: GenerateOptions) =>
  messages.reduce(
    (sum, { content }) => sum + estimateObjectTokens(content),
    estimateTokens(system) + estimateObjectTokens(tools),
  ),
)

function containsImage(content: readonly ContentBlock[]): boolean {
  return content.some(
    (block) => block.type === 'image' || (block.type === 'tool-result' && containsImage(block.content)),
  )
}

export const hasImage = memoize(({ messages }: GenerateOptions) =>
  messages.some(({ content }) => containsImage(content)),
)

/** The host replays signed reasoning only to the route in `source`, so the pool is replaced there by the account. */
const attributeToAccount = memoize((message: Message): Message => {
  const { source } = message
  if (source.kind !== 'model') return message
  const { provider, model } = (source.replayState as { response?: Partial<typeof source> }).response ?? {}
  return provider && model ? { ...message, source: { ...source, provider, model } } : message
})

/**
 * Records `route` in a reply's replay state, which `attributeToAccount` reads. DeepSeek's adapter records only the
 * model.
 */
export function addReplayRoute(chunk: StreamChunk, route: string): StreamChunk {
  if (chunk.type !== 'finish') return chunk
  const state = chunk.replayState as { response?: object } | undefined
  if (!state?.response) return chunk
  return { ...chunk, replayState: { ...state, response: { provider: route, ...state.response } } }
}

function toReplayableMessage(message: Message): Message {
  const { source } = message
  return source?.kind === 'model' && source.provider === PROVIDER && source.replayState
    ? attributeToAccount(message)
    : message
}

/**
 * Rewrites a pool request for `target`. An unsupported reasoning effort falls back to the model's default. Title
 * requests disable reasoning because their token limit is too low.
 */
export function retargetRequest(target: LlmResolvedModelInfo, options: GenerateOptions): GenerateOptions {
  const request = {
    ...options,
    provider: target.provider,
    model: target.id,
    messages: options.messages.map(toReplayableMessage),
  }
  const requestedEffort = options.purpose === 'session-title' ? 'off' : options.reasoningEffort
  const effort = requestedEffort && target.reasoning?.efforts.find(({ id }) => id === requestedEffort)
  if (effort) request.reasoningEffort = effort.id
  else if (requestedEffort) delete request.reasoningEffort
  return request
}
