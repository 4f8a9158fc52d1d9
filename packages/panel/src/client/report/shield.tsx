import { useTranslate } from '../host/host-context.ts'
import { formatOpenItemCount, MESSAGES } from '../messages.ts'
import { Icon } from '../ui/icons.tsx'
import { useGuardState } from './guard.tsx'
import { useSessionReport } from './use-session-report.ts'

/** Combines the guard state and the open items. A report that cannot be loaded is a warning. */
export function useShieldState() {
  const guardState = useGuardState()
  const { openItems, errorText, isPending } = useSessionReport()
  const [worstItem] = openItems
  if (guardState.kind === 'unguarded') return { icon: 'warning', tone: 'danger', text: MESSAGES.notGuarded } as const
  if (errorText) return { icon: 'alert', tone: 'warning', text: errorText } as const
  if (guardState.kind === 'pending' || isPending)
    return { icon: 'pending', tone: 'muted', text: MESSAGES.loading } as const
  if (!worstItem) return { icon: 'shield', tone: 'good', text: MESSAGES.nothingNeedsYou } as const
  const { length: itemCount } = openItems
  return { icon: 'alert', tone: worstItem.tone, text: formatOpenItemCount(itemCount), itemCount } as const
}

export function Shield() {
  const { icon, tone } = useShieldState()
  return (
    <span className="belay belay-shield" data-tone={tone}>
      <Icon name={icon} />
    </span>
  )
}

/** The number of open items, or "Not guarded". `wide` is false while the sidebar is collapsed to icons. */
export function ShieldLabel({ wide }: { wide: boolean }) {
  const translate = useTranslate()
  const { icon, tone, text, itemCount } = useShieldState()
  if (!wide || (icon !== 'warning' && !itemCount)) return null
  return (
    <span className="belay belay-badge" data-tone={tone} title={translate(text)}>
      {itemCount ?? translate(text)}
    </span>
  )
}
