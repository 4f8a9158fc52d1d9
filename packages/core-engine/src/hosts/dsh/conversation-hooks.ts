import type { Context } from '@deepseek-ai/cordis'
import type { Engine } from '../../pipeline/engine.ts'
import { CORE_PLUGIN_NAME, type DshHost } from './dsh-host.ts'
import { isUserMessage } from './request-messages.ts'
import { joinTextBlocks } from './tool-results.ts'

/** Connects the engine to the host's message events, and to the point where the agent stops. */
export function registerConversationHooks(ctx: Context, { engine, host }: { engine: Engine; host: DshHost }): void {
  ctx.on('session/event', (hostSession, event) => {
    const getSession = () => host.getSession({ session: hostSession })
    if (event.type === 'user/message' && isUserMessage(event.data)) {
      engine.handleMessage(getSession(), { from: 'person', text: joinTextBlocks(event.data.content) })
    } else if (event.type === 'assistant/message') {
      engine.handleMessage(getSession(), { from: 'agent', text: joinTextBlocks(event.data.message.content) })
    }
  })

  ctx.on('agent/turn-stopping', async ({ agent, turn, signal }) => {
    const session = host.getSession(agent)
    for (const { sendBack, notice, plugin = CORE_PLUGIN_NAME } of await engine.endTurn(session, {
      number: turn,
      signal,
    })) {
      if (sendBack) agent.steer(host.message(session, plugin, sendBack))
      if (notice) host.appendNotice(session, plugin, notice)
    }
  })
}
