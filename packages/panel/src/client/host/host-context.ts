import type { LocalizedText, ViewContext } from '@dsh-belay/core-engine/internal'
import { createContext, useContext } from 'react'
import type { SlotProps } from './slot-types.ts'

/** State from the host's page: the user's language and the open session. */
export interface HostContextValue {
  language: 'en' | 'zh'
  viewContext: ViewContext
  useSessions: SlotProps['useSessions']
}

export const HostContext = createContext<HostContextValue | undefined>(undefined)

export function useHostContext(): HostContextValue {
  const hostContext = useContext(HostContext)
  if (!hostContext) throw new Error('useHostContext must be called inside HostContext.Provider.')
  return hostContext
}

/** Returns a function that resolves a localized text in the user's language. */
export function useTranslate(): (text: LocalizedText) => string {
  const { language } = useHostContext()
  return (text) => (typeof text === 'string' ? text : text[language])
}
