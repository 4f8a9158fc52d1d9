import { redactSecrets } from '@dsh-belay/core-engine/internal'
import type { BilingualText } from '../messages.ts'
import type { QuotaStore } from '../store/store.ts'
import type { Notifier } from './notifier.ts'

const LEVELS = [95, 90, 80]
/** Alert level for an exhausted budget or a disabled route. */
export const STOPPED_LEVEL = 100

export interface Alert extends BilingualText {
  at: number
  /** Deduplication key: the resource and the period. */
  subject: string
  /** 80, 90 or 95 percent, `STOPPED_LEVEL`, or 1 for a missing price. */
  level: number
}

export interface AlertOptions {
  store: QuotaStore
  webhook: string | undefined
  notifier: Notifier
}

/** Returns the highest level that `usedRatio` has reached, or 0. */
export function getAlertLevel(usedRatio: number): number {
  return LEVELS.find((level) => usedRatio * 100 + 1e-9 >= level) ?? 0
}

/** Raises each level of each subject once across all processes. */
export class AlertManager {
  readonly #options: AlertOptions

  constructor(options: AlertOptions) {
    this.#options = options
  }

  /** Only the first process that stores an alert notifies the user. */
  raiseAlert(
    subject: string,
    level: number,
    text: BilingualText,
    notifyUser = this.#options.notifier.notifyUser,
  ): void {
    if (level === 0) return
    const alert = { at: Date.now(), subject, level, en: redactSecrets(text.en), zh: redactSecrets(text.zh) }
    this.#options.store.queueUrgentWrite((database) => {
      const isFirst = database.run(
        `INSERT INTO alerts (at, subject, level, en, zh) SELECT ?1, ?2, ?3, ?4, ?5
         WHERE NOT EXISTS (SELECT 1 FROM alerts WHERE subject = ?2 AND level >= ?3)`,
        ...[alert.at, subject, level, alert.en, alert.zh],
      )
      return () => {
        if (!isFirst) return
        notifyUser(alert.en)
        this.#sendWebhook(alert)
        this.#options.notifier.notifyChanged()
      }
    }, `alerts\n${subject}\n${level}`)
  }

  #sendWebhook({ at, subject, level, en }: Alert): void {
    const { webhook, notifier } = this.#options
    if (!webhook) return
    // Chat services read `text` as markup, in which angle brackets make links and mentions.
    const text = en.replaceAll('<', '‹').replaceAll('>', '›')
    notifier.postWebhook(webhook, { source: 'belay-quota-nexus', at: new Date(at).toISOString(), subject, level, text })
  }
}
