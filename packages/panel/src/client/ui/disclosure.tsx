import type { ReactNode } from 'react'
import { Icon } from './icons.tsx'

interface Props {
  className?: string
  isOpen: boolean
  onToggle(isOpen: boolean): void
  children: ReactNode
}

/** The button that expands or collapses the content after it. */
export function DisclosureButton({ className = '', isOpen, onToggle, children }: Props) {
  return (
    <button
      type="button"
      className={`belay-disclosure ${className}`}
      aria-expanded={isOpen}
      onClick={() => onToggle(!isOpen)}
    >
      <Icon name="down" />
      {children}
    </button>
  )
}
