import { useTranslate } from '../host/host-context.ts'
import { isPageDialogOpen, selectMainPanel } from '../host/navigation.ts'
import { MESSAGES } from '../messages.ts'
import { useObservableValue } from '../observable-value.ts'
import { CompactSummary } from '../report/compact-summary.tsx'
import { Shield, ShieldLabel } from '../report/shield.tsx'
import { IconButton } from '../ui/icons.tsx'
import { Modal } from '../ui/modal.tsx'
import { PanelPage } from './panel-page.tsx'

/** On a host without a main area for plugins, a button beside Settings that opens the page as a dialog. */
export function SidebarEntry({ wide }: { wide: boolean }) {
  const translate = useTranslate()
  const isOpen = useObservableValue(isPageDialogOpen)
  if (useObservableValue(selectMainPanel)) return null
  const closePage = () => isPageDialogOpen.set(false)
  const statusSummary = (
    <div className="belay-status">
      <CompactSummary />
    </div>
  )
  return (
    <>
      <button
        type="button"
        className="belay belay-entry"
        data-rail={!wide}
        aria-label="Belay"
        aria-haspopup="dialog"
        onClick={() => isPageDialogOpen.set(true)}
      >
        <Shield />
        {wide && 'Belay'}
        <ShieldLabel wide={wide} />
      </button>
      {isOpen && (
        <Modal label="Belay" className="belay-page-dialog" lightDismiss onClose={closePage}>
          <PanelPage navigationFooter={statusSummary} />
          <IconButton name="close" label={translate(MESSAGES.close)} onClick={closePage} />
        </Modal>
      )}
    </>
  )
}
