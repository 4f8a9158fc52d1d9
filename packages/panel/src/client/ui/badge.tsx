import type { LocalizedText, Severity } from '@dsh-belay/core-engine/internal'
import { useTranslate } from '../host/host-context.ts'

export interface BadgeProps {
  text: LocalizedText
  tone?: Severity | undefined
}

export function Badge({ text, tone }: BadgeProps) {
  const translate = useTranslate()
  return (
    <span className="belay-badge" data-tone={tone}>
      {translate(text)}
    </span>
  )
}
