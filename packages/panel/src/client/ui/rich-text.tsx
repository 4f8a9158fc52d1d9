import type { LocalizedText } from '@dsh-belay/core-engine/internal'
import { useTranslate } from '../host/host-context.ts'
import { splitCodeSpans } from './code-spans.ts'

/** Renders one of Belay's sentences, with its code spans as code and without rule ids. Nothing else is markup. */
export function RichText({ text }: { text: LocalizedText }) {
  const parts = splitCodeSpans(useTranslate()(text))
  return <>{parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>
}
