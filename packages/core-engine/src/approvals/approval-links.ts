import type { PaneLink } from '../model/status.ts'

/** Returns the web UI's buttons for the pending approval of `callId`. */
export function createApprovalLinks(callId: string, actions: readonly string[] = ['allow', 'reject']): PaneLink[] {
  return actions.map((action) => ({ section: 'controls', pane: 'approvals', action, itemId: callId }))
}
