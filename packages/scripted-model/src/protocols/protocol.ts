import type { Message, ToolDefinition } from '../request.ts'
import type { Usage } from '../steps.ts'

/** A reply with its call ids assigned and its arguments serialized. */
export interface ResolvedReply {
  text: string
  calls: { id: string; name: string; argumentsJson: string }[]
  usage: Usage
}

/** One wire format. `Body` is its JSON request body. */
export interface Protocol<Body> {
  name: 'chat-completions' | 'anthropic-messages'
  parseRequest(body: Body): { messages: Message[]; tools: ToolDefinition[] }
  /** Server-sent events, split so that a stream can be truncated between `content` and `ending`. */
  encodeReply(reply: ResolvedReply): { content: string; ending: string }
}

export type TextContent = string | { text?: string }[] | null | undefined

export function extractText(content: TextContent): string {
  return Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '')
}
