import type { PaneAddress } from '../../protocol.ts'
import { useLiveQuery } from '../data/use-live.ts'
import { useTranslate } from '../host/host-context.ts'
import { MESSAGES } from '../messages.ts'
import { Blocks } from '../ui/blocks.tsx'
import { LoadErrorNotice } from '../ui/notices.tsx'

export function Detail({ address }: { address: PaneAddress }) {
  const translate = useTranslate()
  const detail = useLiveQuery('detail', address, { trigger: address.section })
  return (
    <div className="belay-detail">
      <LoadErrorNotice of={detail} />
      {detail.value?.length === 0 && <p className="belay-subtitle">{translate(MESSAGES.noDetail)}</p>}
      <Blocks blocks={detail.value} />
    </div>
  )
}
