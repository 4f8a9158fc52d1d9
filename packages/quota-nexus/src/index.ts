import type { Context } from '@deepseek-ai/cordis'
import { createUserMessage } from '@deepseek-ai/dsh-llm'
import type {} from '@dsh-belay/core-engine'
import { getErrorMessage } from '@dsh-belay/core-engine/internal'
import type { QuotaSettings } from './config.ts'
import { Dispatcher } from './dispatch/dispatcher.ts'
import { subscribeToHttpEvents } from './dispatch/http-exchange.ts'
import { ApiKeyStore } from './dsh/api-keys.ts'
import { HostNotifier } from './dsh/notifier.ts'
import { RouteRegistrar } from './dsh/route-registrar.ts'
import { createQuotaService } from './service.ts'
import { createReportPart } from './status/report-source.ts'
import { createQuotaSection, createStatusTool } from './status/section.ts'

/** How often a host with a budget looks for the spending of other processes, to warn its idle sessions. */
const BUDGET_POLL_INTERVAL_MS = 2000

export { Config } from './config.ts'
export const name = 'belay-quota-nexus'
export const inject = ['belay', 'llm', 'sessions']

export async function apply(ctx: Context, settings: QuotaSettings): Promise<void> {
  const { belay } = ctx
  const notifier = new HostNotifier(ctx)
  const isObserving = () => belay.mode === 'observe'
  const service = createQuotaService(settings, { storage: belay.storage, notifier, isObserving })
  const dispatcher = new Dispatcher({
    dependencies: service,
    llm: ctx.llm,
    getSession: (id) => {
      const session = ctx.sessions.get(id)
      return session && belay.host.getSession({ session })
    },
    isObserving,
    showCountdown: notifier.showCountdown,
  })
  const keys = new ApiKeyStore(ctx, service.pools)
  const routes = new RouteRegistrar(ctx, { service, dispatcher, keys })

  ctx.effect(subscribeToHttpEvents)
  ctx.effect(() => {
    const stop = () => {
      notifier.close()
      dispatcher.close()
      return service.close()
    }
    process.once('exit', stop)
    return () => {
      process.off('exit', stop)
      return stop()
    }
  })
  ctx.on('llm/stream', (options, next) => dispatcher.interceptRequest(options, next))

  const checkKeys = () =>
    void keys
      .checkKeys(service.registry)
      .catch((error) =>
        notifier.notifyUser(`The routes' keys could not be read for redaction: ${getErrorMessage(error)}`),
      )
  const handleRoutesChange = () => {
    dispatcher.handleRoutesChange()
    checkKeys()
  }
  ctx.effect(() => belay.host.onModelsChange(handleRoutesChange))
  ctx.effect(() => belay.host.onSettingsChange(handleRoutesChange))
  ctx.inject(['credentials'], handleRoutesChange)
  ctx.effect(() =>
    belay.host.onCredentialChange((credential) => {
      checkKeys()
      for (const [route, name] of keys.getCredentialNames()) if (name === credential) dispatcher.resetRouteState(route)
    }),
  )

  const createTestMessage = () =>
    createUserMessage({ content: [{ type: 'text', text: 'Say OK.' }], source: { kind: 'user' } })
  const dependencies = {
    service,
    dispatcher,
    keys,
    routes,
    createTestMessage,
    listSessions: () => belay.listSessions(),
  }
  ctx.effect(() => belay.status.add(createQuotaSection(dependencies)))
  ctx.effect(() => belay.addTool(createStatusTool(dependencies)))
  ctx.effect(() => belay.addGate(notifier.createGate(() => service.store.flush())))
  ctx.effect(() => belay.addReportSource(async (scope) => createReportPart(service, belay.storage, scope)))
  ctx.effect(() => {
    const reloadSpending = () => service.budgets.areSet && service.store.exists && service.synchronizer.reloadState()
    const timer = setInterval(reloadSpending, BUDGET_POLL_INTERVAL_MS).unref()
    return () => clearInterval(timer)
  })

  void service.synchronizer.syncState()
  service.applyConfiguredPrices()
  service.pools.onChange = () => {
    routes.updateRoutes()
    notifier.notifyChanged()
  }
  routes.updateRoutes()
  await routes.ready
}
