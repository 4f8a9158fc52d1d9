import { getRetainedValue, ObservableValue } from '../observable-value.ts'

/** The id of the first screen among the ids of the plugins' sections. */
export const REPORT_SECTION_ID = 'report'

export interface PageLocation {
  section: string
  /** Defaults to the section's first pane. */
  pane?: string
}

export const REPORT_LOCATION: PageLocation = { section: REPORT_SECTION_ID }

export const pageLocation = getRetainedValue('pageLocation', REPORT_LOCATION)
/** Shows the page in the host's main area. It is unset on a host that has none, where the page is a dialog. */
export const selectMainPanel = new ObservableValue<(() => void) | undefined>(undefined)
export const isPageDialogOpen = getRetainedValue('isPageDialogOpen', false)

export function openPage(location: PageLocation): void {
  pageLocation.set(location)
  const showInMainArea = selectMainPanel.get()
  if (showInMainArea) showInMainArea()
  else isPageDialogOpen.set(true)
}
