import type { LocalizedText, PaneLink } from '@dsh-belay/core-engine/internal'
import { useContext } from 'react'
import { resolveLink, useSections } from '../data/use-sections.ts'
import { useHostContext } from '../host/host-context.ts'
import { openPage } from '../host/navigation.ts'
import { Button } from '../ui/button.tsx'
import { type ActionRequest, StartActionContext } from './action-request.ts'

interface Props {
  link: PaneLink
  subject?: LocalizedText | undefined
  onDone?: ActionRequest['onDone']
}

/** Starts the action of `link`, or opens its pane. Renders nothing if the target does not exist. */
export function LinkButton({ link, subject, onDone }: Props) {
  const { viewContext } = useHostContext()
  const startAction = useContext(StartActionContext)
  const target = resolveLink(useSections().sections, link)
  if (!target) return null
  const { section, pane, itemId, values = {} } = link
  const { action } = target
  const followLink = () =>
    action
      ? startAction({ action, address: { ...viewContext, section, pane, itemId, values }, subject, onDone })
      : openPage({ section, pane })
  return <Button label={link.label ?? action?.label ?? target.pane.title} onClick={followLink} />
}
