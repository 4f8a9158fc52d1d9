import type { IncomingHttpHeaders, IncomingMessage } from 'node:http'
import { json } from 'node:stream/consumers'
import { type AnthropicMessagesBody, anthropicMessages } from './protocols/anthropic-messages.ts'
import { type ChatCompletionsBody, chatCompletions } from './protocols/chat-completions.ts'
import type { Protocol } from './protocols/protocol.ts'

// Title and compaction requests are identified by their prompt prefix, because only one route marks them in a header.
const TITLE_PROMPT = 'Create a concise title for an AI coding-assistant session'
const COMPACTION_PROMPT = /^You are (?:now acting as a compaction engine|performing a CONTEXT CHECKPOINT COMPACTION)/

export type WireRequest = ChatCompletionsBody | AnthropicMessagesBody
export type RequestProtocol = Protocol<WireRequest>

export interface ToolDefinition {
  name: string
  description: string
  parameters: object
}

export interface Message {
  role: string
  text: string
  /** On a tool result: the call it answers. */
  callId: string | undefined
}

export interface ModelRequest {
  purpose: 'turn' | 'title' | 'compaction'
  /** Only the host's DeepSeek route sends one. */
  sessionId: string | undefined
  headers: IncomingHttpHeaders
  protocol: RequestProtocol['name']
  /** Exactly what was sent. Its shape depends on `protocol`; that of the other fields does not. */
  body: WireRequest
  system: string
  tools: ToolDefinition[]
  toolNames: string[]
  messages: Message[]
  /** The text of every message, joined. */
  text: string
  /** The latest tool result, or '' before the first. */
  lastResult: string
  /** The user-role messages after the last assistant message: prompts and plugin notices. */
  notices: string[]
}

/** Selects the wire format by the request path. */
export function selectProtocol({ url = '' }: IncomingMessage): RequestProtocol {
  return /\/messages(?:\?|$)/.test(url) ? anthropicMessages : chatCompletions
}

function classifyPurpose(headers: IncomingHttpHeaders, messages: Message[]): ModelRequest['purpose'] {
  if (messages[0]?.text.startsWith(TITLE_PROMPT)) return 'title'
  const isCompaction = headers['x-deepseek-harness-compact'] || COMPACTION_PROMPT.test(messages.at(-1)?.text ?? '')
  return isCompaction ? 'compaction' : 'turn'
}

export async function readRequest(incoming: IncomingMessage, protocol: RequestProtocol): Promise<ModelRequest> {
  const { headers } = incoming
  const body = (await json(incoming)) as WireRequest
  const { messages, tools } = protocol.parseRequest(body)
  const pendingMessages = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
  return {
    purpose: classifyPurpose(headers, messages),
    sessionId: incoming.headersDistinct['x-deepseek-harness-session-id']?.[0],
    headers,
    protocol: protocol.name,
    body,
    system: messages.find(({ role }) => role === 'system' || role === 'developer')?.text ?? '',
    tools,
    toolNames: tools.map(({ name }) => name),
    messages,
    text: messages.map(({ text }) => text).join('\n'),
    lastResult: messages.findLast(({ role }) => role === 'tool')?.text ?? '',
    notices: pendingMessages.filter(({ role }) => role === 'user').map(({ text }) => text),
  }
}
