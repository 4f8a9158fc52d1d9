import type { ReportFile } from '@dsh-belay/core-engine/internal'
import { useState } from 'react'
import type { TurnReport } from '../../protocol.ts'
import { useLiveQuery } from '../data/use-live.ts'
import { useTranslate } from '../host/host-context.ts'
import { MESSAGES } from '../messages.ts'
import { Badge, type BadgeProps } from '../ui/badge.tsx'
import { Preformatted } from '../ui/blocks.tsx'
import { DisclosureButton } from '../ui/disclosure.tsx'
import { LoadErrorNotice } from '../ui/notices.tsx'
import { useLimitedList } from '../ui/use-limited-list.tsx'

const VISIBLE_FILE_COUNT = 6

const KIND_BADGES: Partial<Record<ReportFile['kind'], BadgeProps>> = {
  created: { text: { en: 'New', zh: '新建' } },
  deleted: { text: { en: 'Deleted', zh: '已删除' } },
}

interface TurnProps {
  sessionId: string
  turn: TurnReport
}

export function FileList({ sessionId, turn }: TurnProps) {
  const translate = useTranslate()
  const { visibleEntries, showAllButton } = useLimitedList(turn.files, VISIBLE_FILE_COUNT)
  const omittedCount = turn.fileCount - turn.files.length
  const command = `belay diff --turn ${turn.historyId} --stat`
  const omissionText = {
    en: `${omittedCount} more files are not listed. To see them, run: ${command}`,
    zh: `另有 ${omittedCount} 个文件未列出。查看全部：${command}`,
  }
  if (turn.fileCount === 0) return null
  return (
    <div className="belay-files">
      {visibleEntries.map((file) => (
        <FileRow key={file.path} sessionId={sessionId} turn={turn} file={file} />
      ))}
      {showAllButton || (omittedCount > 0 && <p className="belay-subtitle">{translate(omissionText)}</p>)}
    </div>
  )
}

function FileRow(props: TurnProps & { file: ReportFile }) {
  const [isOpen, setOpen] = useState(false)
  const { path, kind, addedLines, removedLines } = props.file
  const badge = KIND_BADGES[kind]
  return (
    <>
      <DisclosureButton isOpen={isOpen} onToggle={setOpen}>
        <span className="belay-path">{path}</span>
        {badge && <Badge {...badge} />}
        <span className="belay-line-counts">
          {!!addedLines && <span data-tone="good">+{addedLines}</span>}
          {!!removedLines && <span data-tone="danger">−{removedLines}</span>}
        </span>
      </DisclosureButton>
      {isOpen && <FileDiff {...props} />}
    </>
  )
}

function FileDiff({ sessionId, turn, file }: TurnProps & { file: ReportFile }) {
  const translate = useTranslate()
  const address = { sessionId, number: turn.number, path: file.path }
  const diff = useLiveQuery('diff', address, { trigger: null, version: JSON.stringify([file, turn.endedAt]) })
  if (diff.errorText) return <LoadErrorNotice of={diff} />
  const hunks = diff.value?.slice(diff.value.indexOf('\n@@') + 1)
  return <Preformatted format="diff" text={hunks ?? translate(MESSAGES.loading)} />
}
