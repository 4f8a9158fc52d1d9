import type { Message } from '@deepseek-ai/dsh-llm'
import type { Session } from '@dsh-belay/core-engine/api'
import type { Dispatcher } from '../dispatch/dispatcher.ts'
import type { QuotaService } from '../service.ts'

/** The host's API keys, by credential name. */
interface KeyStore {
  /** Maps each active route to its credential name. */
  getCredentialNames(): Map<string, string>
  getMaskedKey(name: string): Promise<string | undefined>
  set(name: string, key: string): Promise<void>
  unset(name: string): Promise<void>
}

interface HostRoutes {
  /** Resolves when the latest setup is registered with the host. */
  readonly ready: Promise<void>
  isNameReserved(name: string): boolean
}

/** Dependencies of the status panes in a running host. */
export interface StatusDependencies {
  service: QuotaService
  dispatcher: Dispatcher
  keys: KeyStore
  routes: HostRoutes
  /** Creates the message that is sent to test an account. */
  createTestMessage(): Message
  listSessions(): readonly Session[]
}
