import type { AuditLog } from '../storage/audit-log.ts'
import type { ChainVerification } from '../storage/hash-chain.ts'
import { getErrorMessage } from '../util/text.ts'

/** The cooldown after a verification, as a multiple of its duration. */
const COOLDOWN_FACTOR = 30

/**
 * Caches the latest hash-chain verification for the web UI. `getLatestResult` starts a background check if the log has
 * changed.
 */
export class IntegrityMonitor {
  readonly #auditLog: AuditLog
  readonly #onChange: () => void
  readonly #abortController = new AbortController()
  #latestResult: ChainVerification | { failure: string } | undefined
  #verifiedVersion: string | undefined
  #requestedVersion: string | undefined
  #isBusy = false

  constructor(auditLog: AuditLog, onChange: () => void) {
    this.#auditLog = auditLog
    this.#onChange = onChange
  }

  /** Does not block, and returns `undefined` until the first verification ends. `onChange` signals each new result. */
  getLatestResult() {
    this.#requestedVersion = this.#auditLog.getVersion()
    void this.#verifyIfChanged()
    return this.#latestResult
  }

  stop(): void {
    this.#abortController.abort()
  }

  async #verifyIfChanged(): Promise<void> {
    const { signal } = this.#abortController
    if (this.#isBusy || signal.aborted || this.#requestedVersion === this.#verifiedVersion) return
    this.#isBusy = true
    this.#verifiedVersion = this.#requestedVersion
    const startedAt = performance.now()
    this.#latestResult = await this.#auditLog
      .verifyChainAsync(signal)
      .catch((error) => ({ failure: getErrorMessage(error) }))
    this.#onChange()
    const endCooldown = () => {
      this.#isBusy = false
      void this.#verifyIfChanged()
    }
    setTimeout(endCooldown, (performance.now() - startedAt) * COOLDOWN_FACTOR).unref()
  }
}
