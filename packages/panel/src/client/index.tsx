import { BlankSessionReply, CommandReply } from './conversation/command-reply.tsx'
import { SessionStatus } from './conversation/session-status.tsx'
import { TurnTail } from './conversation/turn-tail.tsx'
import { selectMainPanel } from './host/navigation.ts'
import { reportPageLanguage } from './host/page-language.ts'
import { registerSlot } from './host/register-slot.tsx'
import type { ClientContext } from './host/slot-types.ts'
import { PanelPage } from './page/panel-page.tsx'
import { SidebarEntry } from './page/sidebar-entry.tsx'
import { Shield, ShieldLabel } from './report/shield.tsx'
import base from './styles/base.css'
import conversation from './styles/conversation.css'
import dialog from './styles/dialog.css'
import page from './styles/page.css'
import pane from './styles/pane.css'
import report from './styles/report.css'

const ENTRY_ID = 'belay-panel'

export const inject = ['slots', 'locale']

export function apply(ctx: ClientContext): void {
  ctx.effect(() => {
    const textContent = [base, dialog, page, pane, report, conversation].join('')
    const style = Object.assign(document.createElement('style'), { textContent })
    document.head.append(style)
    return () => style.remove()
  })
  ctx.effect(() => reportPageLanguage(ctx))
  registerSlot(ctx, { name: 'sidebar.footer.action', id: ENTRY_ID }, SidebarEntry)
  registerSlot(ctx, { name: 'conversation.chat.commandview', key: 'belay' }, CommandReply)
  // DSH 0.1.0-rc.8 has no `main` slot, and gives some of the other slot names a different contract.
  ctx.slots.inject('main', () => registerMainPanelSlots(ctx))
}

function registerMainPanelSlots(ctx: ClientContext): () => void {
  const titledEntry = { id: ENTRY_ID, label: 'Belay', order: 5 }
  const disposers = [
    registerSlot(ctx, { name: 'main', key: ENTRY_ID }, PanelPage),
    registerSlot(ctx, { name: 'sidebar.panellist', ...titledEntry }, Shield),
    registerSlot(ctx, { name: 'sidebar.panellist.trailing', id: ENTRY_ID }, ShieldLabel),
    registerSlot(ctx, { name: 'conversation.session.panel.section', ...titledEntry }, SessionStatus),
    registerSlot(ctx, { name: 'conversation.chat.turnTail', id: ENTRY_ID, order: 90 }, TurnTail),
    registerSlot(ctx, { name: 'conversation.input.dock', id: ENTRY_ID }, BlankSessionReply),
    () => selectMainPanel.set(undefined),
  ]
  selectMainPanel.set(() => ctx.get('layout')?.selectPanel(ENTRY_ID))
  return () => {
    for (const dispose of disposers) dispose()
  }
}
