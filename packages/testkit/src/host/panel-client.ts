import { setTimeout } from 'node:timers/promises'
import type { WebHost } from './web.ts'

const NOT_PAIRED_STATUS = 428
const PAIRING_CODE = /in the panel: (\S+)/

interface PaneInput {
  workspace?: string | undefined
  sessionId?: string | undefined
  itemId?: string
  values?: Record<string, string>
}

/** Calls the panel's HTTP API as a signed-in browser does, and pairs if the host has no sign-in. */
export async function connectToPanel(web: WebHost) {
  const headers: Record<string, string> = { 'content-type': 'application/json', ...(await web.signIn()) }

  /** Resolves to the response body, which is `{ error }` for a failure. */
  async function callApi(name: string, input: object): Promise<Record<string, unknown>> {
    const response = await fetch(`${web.url}/belay/${name}`, { method: 'POST', headers, body: JSON.stringify(input) })
    if (response.status !== NOT_PAIRED_STATUS) return response.json() as Promise<Record<string, unknown>>
    while (!PAIRING_CODE.test(web.process.output.stderr)) await setTimeout(20)
    const code = PAIRING_CODE.exec(web.process.output.stderr)?.[1]
    headers['x-belay-key'] = String(await callApi('pair', { code }))
    return callApi(name, input)
  }

  /** `viewContext` is the workspace and session that the page has open. */
  function getPane(section: string, pane: string, viewContext: PaneInput = {}) {
    const callPane = (name: string, input: object) => callApi(name, { section, pane, ...viewContext, ...input })
    return {
      loadPage: (input: PaneInput = {}) => callPane('page', input),
      loadDetail: (itemId: string) => callPane('detail', { itemId }),
      loadHeadline: (input: PaneInput = {}) => callPane('summary', input),
      previewAction: (action: string, input: PaneInput = {}) => callPane('preview', { action, ...input }),
      /** Rejects if the result or the error has no Chinese text. */
      async runAction(action: string, input: PaneInput = {}) {
        const result = await callPane('act', { action, ...input })
        const { zh = '' } = (result.error ?? result.text) as { zh?: string }
        if (/\p{sc=Han}/u.test(zh)) return result
        throw new Error(`the action "${action}" of pane "${pane}" returned no Chinese text: ${JSON.stringify(result)}`)
      },
    }
  }

  return { callApi, getPane }
}
