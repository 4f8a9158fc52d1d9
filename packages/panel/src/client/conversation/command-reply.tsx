import { useTranslate } from '../host/host-context.ts'
import type { ChatSelector, HostCommand } from '../host/slot-types.ts'
import { MESSAGES } from '../messages.ts'
import { Preformatted } from '../ui/blocks.tsx'

/** Shows the whole reply to `/belay`, where the host would show one truncated line. */
export function CommandReply({ node: { args, outcome } }: { node: HostCommand }) {
  const translate = useTranslate()
  const text = outcome ? (outcome.text ?? translate(MESSAGES.done)) : translate(MESSAGES.working)
  return (
    <figure className="belay belay-block belay-reply" data-tone={outcome?.kind === 'error' ? 'danger' : undefined}>
      <figcaption>{`/belay${args ?? ''}`}</figcaption>
      <Preformatted format={text.startsWith('diff --git ') ? 'diff' : 'plain'} text={text} />
    </figure>
  )
}

/** The host shows no transcript for a session that has only commands, so the last reply goes above the composer. */
export function BlankSessionReply({ useChat }: { useChat: ChatSelector }) {
  const command = useChat(({ order, nodes }) =>
    order.every((key) => nodes.get(key)?.kind === 'command')
      ? (nodes.get(order.at(-1) ?? '')?.data as HostCommand | undefined)
      : undefined,
  )
  return command?.name === 'belay' ? <CommandReply node={command} /> : null
}
