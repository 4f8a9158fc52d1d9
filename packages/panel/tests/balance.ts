import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { registerCleanup } from '@dsh-belay/testkit'

/** Starts a proxy to `modelUrl` that also serves DeepSeek's balance endpoint. Returns its URL. */
export async function startBalanceProxy(modelUrl, yuan) {
  const balance = { is_available: true, balance_infos: [{ currency: 'CNY', total_balance: yuan }] }
  const server = createServer((incoming, response) => {
    const { url, method, headers } = incoming
    if (url === '/user/balance') return response.end(JSON.stringify(balance))
    const forwardResponse = (upstream) => upstream.pipe(response.writeHead(upstream.statusCode, upstream.headers))
    incoming.pipe(request(modelUrl + url, { method, headers }, forwardResponse).on('error', () => response.destroy()))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  registerCleanup(() => server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}
