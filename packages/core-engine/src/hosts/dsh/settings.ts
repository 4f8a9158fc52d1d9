import type { Context } from '@deepseek-ai/cordis'
import type { Loader } from './load-guard/loader-state.ts'

/** In DSH 0.4, a setting that can change without a reload is a reference with this key. */
const VOLATILE_KEY = Symbol.for('cosmokit.volatile.write')

/** Returns the current value at `path` in the settings of the host plugin `namespace`. */
export function readSetting(ctx: Context, namespace: string, path: readonly string[]): unknown {
  let value = dereference(readPluginSettings(ctx, namespace))
  for (const key of path) value = dereference(Object(value)[key])
  return value
}

/** Only DSH 0.1 has `settings.get`. The `describe` of 0.4 parses the whole profile again, so its rows are read directly. */
function readPluginSettings(ctx: Context, namespace: string): unknown {
  const settings: { get?(namespace: string): unknown } | undefined = ctx.get('settings')
  if (settings?.get) return settings.get(namespace)
  const entries = [...((ctx.get('loader') as Loader | undefined)?.entries() ?? [])]
  return entries.find(({ options, fiber }) => options.id === namespace && fiber)?.fiber?.effectiveConfig
}

function dereference(value: unknown): unknown {
  return VOLATILE_KEY in Object(value) ? (value as { get(): unknown }).get() : value
}

/**
 * Calls `listener` once per batch of changes, in a microtask: 0.1 emits the event before it commits the value, and 0.4
 * emits it from inside `describe`. 0.4 emits nothing when a plugin becomes active,
 * so the end of the boot counts as a change.
 */
export function onSettingsChange(ctx: Context, listener: () => void): () => void {
  let isScheduled = false
  let isDisposed = false
  const scheduleListener = () => {
    if (isScheduled) return
    isScheduled = true
    queueMicrotask(() => {
      isScheduled = false
      if (!isDisposed) listener()
    })
  }
  const events: { on(event: string, listener: () => void): () => unknown } = ctx
  const removeListener = events.on('settings/document-updated', scheduleListener)
  const loader: { await(): Promise<unknown> } | undefined = ctx.get('loader')
  void loader?.await().then(scheduleListener, scheduleListener)
  return () => {
    isDisposed = true
    removeListener()
  }
}
