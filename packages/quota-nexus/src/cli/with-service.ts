import { CoreConfig } from '@dsh-belay/core-engine/config'
import type { CliContext } from '@dsh-belay/core-engine/internal'
import type { Notifier } from '../alerts/notifier.ts'
import { Config, PROVIDER } from '../config.ts'
import { formatLocalDay } from '../messages.ts'
import { createQuotaService, type QuotaService } from '../service.ts'
import { queryUsage } from '../usage/report.ts'

/** Commands include errors in their result. */
const SILENT_NOTIFIER: Notifier = {
  notifyUser() {},
  notifySession() {},
  notifyBudgetLevel() {},
  notifyChanged() {},
  postWebhook() {},
  listActiveSessionIds: () => [],
}

/** Runs `callback` on the stored state. */
export async function withQuotaService<Result>(
  cli: CliContext,
  callback: (service: QuotaService) => Promise<Result> | Result,
): Promise<Result> {
  const settings = Config.parse(await cli.loadSettings(PROVIDER))
  const { mode } = CoreConfig.parse(await cli.loadSettings('core-engine'))
  const service = createQuotaService(settings, {
    storage: cli.storage,
    notifier: SILENT_NOTIFIER,
    isObserving: () => mode === 'observe',
  })
  try {
    if (service.store.exists) service.synchronizer.reloadState()
    for (const row of queryUsage(service.store, { by: ['account', 'model'], since: formatLocalDay(Date.now()) })) {
      service.registry.getAccount(row.account ?? '', row.model ?? '').isInUse = true
    }
    return await callback(service)
  } finally {
    await service.close()
  }
}
