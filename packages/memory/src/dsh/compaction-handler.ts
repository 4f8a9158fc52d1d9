import type { Context } from '@deepseek-ai/cordis'
import type { StreamChunk } from '@deepseek-ai/dsh-llm'
import { readCompactionHistory } from '@dsh-belay/core-engine/internal'
import { compactHistory } from '../compaction/compact.ts'
import type { MemoryService } from '../service.ts'

/** Intercepts the host's summary request on `llm/stream`, which also covers the private engines of web presets. */
export function registerCompactionHandler(ctx: Context, memory: MemoryService): void {
  ctx.on(
    'llm/stream',
    ({ purpose, sessionId, messages }, next) => {
      const session = purpose === 'compaction' && sessionId && ctx.get('sessions')?.get(sessionId)
      if (!session) return next()
      const text = memory.runSafely(() => {
        const history = readCompactionHistory(session, messages)
        return compactHistory(
          memory.getSessionMemory(ctx.belay.host.getSession({ session })),
          history,
          memory.settings.checkpointTokens,
        )
      })
      // If the clues cannot be stored, fall back to the model's summary, which loses less.
      if (text === undefined) return next()
      ctx.belay.storage.counters.add('memory.compactions')
      ctx.belay.status.changed('memory')
      return createTextStream(text)
    },
    { prepend: true },
  )
}

async function* createTextStream(text: string): AsyncIterable<StreamChunk> {
  yield { type: 'block-start', index: 0, blockType: 'text' }
  yield { type: 'text-delta', index: 0, text }
  yield { type: 'block-end', index: 0, block: { type: 'text', text } }
  yield { type: 'finish', reason: { kind: 'stop' } }
}
