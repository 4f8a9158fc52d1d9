import type { LocalizedText } from '@dsh-belay/core-engine/internal'
import type { ButtonHTMLAttributes } from 'react'
import { useTranslate } from '../host/host-context.ts'

interface Props extends ButtonHTMLAttributes<HTMLButtonElement> {
  label: LocalizedText
  variant?: 'primary' | 'text'
}

export function Button({ label, variant, ...attributes }: Props) {
  const translate = useTranslate()
  return (
    <button type="button" className="belay-button" data-variant={variant} {...attributes}>
      {translate(label)}
    </button>
  )
}
