import type { ActionPreview } from '@dsh-belay/core-engine/internal'
import { useEffect, useState } from 'react'
import { callApi } from '../data/api.ts'
import { useLiveLoader } from '../data/use-live.ts'
import type { ActionRequest } from './action-request.ts'

const DEBOUNCE_MS = 150

/**
 * Loads the preview of an action for `values`. Changes on the server do not reload it, because the user confirms the
 * preview that is shown. `isReady` is true if it is current and permits the action.
 */
export function usePreview({ action, address }: ActionRequest, values: Readonly<Record<string, string>>) {
  const secretNames = action.fields?.filter(({ type }) => type === 'secret').map(({ name }) => name) ?? []
  const previewValues = Object.fromEntries(Object.entries(values).filter(([name]) => !secretNames.includes(name)))
  const currentJson = JSON.stringify(action.hasPreview ? previewValues : {})
  const [debouncedJson, setDebouncedJson] = useState(currentJson)
  useEffect(() => {
    const timer = setTimeout(() => setDebouncedJson(currentJson), DEBOUNCE_MS)
    return () => clearTimeout(timer)
  }, [currentJson])
  const input = { ...address, action: action.id, values: JSON.parse(debouncedJson) }
  const loadPreview = async (): Promise<ActionPreview> => (action.hasPreview ? callApi('preview', input) : {})
  const query = useLiveLoader(JSON.stringify(['preview', input]), loadPreview, null)
  const isPending = action.hasPreview && (query.isPending || debouncedJson !== currentJson)
  return { ...query, isPending, isReady: !isPending && !query.errorText && !query.value?.isBlocked }
}
