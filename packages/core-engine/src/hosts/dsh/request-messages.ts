/** A request message in a format that is independent of the host version. Reasoning and system text are omitted. */
export type FlatMessage =
  /** `prompt` is the user's only outside a sub-agent. `checkpoint` is an earlier compaction's summary, unframed. */
  | { from: 'prompt' | 'agent' | 'checkpoint'; text: string }
  /** A prompt that the host does not attribute to the user. `source` is `schedule`, `im`, `webhook`, `guest` or `plugin`. */
  | { from: 'external'; text: string; source: string }
  /** A tool result with its call. `args` is the model's raw JSON, which may be invalid. */
  | { from: 'tool'; text: string; tool: string; args: string; isError: boolean }
  /** Context from the host or a plugin. `form` is the host's category, such as `catalog` or `relay`. */
  | { from: 'context'; text: string; source: string; form: string | undefined }

interface ContentBlock {
  type: string
  text?: string
  id?: string
  name?: string
  arguments?: string
  toolCallId?: string
  isError?: boolean
  content?: readonly ContentBlock[]
}

/** On 0.1.0-rc.8 a tool result is a block in a user message. On 0.4 it is a message with the role `tool`. */
export interface RequestMessage {
  id?: string
  role: string
  content: readonly ContentBlock[]
  toolCallId?: string
  isError?: boolean
  source?: {
    kind: string
    plugin?: string
    form?: string
    callId?: string
    rpcId?: string
    senderSessionId?: string
    principal?: unknown
  }
}

const COMPACTION_SOURCE = /^compact(?:-checkpoint)?$/
const EXTERNAL_SOURCES = new Set(['schedule', 'im', 'webhook'])
/**
 * Templates that host plugins submit with the source `user`: Claude Code mods, the timeline (which inserts a
 * model-written title) and `/goal`. A match only ever removes authority.
 */
const PLUGIN_TEMPLATE =
  /^(?:Message from the ".*" mod:\n|(?:Continue|User removed) task tree "|Reference attachments for the goal objective\.$)/
const SCHEDULE_PAYLOAD = /^(?:reminder_prompt|reminders)_json: (.*)$/m

/**
 * Whether the host attributes `message` to its owner. `principal` marks another caller, such as a LiveShare viewer,
 * and `rpcId` a prompt from the page. The caller must also exclude sub-agent sessions, whose prompts a model writes.
 */
export function isUserMessage({ source, content }: Pick<RequestMessage, 'source' | 'content'>): boolean {
  if (source?.kind !== 'user' || source.principal !== undefined) return false
  return source.rpcId !== undefined || !PLUGIN_TEMPLATE.test(extractText(content))
}

export function isCheckpointMessage({ role, source }: RequestMessage): boolean {
  return role === 'user' && COMPACTION_SOURCE.test(getMessageOrigin(source))
}

/** `delegatorId` is a sub-agent's parent session. On 0.4 its task and follow-ups are messages from that session. */
export function flattenMessages(messages: readonly RequestMessage[], delegatorId?: string): FlatMessage[] {
  const calls = new Map<string | undefined, ContentBlock | undefined>()
  const toToolResult = (
    callId: string | undefined,
    { content = [], isError = false }: ContentBlock | RequestMessage,
    defaultName = 'unknown',
  ): FlatMessage => {
    const { name = defaultName, arguments: args = '' } = calls.get(callId) ?? {}
    return { from: 'tool', text: extractText(content), tool: name, args, isError }
  }

  return messages.flatMap((message): FlatMessage[] => {
    const { role, content, source } = message
    if (role === 'tool') return [toToolResult(message.toolCallId, message)]
    const text = extractText(content)
    if (role === 'assistant') {
      const toolCalls = content.filter(({ type }) => type === 'tool-call')
      // With a duplicate id, one tool's output could be attributed to another, such as `ask_user_question`.
      for (const [id, blocks] of Map.groupBy(toolCalls, ({ id }) => id))
        calls.set(id, blocks.length === 1 ? blocks[0] : undefined)
      return text ? [{ from: 'agent', text }] : []
    }
    if (role !== 'user') return []
    if (delegatorId && source?.kind === 'agent-message' && source.senderSessionId === delegatorId)
      return [{ from: 'prompt', text }]
    // The answer to a question that timed out, in the same JSON as the tool's result.
    if (source?.kind === 'user-question-reply') return [toToolResult(source.callId, message, 'ask_user_question')]
    const results = content
      .filter(({ type }) => type === 'tool-result')
      .map((block) => toToolResult(block.toolCallId, block))
    return text ? [...results, ...classifyUserRoleMessage(message, text)] : results
  })
}

/** Returns the origin of a message: a plugin's name, in either log format, or a host source kind such as `user`. */
export function getMessageOrigin(source: RequestMessage['source']): string {
  return source?.plugin ?? source?.kind.replace(/^plugin:/, '') ?? 'unknown'
}

function classifyUserRoleMessage(message: RequestMessage, text: string): FlatMessage[] {
  const { source, content } = message
  // The first and last blocks are the host's frame. On 0.4 either may quote recent messages and tool results.
  if (isCheckpointMessage(message)) return [{ from: 'checkpoint', text: extractText(content.slice(1, -1)) }]
  if (isUserMessage(message)) return [{ from: 'prompt', text }]
  if (source?.kind === 'user') return [{ from: 'external', text, source: source.principal ? 'guest' : 'plugin' }]
  const origin = getMessageOrigin(source)
  if (!EXTERNAL_SOURCES.has(origin)) return [{ from: 'context', text, source: origin, form: source?.form }]
  const prompts = origin === 'schedule' ? extractScheduledPrompts(text) : [text]
  return prompts.map((prompt) => ({ from: 'external', text: prompt, source: origin }))
}

/** Removes the id and time of the occurrence, so that each delivery of a recurring prompt has the same text. */
function extractScheduledPrompts(text: string): string[] {
  try {
    const payload: string | { reminder_prompt: string }[] = JSON.parse(SCHEDULE_PAYLOAD.exec(text)?.[1] ?? '')
    return typeof payload === 'string' ? [payload] : payload.map(({ reminder_prompt }) => reminder_prompt ?? text)
  } catch {
    // A notice about a schedule has no payload.
    return [text]
  }
}

function extractText(content: readonly ContentBlock[]): string {
  return content.flatMap(({ type, text }) => (type === 'text' && text ? text : [])).join('\n')
}
