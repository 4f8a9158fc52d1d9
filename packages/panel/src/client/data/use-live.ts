import { useCallback, useMemo, useRef, useSyncExternalStore } from 'react'
import { ALL_SECTIONS, type InputOf, type OutputOf, type PanelApi } from '../../protocol.ts'
import { callApi } from './api.ts'
import { LiveQuery, type QueryResult, type ReloadTrigger } from './live-query.ts'

export interface QueryState<Value> extends QueryResult<Value> {
  /** True until the current key has a result. Meanwhile `value` is that of the previous key. */
  isPending: boolean
  reload(): void
}

/** The queries that have subscribers, by key. Components in different slots share them. */
const activeQueries = new Map<string, LiveQuery<unknown>>()

function getQuery<Value>(key: string, load: LiveQuery<Value>['load'], trigger: ReloadTrigger): LiveQuery<Value> {
  const query = (activeQueries.get(key) as LiveQuery<Value> | undefined) ?? new LiveQuery(load, trigger)
  activeQueries.set(key, query as LiveQuery<unknown>)
  return query
}

/** Calls `load` on mount and on each change that `trigger` selects. `key` identifies the request. */
export function useLiveLoader<Value>(
  key: string,
  load: (previous?: Value) => Promise<Value>,
  trigger: ReloadTrigger = ALL_SECTIONS,
): QueryState<Value> {
  const query = useMemo(() => getQuery(key, load, trigger), [key, trigger])
  query.load = load
  const subscribe = useCallback(
    (listener: () => void) => {
      const unsubscribe = query.subscribe(listener)
      activeQueries.set(key, query as LiveQuery<unknown>)
      return () => {
        unsubscribe()
        if (!query.isActive && activeQueries.get(key) === query) activeQueries.delete(key)
      }
    },
    [query, key],
  )
  const result = useSyncExternalStore(subscribe, query.result.get)
  const lastValue = useRef<Value>()
  if (result) lastValue.current = result.value
  return { value: lastValue.current, errorText: result?.errorText, isPending: !result, reload: query.reload }
}

/**
 * Keeps the response of API call `name` current. An unchanged response keeps its identity, which avoids a re-render.
 * A change of `version` also reloads it.
 */
export function useLiveQuery<Name extends keyof PanelApi>(
  name: Name,
  input: InputOf<Name>,
  { trigger, version }: { trigger?: ReloadTrigger; version?: string | undefined } = {},
): QueryState<OutputOf<Name>> {
  const load = async (previous?: OutputOf<Name>) => {
    const value = await callApi(name, input)
    return previous && JSON.stringify(previous) === JSON.stringify(value) ? previous : value
  }
  return useLiveLoader(JSON.stringify([name, input, trigger, version]), load, trigger)
}
