import type { MessageText, Translations } from '../model/message.ts'
import type { LocalizedText } from '../model/status.ts'
import { getErrorMessage } from '../util/text.ts'
import { localizeMessage } from './catalog.ts'

/** Creates an error with an English `message`, for the model and the CLI, and a `text` in both languages. */
export function createLocalizedError(
  message: MessageText,
  ErrorClass: new (message: string) => Error = Error,
): Error & { text: Translations } {
  const text = localizeMessage(message)
  return Object.assign(new ErrorClass(text.en), { text })
}

export function localizeError(error: unknown): LocalizedText {
  const text = error instanceof Error ? (error as { text?: Partial<Translations> }).text : undefined
  return text?.en && text.zh ? { en: text.en, zh: text.zh } : getErrorMessage(error)
}
