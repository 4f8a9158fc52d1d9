import type { LocalizedText } from '@dsh-belay/core-engine/internal'
import { createContext } from 'react'
import type { ActionDescriptor, PaneAddress } from '../../protocol.ts'

export interface ActionRequest {
  action: ActionDescriptor
  /** Its `values` are the initial values of the action's fields. */
  address: PaneAddress
  /** What the action applies to, shown verbatim. */
  subject?: LocalizedText | undefined
  /** Called once the action has ended. */
  onDone?: (() => void) | undefined
}

/** Opens the dialog of an action. An `ActionHost` provides it. */
export const StartActionContext = createContext<(request: ActionRequest) => void>(() => {
  throw new Error('StartActionContext must be read inside an ActionHost.')
})
