import { useLiveQuery } from '../data/use-live.ts'
import { useHostContext } from '../host/host-context.ts'
import { LoadErrorNotice } from '../ui/notices.tsx'
import { StatusFields } from '../ui/status-fields.tsx'

/** The plugins' live figures for the open session, such as its cost. */
export function CompactSummary() {
  const summary = useLiveQuery('glance', useHostContext().viewContext)
  return (
    <>
      <LoadErrorNotice of={summary} />
      <StatusFields layout="rows" facts={summary.value} />
    </>
  )
}
