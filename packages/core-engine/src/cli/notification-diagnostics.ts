import type { NotificationTarget } from '../config/notify-schema.ts'
import { DeliveryLog, getUrlOrigin } from '../notifications/delivery-log.ts'
import { countAbandonedItems } from '../notifications/outbox.ts'
import { sendTestMessage } from '../notifications/test-message.ts'
import type { Storage } from '../storage/storage.ts'
import { formatCount, sha256 } from '../util/text.ts'
import type { Diagnostic } from './cli.ts'

const FIX = 'Check the url, format and secret of that target, then run: belay doctor --notify'

/** A target of `notify` whose last delivery failed is a problem. Any other failure of the last week is a warning. */
export function diagnoseDeliveries(storage: Storage, targets: readonly NotificationTarget[]): Diagnostic[] {
  return new DeliveryLog(storage).listFailures().map(({ urlHash, origin, count, failedAt, error, hasRecovered }) => {
    const isConfigured = targets.some(({ url }) => sha256(url) === urlHash)
    const time = new Date(failedAt).toLocaleString('sv')
    return {
      level: isConfigured && !hasRecovered ? 'problem' : 'warning',
      text: `${formatCount(count, 'notification')} to ${origin} failed, the last at ${time}: ${error}`,
      fix: isConfigured ? FIX : 'Check that webhook, if you still use it. This warning expires after a week.',
    }
  })
}

/** Reports what a killed process or an unreachable receiver left in the outbox. */
export function diagnoseOutbox(storage: Storage): Diagnostic[] {
  return countAbandonedItems(storage).map(({ origin, count, firstQueuedAt }) => ({
    level: 'warning',
    text: `The queue for ${origin} has ${formatCount(count, 'undelivered notification')}, the first from ${new Date(firstQueuedAt).toLocaleString('sv')}.`,
    fix: 'DSH sends them when it next runs with that target, for up to a week. `belay report` shows what happened.',
  }))
}

export async function sendTestNotification(storage: Storage, target: NotificationTarget): Promise<Diagnostic> {
  const description = `the ${target.format} target at ${getUrlOrigin(target.url)}`
  const error = await sendTestMessage(storage, target)
  return error === undefined
    ? { level: 'ok', text: `A test message reached ${description}.` }
    : { level: 'problem', text: `A test message to ${description} failed: ${error}`, fix: FIX }
}
