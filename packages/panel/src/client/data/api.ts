import type { LocalizedText } from '@dsh-belay/core-engine/internal'
import { type InputOf, KEY_HEADER, NOT_PAIRED_STATUS, type OutputOf, type PanelApi, ROUTE } from '../../protocol.ts'
import { MESSAGES } from '../messages.ts'

/**
 * Local storage is scoped to one port. A cookie would also be sent to any server that the agent starts on this machine.
 */
const PAIRING_STORAGE_KEY = 'belay.key'

class ApiError extends Error {
  readonly status: number
  readonly text: LocalizedText

  constructor(status: number, text: LocalizedText) {
    super(`The server responded with status ${status}.`)
    this.status = status
    this.text = text
  }
}

export async function callApi<Name extends keyof PanelApi>(name: Name, input: InputOf<Name>): Promise<OutputOf<Name>> {
  const key = name === 'act' && localStorage.getItem(PAIRING_STORAGE_KEY)
  const response = await fetch(`${ROUTE}/${name}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(key && { [KEY_HEADER]: key }) },
    body: JSON.stringify(input),
  })
  const body = await response.json()
  if (!response.ok) throw new ApiError(response.status, body.error)
  return body
}

export async function pairBrowser(code: string): Promise<void> {
  localStorage.setItem(PAIRING_STORAGE_KEY, await callApi('pair', { code }))
}

export function needsPairing(error: unknown): boolean {
  return error instanceof ApiError && error.status === NOT_PAIRED_STATUS
}

/** Any error other than an `ApiError` means that the server was unreachable. */
export function getErrorText(error: unknown): LocalizedText {
  return error instanceof ApiError ? error.text : MESSAGES.offline
}
