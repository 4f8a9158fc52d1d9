import { type ServerResponse, STATUS_CODES } from 'node:http'
import type { RequestProtocol } from './request.ts'
import type { Fault, Reply, Usage } from './steps.ts'

function serializeBody(value: object | string): string {
  return typeof value === 'string' ? value : JSON.stringify(value)
}

export function sendFault(response: ServerResponse, { status, headers, body }: Fault): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers })
  response.end(serializeBody(body ?? { error: { message: STATUS_CODES[status] } }))
}

/** Streams `reply` in the wire format `protocol`. `callIds[i]` identifies `reply.calls[i]`. */
export function sendReply(
  response: ServerResponse,
  protocol: RequestProtocol,
  reply: Reply & { usage: Usage },
  callIds: string[],
): void {
  const { text = '', usage, headers, cut } = reply
  const calls = (reply.calls ?? []).map(({ name, args }, index) => ({
    id: callIds[index] ?? '',
    name,
    argumentsJson: serializeBody(args),
  }))
  const { content, ending } = protocol.encodeReply({ text, calls, usage })
  response.writeHead(200, { 'content-type': 'text/event-stream', ...headers })
  if (cut) response.write(content, () => response.destroy())
  else response.end(content + ending)
}
