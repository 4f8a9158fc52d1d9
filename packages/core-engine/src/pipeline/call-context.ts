import type { ToolCallContext } from '../model/gate.ts'
import type { ToolAdapter } from './tool-adapter.ts'

type CallOrigin = Pick<ToolCallContext, 'tool' | 'args' | 'session' | 'remote' | 'signal'> & {
  previous?: ToolCallContext
  assumeUnsaved?: boolean
}

/** The state that the evaluations of one call share. */
class CallToken {
  readonly tools: ToolAdapter
  summary: string | undefined

  constructor(tools: ToolAdapter) {
    this.tools = tools
  }
}

/** No verdict depends on the summary, so it is redacted on first use, and once for all evaluations of a call. */
const LAZY_SUMMARY: PropertyDescriptor = {
  enumerable: true,
  get(this: ToolCallContext & { token: CallToken }) {
    this.token.summary ??= this.token.tools.summarizeCall(this.tool, this.args)
    return this.token.summary
  },
}

export function createCallContext(
  { tool, args, session, remote, signal, previous, assumeUnsaved = false }: CallOrigin,
  { effects, invocations, impact }: Pick<ToolCallContext, 'effects' | 'invocations' | 'impact'>,
  tools: ToolAdapter,
): ToolCallContext {
  const { kind, source, interactive } = tools.describeCall(tool, args)
  const call: Omit<ToolCallContext, 'summary'> = {
    id: previous?.id ?? createCallId(),
    token: previous?.token ?? new CallToken(tools),
    tool,
    args,
    kind,
    source,
    interactive,
    session,
    remote,
    effects,
    invocations,
    impact,
    assumeUnsaved,
    recheck: previous !== undefined,
    signal,
  }
  return Object.defineProperty(call, 'summary', LAZY_SUMMARY) as ToolCallContext
}

const CALL_ID_LENGTH = 8
const CALL_ID_ALPHABET = '0123456789abcdefghijklmnopqrstuvwxyz'

/** A call id must be unique, but it is no secret: the agent reads it in each refusal. */
function createCallId(): string {
  let id = ''
  while (id.length < CALL_ID_LENGTH) id += CALL_ID_ALPHABET.charAt(Math.random() * CALL_ID_ALPHABET.length)
  return id
}
