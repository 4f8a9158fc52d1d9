import type { ActionResult } from '@dsh-belay/core-engine/internal'
import { type ReactNode, useState } from 'react'
import { useTranslate } from '../host/host-context.ts'
import { MESSAGES } from '../messages.ts'
import { Blocks } from '../ui/blocks.tsx'
import { IconButton } from '../ui/icons.tsx'
import { Notice } from '../ui/notices.tsx'
import { ActionDialog } from './action-dialog.tsx'
import { type ActionRequest, StartActionContext } from './action-request.ts'

/** Runs the actions that `children` start. The dialog and the result outlive the row that the action came from. */
export function ActionHost({ children }: { children: ReactNode }) {
  const translate = useTranslate()
  const [request, setRequest] = useState<ActionRequest>()
  const [result, setResult] = useState<ActionResult>()
  return (
    <StartActionContext.Provider value={setRequest}>
      {children}
      {result && (
        <div className="belay-result">
          <Notice tone={result.tone ?? 'muted'} text={result.text}>
            <IconButton name="close" label={translate(MESSAGES.dismiss)} onClick={() => setResult(undefined)} />
          </Notice>
          <Blocks blocks={result.blocks} />
        </div>
      )}
      {request && (
        <ActionDialog
          request={request}
          onClose={() => setRequest(undefined)}
          onDone={(actionResult) => {
            setRequest((openRequest) => (openRequest === request ? undefined : openRequest))
            setResult(actionResult)
            request.onDone?.()
          }}
        />
      )}
    </StartActionContext.Provider>
  )
}
