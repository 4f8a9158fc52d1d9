import type { ReportItem } from '../../protocol.ts'
import { useLiveQuery } from '../data/use-live.ts'
import { useHostContext } from '../host/host-context.ts'

/** Returns the report of the viewed session. `openItems` is all that needs the user, with each `danger` first. */
export function useSessionReport() {
  const query = useLiveQuery('report', useHostContext().viewContext)
  // The previous value belongs to another session.
  const report = query.isPending ? undefined : query.value
  const openItems: ReportItem[] = [...(report?.items ?? []), ...(report?.stateItems ?? [])].sort(
    (a, b) => Number(b.tone === 'danger') - Number(a.tone === 'danger'),
  )
  return { ...query, report, openItems }
}
