import { randomUUID } from 'node:crypto'
import type { NotificationTarget } from '../config/notify-schema.ts'
import type { Storage } from '../storage/storage.ts'
import { CHAT_FORMATS } from './chat-formats.ts'
import { composeMessages } from './compose-messages.ts'
import { DeliveryLog, sanitizeDeliveryError } from './delivery-log.ts'
import { postRequest } from './post-request.ts'

/**
 * Sends one test message to `target`, without retries. Returns the sanitized error, or `undefined` after a success,
 * which clears the target's recorded failures.
 */
export async function sendTestMessage(storage: Storage, target: NotificationTarget): Promise<string | undefined> {
  const { url, secret } = target
  const format = CHAT_FORMATS[target.format]
  const event = {
    id: randomUUID(),
    event: 'test',
    at: new Date().toISOString(),
    text: 'Notifications reach this target.',
  } as const
  for (const message of composeMessages([event], format)) {
    const failure = await postRequest(url, format.createRequest({ ...message, secret }), format)
    if (failure) return sanitizeDeliveryError(url, failure.message)
  }
  new DeliveryLog(storage).clearFailures(url)
  return undefined
}
