import type { LocalizedText } from '@dsh-belay/core-engine/internal'
import { online } from '../data/change-stream.ts'
import { useLiveQuery } from '../data/use-live.ts'
import { MESSAGES } from '../messages.ts'
import { useObservableValue } from '../observable-value.ts'
import { Notice } from '../ui/notices.tsx'

type GuardState = { kind: 'pending' | 'guarded' } | { kind: 'unguarded'; reason: LocalizedText }

/** Returns `guarded` only while the host's latest response confirms it and the change stream is connected. */
export function useGuardState(): GuardState {
  const isOnline = useObservableValue(online)
  // The version discards a response from before a disconnection.
  const { value, errorText, isPending } = useLiveQuery('guard', {}, { version: String(isOnline) })
  if (!isOnline || errorText) return { kind: 'unguarded', reason: MESSAGES.offline }
  if (!value || isPending) return { kind: 'pending' }
  if (value.mode === 'observe') return { kind: 'unguarded', reason: MESSAGES.observeMode }
  if (value.inactiveGates.length === 0) return { kind: 'guarded' }
  const names = value.inactiveGates.join(', ')
  const reason = { en: `Calls are not guarded. Not running: ${names}.`, zh: `调用未受保护。未运行：${names}。` }
  return { kind: 'unguarded', reason }
}

export function GuardNotice() {
  const state = useGuardState()
  return state.kind === 'unguarded' ? <Notice tone="danger" text={state.reason} /> : null
}
