import type { IncomingMessage } from 'node:http'
import type { Context } from '@deepseek-ai/cordis'

/** `anonymous` is a same-origin request to a host without authentication, which any local process can make. */
export type WebAccess = 'foreign' | 'signed-out' | 'signed-in' | 'anonymous'

interface WebServices {
  /** Absent on 0.1.0-rc.8. `connection.admit` would require the caller to inject this service. */
  'connection:authentication'?: { authenticate(request: IncomingMessage): { peer?: { principal: { kind: string } } } }
  webRuntime?: { trustedHosts: readonly string[] }
}

const LOOPBACK = /^(?:localhost|\[::1\]|127(?:\.\d+){3})$/

export function classifyWebAccess(ctx: Context, request: IncomingMessage): WebAccess {
  const services: { get<Name extends keyof WebServices>(name: Name): WebServices[Name] } = ctx
  const authentication = services.get('connection:authentication')
  if (!authentication) {
    return isSameOriginRequest(request, services.get('webRuntime')?.trustedHosts ?? []) ? 'anonymous' : 'foreign'
  }
  const { peer } = authentication.authenticate(request)
  // The host has checked Host and Origin, but accepts `same-site`, which a page on another local port sends.
  if ((request.headers['sec-fetch-site'] ?? 'same-origin') !== 'same-origin') return 'foreign'
  if (!peer) return 'signed-out'
  // The host also admits peers that are not its owner, such as LiveShare viewers.
  return peer.principal.kind === 'owner' ? 'signed-in' : 'foreign'
}

/** `Host` prevents DNS rebinding; `Origin` and `Sec-Fetch-Site` block pages from another site or local port. */
function isSameOriginRequest({ headers }: IncomingMessage, trustedHosts: readonly string[]): boolean {
  const address = URL.parse(`http://${headers.host ?? ''}`)
  if (!address) return false
  const isTrusted = (entry: string) => [address.host, address.hostname].includes(entry.toLowerCase())
  const { origin, 'sec-fetch-site': site = 'same-origin' } = headers
  return (
    (LOOPBACK.test(address.hostname) || trustedHosts.some(isTrusted)) &&
    (origin === undefined || URL.parse(origin)?.host === address.host) &&
    site === 'same-origin'
  )
}
