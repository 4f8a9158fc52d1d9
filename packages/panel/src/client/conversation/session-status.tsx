import { useTranslate } from '../host/host-context.ts'
import { openPage, REPORT_LOCATION } from '../host/navigation.ts'
import { MESSAGES } from '../messages.ts'
import { CompactSummary } from '../report/compact-summary.tsx'
import { GuardNotice } from '../report/guard.tsx'
import { Shield, useShieldState } from '../report/shield.tsx'
import { Icon } from '../ui/icons.tsx'

/** Belay's section of the host's session panel. */
export function SessionStatus({ dismissOverlay }: { dismissOverlay(): void }) {
  const translate = useTranslate()
  const { text } = useShieldState()
  const openReport = () => {
    dismissOverlay()
    openPage(REPORT_LOCATION)
  }
  return (
    <div className="belay belay-status">
      <button type="button" title={translate(MESSAGES.openReport)} onClick={openReport}>
        <Shield />
        <span>{translate(text)}</span>
        <Icon name="down" />
      </button>
      <GuardNotice />
      <CompactSummary />
    </div>
  )
}
