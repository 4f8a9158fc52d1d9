import {
  type ActionResult,
  createLocalizedError,
  type FormField,
  formatCount,
  type LocalizedText,
  type PaneAction,
  type PaneRequest,
  type ViewContext,
} from '@dsh-belay/core-engine/internal'
import { addUserRecord, editUserRecord, type SavedRecord } from '../instructions/user-records.ts'
import { forgetRecords, listRecordsToForget } from '../records/forget.ts'
import type { ProjectMemoryRepository, StoredRecord } from '../records/project-repository.ts'
import type { MemoryService } from '../service.ts'
import { toRecordListBlocks } from './record-view.ts'

const TEXT_FIELD: FormField = { name: 'text', type: 'multiline', label: { en: 'Text', zh: '内容' }, required: true }

export function requireWorkspace({ workspace }: ViewContext): string {
  if (workspace) return workspace
  throw createLocalizedError({ en: 'Open a workspace first.', zh: '请先打开一个工作区。' })
}

/** Creates the action that saves the user's text. With `isPinned`, the text is always a standing instruction. */
export function createAddAction(memory: MemoryService, label: LocalizedText, isPinned: boolean): PaneAction {
  return {
    id: 'add',
    on: 'pane',
    label,
    fields: [TEXT_FIELD],
    run(request) {
      const repository = memory.getRepository(requireWorkspace(request))
      return describeSavedRecord(addUserRecord(repository, request.values.text ?? '', isPinned))
    },
  }
}

export function createEditAction(memory: MemoryService): PaneAction {
  return {
    id: 'edit',
    on: 'item',
    label: { en: 'Edit', zh: '编辑' },
    submitLabel: { en: 'Save', zh: '保存' },
    fields: [TEXT_FIELD],
    run(request) {
      const { repository, record } = requireRecord(memory, request)
      // Another tab or the CLI may have replaced the record since the pane loaded.
      if (record.obsoleteReason)
        throw createLocalizedError({
          en: 'This record has been replaced. Edit its current version.',
          zh: '该记录已被替换，请编辑当前版本。',
        })
      return describeSavedRecord({ ...editUserRecord(repository, record, request.values.text ?? ''), replaced: [] })
    },
  }
}

export function createForgetAction(memory: MemoryService): PaneAction {
  return {
    id: 'forget',
    on: 'item',
    label: { en: 'Forget', zh: '遗忘' },
    confirm: { en: 'Permanently delete this record?', zh: '永久删除这条记录？' },
    preview(request) {
      const { repository, record } = requireRecord(memory, request)
      const related = listRecordsToForget(repository, [record]).slice(1)
      const label = { en: 'Also deleted, because they say the same', zh: '以下记录内容相同，会一并删除' }
      return { blocks: toRecordListBlocks(label, related) }
    },
    run(request) {
      const { repository, record } = requireRecord(memory, request)
      const { length } = forgetRecords(repository, [record])
      return { en: `Forgot ${formatCount(length, 'record')}.`, zh: `已遗忘 ${length} 条记录。` }
    },
  }
}

function requireRecord(
  memory: MemoryService,
  request: PaneRequest,
): { repository: ProjectMemoryRepository; record: StoredRecord } {
  const repository = memory.getRepository(requireWorkspace(request))
  const record = repository.get(request.itemId ?? '')
  if (!record) throw createLocalizedError({ en: 'This record no longer exists.', zh: '该记录已不存在。' })
  return { repository, record }
}

function describeSavedRecord({ record, replaced }: SavedRecord): ActionResult {
  return {
    text:
      record.kind === 'instruction'
        ? { en: 'Saved as an instruction for every session.', zh: '已保存为适用于所有会话的指令。' }
        : { en: 'Saved.', zh: '已保存。' },
    ...(replaced.length > 0 && { tone: 'warning' }),
    blocks: toRecordListBlocks({ en: 'It replaces', zh: '它取代了' }, replaced),
  }
}
