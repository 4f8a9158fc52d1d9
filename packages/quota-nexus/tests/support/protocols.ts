/** Stream encoders for each protocol. `usage.input` is the uncached part; each protocol reports usage differently. */
export interface Usage {
  input: number
  cacheRead: number
  cacheWrite: number
  output: number
  reasoning: number
  cacheWrite1h?: number
}

export interface ProtocolEncoder {
  path: RegExp
  /** Encodes the events up to and including `text`. */
  start(text: string, usage: Usage): string
  end(text: string, usage: Usage | undefined): string
  /** Encodes a tool call, which is sent between `start` and `end`. */
  call(name: string, args: object): string
}

const formatData = (payload: object) => `data: ${JSON.stringify(payload)}\n\n`
const formatEvents = (...list: { type: string; [field: string]: unknown }[]) =>
  list.map((event) => `event: ${event.type}\n${formatData(event)}`).join('')
const sumPromptTokens = (usage: Usage) => usage.input + usage.cacheRead + usage.cacheWrite

const chat: ProtocolEncoder = {
  path: /\/chat\/completions$/,
  start: (content) => formatData({ id: 'c', choices: [{ index: 0, delta: { role: 'assistant', content } }] }),
  call(name, args) {
    const tool_calls = [{ index: 0, id: 'call_1', function: { name, arguments: JSON.stringify(args) } }]
    return formatData({ id: 'c', choices: [{ index: 0, delta: { tool_calls } }] })
  },
  end: (_text, usage) =>
    `${formatData({
      id: 'c',
      choices: [{ index: 0, delta: {}, finish_reason: 'stop' }],
      usage: usage && {
        prompt_tokens: sumPromptTokens(usage),
        completion_tokens: usage.output,
        prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
        completion_tokens_details: { reasoning_tokens: usage.reasoning },
      },
    })}data: [DONE]\n\n`,
}

const item = (text: string) => ({
  type: 'message',
  id: 'msg_1',
  role: 'assistant',
  content: [{ type: 'output_text', text }],
})

const responses: ProtocolEncoder = {
  path: /\/responses$/,
  start: (delta) =>
    formatEvents(
      { type: 'response.created', response: { id: 'resp_1' } },
      { type: 'response.output_item.added', output_index: 0, item: { ...item(''), content: [] } },
      { type: 'response.output_text.delta', output_index: 0, delta },
    ),
  call(name, args) {
    const item = { type: 'function_call', id: 'fc_1', call_id: 'call_1', name, arguments: JSON.stringify(args) }
    return formatEvents(
      ...['added', 'done'].map((when) => ({ type: `response.output_item.${when}`, output_index: 1, item })),
    )
  },
  end: (text, usage) =>
    formatEvents(
      { type: 'response.output_item.done', output_index: 0, item: item(text) },
      {
        type: 'response.completed',
        response: {
          status: 'completed',
          usage: usage && {
            input_tokens: sumPromptTokens(usage),
            output_tokens: usage.output,
            input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
          },
        },
      },
    ),
}

const messages: ProtocolEncoder = {
  path: /\/v1\/messages$/,
  start: (text, { input, cacheRead, cacheWrite, cacheWrite1h = 0 }) =>
    formatEvents(
      {
        type: 'message_start',
        message: {
          id: 'msg_1',
          usage: {
            input_tokens: input,
            cache_read_input_tokens: cacheRead,
            cache_creation_input_tokens: cacheWrite,
            cache_creation: {
              ephemeral_5m_input_tokens: cacheWrite - cacheWrite1h,
              ephemeral_1h_input_tokens: cacheWrite1h,
            },
            output_tokens: 0,
          },
        },
      },
      { type: 'content_block_start', index: 0, content_block: { type: 'thinking', thinking: '' } },
      { type: 'content_block_delta', index: 0, delta: { type: 'thinking_delta', thinking: 'Hmm.' } },
      { type: 'content_block_delta', index: 0, delta: { type: 'signature_delta', signature: 'signed-thought' } },
      { type: 'content_block_stop', index: 0 },
      { type: 'content_block_start', index: 1, content_block: { type: 'text', text: '' } },
      { type: 'content_block_delta', index: 1, delta: { type: 'text_delta', text } },
    ),
  call: (name, args) =>
    formatEvents(
      { type: 'content_block_start', index: 2, content_block: { type: 'tool_use', id: 'call_1', name, input: {} } },
      {
        type: 'content_block_delta',
        index: 2,
        delta: { type: 'input_json_delta', partial_json: JSON.stringify(args) },
      },
      { type: 'content_block_stop', index: 2 },
    ),
  end: (_text, usage) =>
    formatEvents(
      { type: 'content_block_stop', index: 1 },
      { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: usage?.output } },
      { type: 'message_stop' },
    ),
}

const gemini: ProtocolEncoder = {
  path: /:streamGenerateContent$/,
  start: (text) => formatData({ candidates: [{ content: { role: 'model', parts: [{ text }] } }] }),
  call: (name, args) =>
    formatData({ candidates: [{ content: { role: 'model', parts: [{ functionCall: { name, args } }] } }] }),
  end: (_text, usage) =>
    formatData({
      candidates: [{ finishReason: 'STOP' }],
      usageMetadata: usage && {
        promptTokenCount: sumPromptTokens(usage),
        cachedContentTokenCount: usage.cacheRead,
        candidatesTokenCount: usage.output - usage.reasoning,
        thoughtsTokenCount: usage.reasoning,
      },
    }),
}

export const PROTOCOL_ENCODERS = [chat, responses, messages, gemini]
