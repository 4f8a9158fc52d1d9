import type { Message } from '../request.ts'
import { extractText, type Protocol, type TextContent } from './protocol.ts'

interface ContentBlock {
  type: string
  text?: string
  tool_use_id?: string
  content?: TextContent
}

export interface AnthropicMessagesBody {
  model: string
  system?: TextContent
  messages: { role: string; content: string | ContentBlock[] }[]
  tools?: { name: string; description: string; input_schema: object }[]
}

/** The protocol merges adjacent tool results and user messages into one message, with a block for each. */
function splitMessage({ role, content }: AnthropicMessagesBody['messages'][number]): Message[] {
  if (role !== 'user' || typeof content === 'string') return [{ role, text: extractText(content), callId: undefined }]
  return content.map((block) =>
    block.type === 'tool_result'
      ? { role: 'tool', text: extractText(block.content), callId: block.tool_use_id }
      : { role, text: block.text ?? '', callId: undefined },
  )
}

function encodeEvent(type: string, fields?: object): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`
}

export const anthropicMessages: Protocol<AnthropicMessagesBody> = {
  name: 'anthropic-messages',

  parseRequest: ({ system, messages, tools = [] }) => ({
    messages: [...(system ? [{ role: 'system', content: extractText(system) }] : []), ...messages].flatMap(
      splitMessage,
    ),
    tools: tools.map(({ name, description, input_schema }) => ({ name, description, parameters: input_schema })),
  }),

  encodeReply({ text, calls, usage: { input, output, cached = 0 } }) {
    const blocks = [
      ...(text ? [{ start: { type: 'text', text: '' }, delta: { type: 'text_delta', text } }] : []),
      ...calls.map(({ id, name, argumentsJson }) => ({
        start: { type: 'tool_use', id, name, input: {} },
        delta: { type: 'input_json_delta', partial_json: argumentsJson },
      })),
    ]
    // `input_tokens` excludes cache reads, unlike `prompt_tokens` in chat completions.
    const usage = { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: 0 }
    const message = { id: 'scripted', type: 'message', role: 'assistant', content: [], usage }
    const blockEvents = blocks.flatMap(({ start, delta }, index) => [
      encodeEvent('content_block_start', { index, content_block: start }),
      encodeEvent('content_block_delta', { index, delta }),
      encodeEvent('content_block_stop', { index }),
    ])
    const delta = { stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn' }
    return {
      content: encodeEvent('message_start', { message }) + blockEvents.join(''),
      ending: encodeEvent('message_delta', { delta, usage: { output_tokens: output } }) + encodeEvent('message_stop'),
    }
  },
}
