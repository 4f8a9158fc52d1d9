import type { Context } from '@deepseek-ai/cordis'

/** Only 0.4 emits the second, when a route's model list changes without a new registration. */
const MODEL_EVENTS = ['llm/adapters-updated', 'llm/models-updated']

export function onModelsChange(ctx: Context, listener: () => void): () => void {
  const events: { on(event: string, listener: () => void): () => unknown } = ctx
  const disposers = MODEL_EVENTS.map((event) => events.on(event, listener))
  return () => {
    for (const dispose of disposers) dispose()
  }
}
