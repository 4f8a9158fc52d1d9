import type { LocalizedText, Severity } from '@dsh-belay/core-engine/internal'
import { Component, type ReactNode } from 'react'
import { online } from '../data/change-stream.ts'
import type { QueryState } from '../data/use-live.ts'
import { MESSAGES } from '../messages.ts'
import { useObservableValue } from '../observable-value.ts'
import { Button } from './button.tsx'
import { RichText } from './rich-text.tsx'

export function Notice({ tone, text, children }: { tone: Severity; text: LocalizedText; children?: ReactNode }) {
  return (
    <div className="belay-notice" data-tone={tone} role={tone === 'danger' ? 'alert' : 'status'}>
      <p>
        <RichText text={text} />
      </p>
      {children}
    </div>
  )
}

/** Prevents one plugin's malformed data from crashing the whole page. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { errorText?: string }> {
  override state: { errorText?: string } = {}

  static getDerivedStateFromError(error: unknown) {
    return { errorText: String(error) }
  }

  override render() {
    const { errorText } = this.state
    if (errorText === undefined) return this.props.children
    return (
      <Notice
        tone="danger"
        text={{ en: `This section cannot be shown. ${errorText}`, zh: `无法显示此栏目。${errorText}` }}
      />
    )
  }
}

/** Shows a load error with a retry button. Hidden while offline, which has its own notice. */
export function LoadErrorNotice({
  of: { errorText, reload },
}: {
  of: Pick<QueryState<unknown>, 'errorText' | 'reload'>
}) {
  if (!useObservableValue(online) || !errorText) return null
  return (
    <Notice tone="danger" text={errorText}>
      <Button label={MESSAGES.retry} onClick={reload} />
    </Notice>
  )
}
