import { type LoadFailure, PACKAGE_SCOPE } from './failure.ts'

/** The parts of Cordis's fibers and loader that every supported DSH has. */
export interface Fiber {
  state: number
  /** The validated config, in DSH 0.4. */
  effectiveConfig?: unknown
  inject: Record<string, unknown>
  ctx: { fiber: Fiber; get(service: string): unknown }
  await(): Promise<unknown>
}

export interface LoaderEntry {
  options: { id: string; name: string }
  /** Evaluates a `!!js` expression, so it can throw. */
  readonly disabled: boolean
  fiber?: Fiber
  parent: { tree: { import(name: string): unknown } }
}

export interface Loader {
  entries(): Iterable<LoaderEntry>
  await(): Promise<void>
}

export const FIBER_STATE = { pending: 0, active: 2, failed: 3 } as const

const PLUGIN_PACKAGE = /^@dsh-belay\/[^/]+$/
const CORE = 'core-engine'

export const getPluginName = ({ options }: LoaderEntry) => options.name.slice(PACKAGE_SCOPE.length)

/** `entry.fiber` can be a wrapper, whose `state` goes stale after a config update on DSH 0.1. */
const getFiber = (entry: LoaderEntry) => entry.fiber?.ctx.fiber

export function listPluginEntries(loader: Loader): LoaderEntry[] {
  return [...loader.entries()].filter(({ options }) => PLUGIN_PACKAGE.test(options.name))
}

export function isEnabled(entry: LoaderEntry): boolean {
  try {
    return !entry.disabled
  } catch {
    return true
  }
}

export function isInactive(entry: LoaderEntry): boolean {
  return getFiber(entry)?.state !== FIBER_STATE.active && isEnabled(entry)
}

/** Call it once `loader` has settled. Plugins that only wait for a failed core-engine are omitted. */
export async function diagnoseInactiveEntries(loader: Loader): Promise<LoadFailure[]> {
  const failures = await Promise.all(listPluginEntries(loader).filter(isInactive).map(diagnoseEntry))
  const hasCoreFailed = failures.some(({ plugin }) => plugin === CORE)
  return failures.filter(({ kind }) => !hasCoreFailed || kind !== 'core-disabled')
}

async function diagnoseEntry(entry: LoaderEntry): Promise<LoadFailure> {
  const plugin = getPluginName(entry)
  const fiber = getFiber(entry)
  if (fiber?.state === FIBER_STATE.pending) {
    const missing = Object.keys(fiber.inject).filter((service) => fiber.ctx.get(service) === undefined)
    return missing.includes('belay')
      ? { plugin, kind: 'core-disabled', cause: `It needs ${PACKAGE_SCOPE}${CORE}, which is not enabled.` }
      : { plugin, kind: 'dependency', cause: `DSH does not provide the services that it needs: ${missing.join(', ')}.` }
  }
  const kind = fiber?.state === FIBER_STATE.failed ? 'activation' : 'import'
  try {
    // The loader only logs these errors. Both calls reject with the original one.
    await (kind === 'activation' ? fiber?.await() : entry.parent.tree.import(entry.options.name))
    return { plugin, kind: 'activation', cause: 'DSH did not start its row.' }
  } catch (error) {
    return { plugin, kind, cause: error instanceof Error ? error.message : String(error) }
  }
}

/** DSH 0.1 aborts the boot itself, and removes every entry. Its `error` then holds the only record of the causes. */
export function extractFailures(error: unknown): LoadFailure[] {
  if (error instanceof AggregateError) return error.errors.flatMap(extractFailures)
  if (!(error instanceof Error)) return []
  const [, stage, plugin, cause = ''] =
    /^failed to (\w+) loader entry \S+ \(@dsh-belay\/([^/)]+)\): (.*)/s.exec(error.message) ?? []
  return plugin ? [{ plugin, kind: stage === 'import' ? 'import' : 'activation', cause }] : extractFailures(error.cause)
}
