import type { LocalizedText } from '@dsh-belay/core-engine/internal'
import type { KeyboardEvent } from 'react'
import { useTranslate } from '../host/host-context.ts'

const ARROW_OFFSETS: Record<string, number> = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }

interface Props {
  label: LocalizedText
  level: 'sections' | 'panes'
  tabs: readonly { id: string; title: LocalizedText }[]
  selected: string | undefined
  onSelect(id: string): void
}

export function Tabs({ label, level, tabs, selected, onSelect }: Props) {
  const translate = useTranslate()
  const handleKeyDown = (event: KeyboardEvent<HTMLElement>, currentIndex: number) => {
    const offset = ARROW_OFFSETS[event.key]
    if (!offset) return
    event.preventDefault()
    const target =
      event.currentTarget.parentElement?.querySelectorAll('button')[(currentIndex + offset + tabs.length) % tabs.length]
    target?.focus()
    target?.click()
  }
  return (
    <div role="tablist" className="belay-tabs" aria-label={translate(label)} data-level={level}>
      {tabs.map(({ id, title }, index) => (
        <button
          key={id}
          type="button"
          role="tab"
          aria-selected={id === selected}
          tabIndex={id === selected ? 0 : -1}
          onClick={() => onSelect(id)}
          onKeyDown={(event) => handleKeyDown(event, index)}
        >
          {translate(title)}
        </button>
      ))}
    </div>
  )
}
