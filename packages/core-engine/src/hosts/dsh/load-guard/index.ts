/**
 * Stops DSH when an installed, enabled Belay plugin is not active. DSH 0.4 would only print a warning.
 *
 * Every package ships its own copy as a second row, which has no config and imports nothing, so it loads when the
 * plugin or core-engine cannot. The first copy to start audits all of Belay's rows. Each bundle patch also makes
 * DSH's required `agent-loop` row inject the guard's service, so DSH stops if no copy starts.
 */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-agent'
import type {} from '@deepseek-ai/dsh-tools'
import { formatFailures, type LoadFailure } from './failure.ts'
import { checkHostApis } from './host-apis.ts'
import {
  diagnoseInactiveEntries,
  extractFailures,
  FIBER_STATE,
  type Fiber,
  getPluginName,
  isEnabled,
  isInactive,
  type Loader,
  type LoaderEntry,
  listPluginEntries,
} from './loader-state.ts'
import { checkNodeVersion } from './node-version.ts'
import { checkSkippedBundles, saveBootFailures } from './profile-files.ts'

const SERVICE = 'belayLoadGuard'
/** A missing service usually means that one of DSH's own rows failed. DSH gets this long to report that row. */
const HOST_REPORT_TIMEOUT_MS = 3000
/** The loader emits one of these when a row is created, updated or removed. */
const ROW_CHANGE_EVENTS = ['loader/entry-init', 'loader/partial-dispose']

export const name = 'belay-load-guard'

export function apply(ctx: Context): void {
  // The guard belongs to the root context, so that it outlives the live removal of the bundle that started it.
  const root = findRootContext(ctx)
  if (root.get(SERVICE)) return
  const { fileURLToPath } = process.getBuiltinModule('node:url')
  const guard = new LoadGuard(root, fileURLToPath((ctx as { baseUrl?: string }).baseUrl ?? ''))
  guard.start(ctx.fiber.parent.fiber as unknown as Fiber)
  root.provide(SERVICE, { listInactivePlugins: () => guard.listInactivePlugins() })
}

function findRootContext(ctx: Context): Context {
  let { fiber } = ctx
  while (fiber.parent.fiber !== fiber) fiber = fiber.parent.fiber
  return fiber.ctx
}

class LoadGuard {
  readonly #root: Context
  readonly #loader: Loader
  readonly #profileDirectory: string
  readonly #profile: string
  /** Belay's rows, if all were active at the last check and no row has changed since. */
  #activeEntries: LoaderEntry[] | undefined

  constructor(root: Context, profileDirectory: string) {
    this.#root = root
    this.#loader = root.get('loader') as Loader
    this.#profileDirectory = profileDirectory
    this.#profile = process.getBuiltinModule('node:path').basename(profileDirectory)
  }

  /** `treeFiber` is the fiber that mounts the profile's rows. */
  start(treeFiber: Fiber): void {
    const nodeFailures = checkNodeVersion()
    if (nodeFailures.length > 0) this.#stopHost(nodeFailures)
    // A rejection stays unhandled on purpose: DSH then exits with the error.
    const bootAudit = this.#auditBoot(treeFiber)

    const events: { on(event: string, listener: () => void): unknown } = this.#root
    for (const event of ROW_CHANGE_EVENTS)
      events.on(event, () => {
        this.#activeEntries = undefined
      })

    // A live reload can fail later. The process then stays up, so that correcting the setting restores the sessions.
    this.#root.on(
      'agent/pre-step',
      async (_step, next) => {
        await bootAudit
        if (this.listInactivePlugins().length > 0) await this.#requireActivePlugins()
        return next()
      },
      { prepend: true },
    )
    this.#root.on(
      'tools/pre-execute',
      async (_exec, next) => {
        const inactive = this.listInactivePlugins()
        if (inactive.length === 0) return next()
        const reason = `[belay:not-loaded] The call cannot be checked, because these plugins are not active: ${inactive.join(', ')}. Ask the user to run \`belay doctor\`.`
        return { kind: 'deny', reason }
      },
      { prepend: true },
    )
  }

  listInactivePlugins(): string[] {
    // Each step and call asks, and listing the host's rows costs more than judging a command.
    if (this.#activeEntries && !this.#activeEntries.some(isInactive)) return []
    const entries = listPluginEntries(this.#loader)
    const inactiveEntries = entries.filter(isInactive)
    this.#activeEntries = inactiveEntries.length === 0 ? entries : undefined
    return inactiveEntries.map(getPluginName)
  }

  async #auditBoot(treeFiber: Fiber): Promise<void> {
    try {
      await treeFiber.await()
      await this.#loader.await()
    } catch (error) {
      const failures = extractFailures(error)
      if (failures.length > 0) this.#stopHost(failures)
      return
    }
    // DSH is already shutting down, as it does after `--help`.
    if (treeFiber.state !== FIBER_STATE.active || !this.#root.get('loader')) return

    const entries = listPluginEntries(this.#loader)
    const apiFailures = checkHostApis(this.#profileDirectory, entries.filter(isEnabled).map(getPluginName), (name) =>
      this.#root.get(name),
    )
    const skipped = checkSkippedBundles(this.#profileDirectory, entries.map(getPluginName))
    const rootCauses = [...apiFailures, ...skipped]
    const failures = rootCauses.length > 0 ? rootCauses : await diagnoseInactiveEntries(this.#loader)
    if (failures.length === 0) return saveBootFailures(this.#profileDirectory, [])
    if (failures.every(({ kind }) => kind === 'dependency'))
      await new Promise((resolve) => setTimeout(resolve, HOST_REPORT_TIMEOUT_MS))
    this.#stopHost(failures)
  }

  async #requireActivePlugins(): Promise<void> {
    // A reload in progress is not a failure. If it does fail, the diagnosis below has the error.
    await this.#loader.await().catch(() => {})
    const failures = await diagnoseInactiveEntries(this.#loader)
    if (failures.length === 0) return
    saveBootFailures(this.#profileDirectory, failures)
    throw new Error(
      `Belay stopped the turn, because a plugin is not active.\n${formatFailures(failures, this.#profile)}`,
    )
  }

  #stopHost(failures: readonly LoadFailure[]): never {
    saveBootFailures(this.#profileDirectory, failures)
    const message = [
      'belay: DSH was stopped, because a Belay plugin could not load.',
      formatFailures(failures, this.#profile),
      'To run without a plugin, set "disabled: true" on its row. To remove Belay, run: belay uninstall\n',
    ]
    process.getBuiltinModule('node:fs').writeSync(process.stderr.fd, message.join('\n'))
    process.exit(1)
  }
}
