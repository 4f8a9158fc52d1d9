import type { PanePage } from '@dsh-belay/core-engine/internal'
import { useCallback, useRef } from 'react'
import type { PaneAddress } from '../../protocol.ts'
import { callApi } from './api.ts'
import { countRows, loadMorePages, refreshFirstPage } from './pagination.ts'
import { useLiveLoader } from './use-live.ts'

/** Returns a pane's rows as one growing list. A change reloads one page, regardless of the scroll position. */
export function usePages(address: PaneAddress) {
  const pendingLoad = useRef({ needsMoreRows: false, reloadsAllRows: false })
  const loadPage = (cursor?: string) => callApi('page', { ...address, cursor })
  async function loadRows(current?: PanePage) {
    const { needsMoreRows, reloadsAllRows } = pendingLoad.current
    pendingLoad.current = { needsMoreRows: false, reloadsAllRows: false }
    const minRowCount = needsMoreRows || reloadsAllRows ? countRows(current) + Number(needsMoreRows) : 0
    return loadMorePages(loadPage, await refreshFirstPage(loadPage, reloadsAllRows ? undefined : current), minRowCount)
  }
  const query = useLiveLoader(JSON.stringify(['page', address]), loadRows, address.section)
  const { reload } = query
  const showMore = useCallback(() => {
    pendingLoad.current.needsMoreRows = true
    reload()
  }, [reload])
  /** Reloads every loaded row, because an action may have changed any of them. */
  const reloadAll = useCallback(() => {
    pendingLoad.current.reloadsAllRows = true
    reload()
  }, [reload])
  return { ...query, showMore, reloadAll }
}
