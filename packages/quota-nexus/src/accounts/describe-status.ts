import { type BilingualText, createBilingualText, formatDuration } from '../messages.ts'
import type { BreakerKind } from '../store/breaker-state.ts'
import type { Account } from './account.ts'

export const BREAKER_LABELS: Record<BreakerKind, BilingualText> = {
  rate: createBilingualText('rate limited', '已限流'),
  server: createBilingualText('provider failing', '服务故障'),
  balance: createBilingualText('out of credit', '余额不足'),
  spending: createBilingualText('spending limit reached', '已达消费上限'),
  credential: createBilingualText('key refused', '密钥被拒'),
}

const STATUS_LABELS = {
  ready: createBilingualText('ready', '可用'),
  low: createBilingualText('nearly used up', '即将用尽'),
  busy: createBilingualText('busy', '繁忙'),
  resting: createBilingualText('cooling down', '冷却中'),
}

export function getStatusLabel({ blockingBreaker, status }: Account): BilingualText {
  return blockingBreaker ? BREAKER_LABELS[blockingBreaker.state.kind] : STATUS_LABELS[status]
}

export function getRemainingCooldownMs({ blockingBreaker }: Account): number {
  return blockingBreaker ? blockingBreaker.deadline - performance.now() : 0
}

/** Such as `rate limited, back in 20 s (429 Too Many Requests)`. */
export function describeStatus(account: Account): string {
  const { en } = getStatusLabel(account)
  if (!account.blockingBreaker) return en
  const { kind, reason } = account.blockingBreaker.state
  return `${en}, ${kind === 'rate' ? 'back' : 'tried again'} in ${formatDuration(getRemainingCooldownMs(account))} (${reason})`
}
