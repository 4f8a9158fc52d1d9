import { getEnglishText, type LocalizedText } from '@dsh-belay/core-engine/internal'

/** An error that is sent to the client with the HTTP `status`. */
export class HttpError extends Error {
  override name = 'HttpError'
  readonly status: number
  readonly text: LocalizedText

  constructor(status: number, text: LocalizedText) {
    super(getEnglishText(text))
    this.status = status
    this.text = text
  }
}
