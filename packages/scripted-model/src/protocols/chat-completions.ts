import type { ToolDefinition } from '../request.ts'
import { extractText, type Protocol, type TextContent } from './protocol.ts'

export interface ChatCompletionsBody {
  model: string
  messages: { role: string; content?: TextContent; tool_call_id?: string }[]
  tools?: { function: ToolDefinition }[]
}

function encodeChunk(choice: object, fields?: object): string {
  const chunk = { id: 'scripted', object: 'chat.completion.chunk', choices: [{ index: 0, ...choice }], ...fields }
  return `data: ${JSON.stringify(chunk)}\n\n`
}

export const chatCompletions: Protocol<ChatCompletionsBody> = {
  name: 'chat-completions',

  parseRequest: ({ messages, tools = [] }) => ({
    messages: messages.map(({ role, content, tool_call_id }) => ({
      role,
      text: extractText(content),
      callId: tool_call_id,
    })),
    tools: tools.map((tool) => tool.function),
  }),

  encodeReply({ text, calls, usage }) {
    const callDeltas = calls.map(({ id, name, argumentsJson }, index) => ({
      tool_calls: [{ index, id, type: 'function', function: { name, arguments: argumentsJson } }],
    }))
    const finishChunk = encodeChunk(
      { delta: {}, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' },
      {
        usage: {
          prompt_tokens: usage.input,
          completion_tokens: usage.output,
          total_tokens: usage.input + usage.output,
          prompt_tokens_details: { cached_tokens: usage.cached ?? 0 },
        },
      },
    )
    return {
      content: [{ role: 'assistant', content: text }, ...callDeltas].map((delta) => encodeChunk({ delta })).join(''),
      ending: `${finishChunk}data: [DONE]\n\n`,
    }
  },
}
