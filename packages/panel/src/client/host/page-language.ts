import { callApi } from '../data/api.ts'
import { online } from '../data/change-stream.ts'
import type { ClientContext } from './slot-types.ts'

export function getPageLanguage({ locale }: ClientContext): 'en' | 'zh' {
  return locale.getSnapshot().active.startsWith('zh') ? 'zh' : 'en'
}

/**
 * Keeps the host informed of the language of the page in use, in which it words questions and replies. A restarted
 * host has lost it, so it is sent again after a reconnect. Returns the disposer.
 */
export function reportPageLanguage(ctx: ClientContext): () => void {
  // A failed request is repeated after the reconnect.
  const sendLanguage = () => void callApi('language', { language: getPageLanguage(ctx) }).catch(() => {})
  const disposers = [ctx.locale.subscribe(sendLanguage), online.subscribe(sendLanguage)]
  addEventListener('focus', sendLanguage)
  sendLanguage()
  return () => {
    removeEventListener('focus', sendLanguage)
    for (const dispose of disposers) dispose()
  }
}
