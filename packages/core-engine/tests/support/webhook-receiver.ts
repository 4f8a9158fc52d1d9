import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { registerCleanup } from '@dsh-belay/testkit'

type Reply = 'hang' | { status?: number; headers?: Record<string, string>; body?: string }

/** Starts a loopback receiver. It answers with `replies` in order, then with success; `'hang'` never answers. */
export async function startReceiver(replies: Reply[] = []) {
  const requests: { url: URL; headers: IncomingHttpHeaders; body: string; at: number }[] = []
  const server = createServer(async (request, response) => {
    const body = await text(request)
    requests.push({
      url: new URL(request.url ?? '', 'http://127.0.0.1'),
      headers: request.headers,
      body,
      at: Date.now(),
    })
    const reply = replies.shift() ?? {}
    if (reply === 'hang') return
    response.writeHead(reply.status ?? 200, reply.headers).end(reply.body ?? '{"code":0,"errcode":0}')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  registerCleanup(() => server.close().closeAllConnections())
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hooks/T0kenInThePath`,
    requests,
    listEvents: () => requests.flatMap(({ body }) => JSON.parse(body).events),
  }
}
