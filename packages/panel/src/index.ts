import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-host-webserver'
import type {} from '@dsh-belay/core-engine'
import { definePluginConfig, z } from '@dsh-belay/core-engine/config'
import { ROUTE } from './protocol.ts'
import { ChangeFeed } from './server/change-feed.ts'
import { getGuardStatus } from './server/guard-status.ts'
import { Pairing } from './server/pairing.ts'
import { createReportHandlers } from './server/report-handlers.ts'
import { createHandler } from './server/routes.ts'
import { createStatusHandlers } from './server/status-handlers.ts'

export const name = 'belay-panel'
export const inject = ['belay']
export const Config = definePluginConfig(name, z.strictObject({}))

export function apply(ctx: Context): void {
  const { host, status, storage } = ctx.belay
  ctx.inject(['webServer'], (web) => {
    const feed = new ChangeFeed(status, () => storage.getDataVersion())
    const handler = createHandler({
      feed,
      apiHandlers: {
        ...createStatusHandlers(status),
        ...createReportHandlers(ctx.belay),
        language: (input) => host.setPageLanguage(z.object({ language: z.enum(['en', 'zh']) }).parse(input).language),
        guard: () => getGuardStatus(ctx.belay, listRowIds(ctx)),
      },
      pairing: new Pairing(storage, (line) => process.stderr.write(`${line}\n`)),
      access: (request) => host.getWebAccess(request),
    })
    web.effect(() => () => feed.close())
    web.effect(() => web.webServer.register({ kind: 'prefix', path: ROUTE, handler }))
  })
}

function listRowIds(ctx: Context): string[] {
  const loader = ctx.get('loader') as { entries(): Iterable<{ options: { id: string } }> }
  return Array.from(loader.entries(), ({ options }) => options.id)
}
