import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { NotificationTarget } from '../config/notify-schema.ts'
import type { Notification, NotificationEvent } from '../model/notification.ts'
import { getRootSession } from '../model/session.ts'
import type { Storage } from '../storage/storage.ts'
import type { Logger } from '../util/logger.ts'
import { redactSecrets, registerSecret } from '../util/redact.ts'
import { escapeControlCharacters, truncateText } from '../util/text.ts'
import { CHAT_FORMATS, type ChatFormat, type OutgoingEvent, type WebhookRequest } from './chat-formats.ts'
import { composeMessages } from './compose-messages.ts'
import { DeliveryLog, getUrlOrigin, sanitizeDeliveryError } from './delivery-log.ts'
import { Outbox } from './outbox.ts'
import { postRequest } from './post-request.ts'

const MAX_TEXT_LENGTH = 2000
const MAX_RETRY_AFTER_MS = 3_600_000

const DEFAULT_TIMING = {
  /** How long the first event of a burst waits for further ones. */
  burstWindowMs: 500,
  /** DingTalk and WeCom accept 20 messages a minute. */
  messageIntervalMs: 3500,
  retryDelaysMs: [1000, 4000, 15_000, 60_000, 300_000] as readonly number[],
  /** Replaces `retryDelaysMs` during `close`. */
  closingRetryDelayMs: 300,
  /** DSH gives its plugins five seconds to shut down. */
  closeTimeoutMs: 3500,
  /** A question that is resolved sooner had an attentive user, or nobody to ask. */
  questionDelayMs: 2000,
}

interface QueuedPayload {
  id: string
  payload: object
}

interface NotifierOptions {
  /** Called for each notification, so that the targets can change at run time. */
  listTargets: () => readonly NotificationTarget[]
  storage: Storage
  logger: Logger
  timing?: Partial<typeof DEFAULT_TIMING>
}

/**
 * Sends notifications in the background, in order for each target and at least once: each stays in the outbox until
 * the receiver accepts or rejects it. No method throws, and only `close` waits.
 */
export class Notifier {
  readonly #listAllTargets: NotifierOptions['listTargets']
  readonly #storage: Storage
  readonly #logger: Logger
  readonly #log: DeliveryLog
  readonly #timing: typeof DEFAULT_TIMING
  /** A target's URL has an entry while its queue is being drained. */
  readonly #queues = new Map<string, OutgoingEvent[]>()
  readonly #tasks = new Set<Promise<void>>()
  readonly #closing = new AbortController()
  readonly #closeDeadline = new AbortController()

  constructor({ listTargets, storage, logger, timing }: NotifierOptions) {
    this.#listAllTargets = listTargets
    this.#storage = storage
    this.#logger = logger
    this.#log = new DeliveryLog(storage)
    this.#timing = { ...DEFAULT_TIMING, ...timing }
  }

  hasTarget(event: NotificationEvent): boolean {
    return this.#listTargets(event).length > 0
  }

  send(notification: Notification): void {
    const targets = this.#listTargets(notification.event)
    if (targets.length === 0) return
    const event = toOutgoingEvent(notification)
    for (const target of targets) {
      this.#createOutbox(target).addItem(event)
      this.#enqueueEvents(target, [event])
    }
  }

  /** Sends what earlier processes left in the outbox. Call it once, when the host starts. */
  resumeDeliveries(): void {
    for (const target of this.#listTargets()) this.#enqueueEvents(target, [])
  }

  /** Sends `notification` as a `question`, unless the returned function is called within `questionDelayMs`. */
  scheduleQuestion(notification: Omit<Notification, 'event'>): () => void {
    const timer = setTimeout(() => this.send({ ...notification, event: 'question' }), this.#timing.questionDelayMs)
    timer.unref()
    return () => clearTimeout(timer)
  }

  /** Posts `payload` to `url` as it is, after any that are undelivered, with the retries of a notification. */
  postJson(url: string, payload: object): void {
    const outbox = new Outbox<QueuedPayload>(this.#storage, url, 'payload')
    const item = { id: randomUUID(), payload }
    outbox.addItem(item)
    this.#track(this.#deliverPayloads(url, outbox, [...outbox.claimAbandonedItems(), item]))
  }

  /** Sends what is queued without further delay. What is undelivered at the timeout stays in the outbox. */
  async close(): Promise<void> {
    this.#closing.abort()
    const timer = setTimeout(() => this.#closeDeadline.abort(), this.#timing.closeTimeoutMs)
    while (this.#tasks.size > 0) await Promise.all(this.#tasks)
    clearTimeout(timer)
  }

  /** Lists the targets that receive `event`, or all of them. Of several with the same URL, it lists one. */
  #listTargets(event?: NotificationEvent): NotificationTarget[] {
    const targets = this.#listAllTargets().filter(({ events }) => !event || (events?.includes(event) ?? true))
    for (const { secret } of targets) if (secret) registerSecret(secret)
    return [...new Map(targets.map((target) => [target.url, target])).values()]
  }

  #track(task: Promise<void>): void {
    const tracked = task.finally(() => this.#tasks.delete(tracked))
    this.#tasks.add(tracked)
  }

  #createOutbox({ url }: NotificationTarget): Outbox<OutgoingEvent> {
    return new Outbox(this.#storage, url, 'event')
  }

  /** Queues `events` behind those that an earlier process or a failed delivery left for `target`. */
  #enqueueEvents(target: NotificationTarget, events: readonly OutgoingEvent[]): void {
    const activeQueue = this.#queues.get(target.url)
    const queue = activeQueue ?? this.#createOutbox(target).claimAbandonedItems().map(markDelayed)
    queue.push(...events)
    if (!activeQueue && queue.length > 0) this.#track(this.#drainQueue(target, queue))
  }

  async #drainQueue(target: NotificationTarget, queue: OutgoingEvent[]): Promise<void> {
    this.#queues.set(target.url, queue)
    await this.#waitUnlessClosing(this.#timing.burstWindowMs)
    while (queue.length > 0) await this.#deliverBatch(target, queue.splice(0))
    this.#queues.delete(target.url)
  }

  async #deliverBatch(target: NotificationTarget, events: readonly OutgoingEvent[]): Promise<void> {
    const { url, secret } = target
    const format = CHAT_FORMATS[target.format]
    const outbox = this.#createOutbox(target)
    const isRemoved = () => !this.#listTargets().some((listed) => listed.url === url)
    for (const message of composeMessages(events, format)) {
      const createRequest = () => format.createRequest({ ...message, secret })
      const result = await this.#deliver(url, createRequest, { getReplyError: format.getReplyError, isRemoved })
      if (result === 'postponed') return outbox.releaseItems(events)
      outbox.deleteItems(message.events)
      await this.#waitUnlessClosing(this.#timing.messageIntervalMs)
    }
    // The rest of a burst was sent only as a count.
    outbox.deleteItems(events)
  }

  async #deliverPayloads(url: string, outbox: Outbox<QueuedPayload>, items: readonly QueuedPayload[]): Promise<void> {
    for (const item of items) {
      const result = await this.#deliver(url, () => ({ body: JSON.stringify(item.payload) }))
      if (result === 'postponed') return outbox.releaseItems(items)
      outbox.deleteItems([item])
    }
  }

  async #deliver(
    url: string,
    createRequest: () => WebhookRequest,
    { getReplyError, isRemoved }: { getReplyError?: ChatFormat['getReplyError']; isRemoved?: () => boolean } = {},
  ): Promise<'delivered' | 'rejected' | 'postponed'> {
    const { signal } = this.#closeDeadline
    for (let attempt = 0; ; attempt++) {
      if (isRemoved?.()) return 'postponed'
      const failure = await postRequest(url, createRequest(), { getReplyError, signal })
      if (!failure) {
        this.#log.recordSuccess(url)
        return 'delivered'
      }
      if (signal.aborted) failure.message = 'DSH exited before the receiver accepted the message'
      if (failure.isRetryable && (await this.#waitForRetry(attempt, failure.retryAfterMs))) continue
      this.#reportFailure(url, failure.message)
      return failure.isRetryable ? 'postponed' : 'rejected'
    }
  }

  /** Returns false if this process makes no further attempt. */
  async #waitForRetry(attempt: number, retryAfterMs = 0): Promise<boolean> {
    const delayMs = this.#timing.retryDelaysMs[attempt]
    if (delayMs === undefined || retryAfterMs > MAX_RETRY_AFTER_MS) return false
    const retryAt = Date.now() + retryAfterMs
    await this.#waitUnlessClosing(Math.max(delayMs, retryAfterMs))
    if (!this.#closing.signal.aborted) return true
    const remainingMs = Math.max(this.#timing.closingRetryDelayMs, retryAt - Date.now())
    return sleep(remainingMs, true, { signal: this.#closeDeadline.signal }).catch(() => false)
  }

  #reportFailure(url: string, message: string): void {
    const error = sanitizeDeliveryError(url, message)
    this.#log.recordFailure(url, error)
    this.#logger.warn(`a notification to ${getUrlOrigin(url)} was not delivered: ${error}`)
  }

  async #waitUnlessClosing(delayMs: number): Promise<void> {
    await sleep(delayMs, undefined, { signal: this.#closing.signal }).catch(() => {})
  }
}

function toOutgoingEvent({ event, text, command, session }: Notification): OutgoingEvent {
  const sanitize = (value: string) => truncateText(escapeControlCharacters(redactSecrets(value)), MAX_TEXT_LENGTH)
  return {
    id: randomUUID(),
    event,
    at: new Date().toISOString(),
    text: sanitize(text),
    command: command && sanitize(command),
    session: session && getRootSession(session).id,
    workspace: session && sanitize(session.places.workspace),
  }
}

/** A chat shows the time of delivery, which may be days after the event. */
function markDelayed(event: OutgoingEvent): OutgoingEvent {
  return { ...event, text: `[${new Date(event.at).toLocaleString('sv')}] ${event.text}` }
}
