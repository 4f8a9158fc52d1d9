/** How a memory record appears in a pane. */
import { type DetailBlock, type LocalizedText, type PaneItem, toSingleLine } from '@dsh-belay/core-engine/internal'
import type { ProjectMemoryRepository, StoredRecord } from '../records/project-repository.ts'

const MAX_TITLE_LENGTH = 200
const MAX_DISPLAYED_LINKS = 2000

const LABELS = {
  instruction: { en: 'Instruction', zh: '指令' },
  page: { en: 'Page', zh: '页面' },
  intent: { en: 'Request', zh: '请求' },
  outcome: { en: 'Outcome', zh: '结果' },
  failure: { en: 'Failure', zh: '失败' },
  fix: { en: 'Fix', zh: '修复' },
  tests: { en: 'Test run', zh: '测试' },
  note: { en: 'Note', zh: '笔记' },
  compaction: { en: 'Compaction', zh: '压缩' },
  obsolete: { en: 'Not current', zh: '已失效' },
  hot: { en: 'In the prompt', zh: '在提示词中' },
  clue: { en: 'Recalled when relevant', zh: '相关时召回' },
  archive: { en: 'Found only by search', zh: '仅可搜索到' },
  person: { en: 'Said by you', zh: '你说的' },
  agent: { en: 'Written by the agent', zh: '智能体所写' },
  tool: { en: 'From tool output', zh: '来自工具输出' },
  external: { en: 'From a schedule or another sender', zh: '来自定时任务或其他发送者' },
  import: { en: 'Imported', zh: '导入' },
} satisfies Record<string, LocalizedText>

export function toRecordItem({ id, text, kind, tier, origin, tags, at, obsoleteReason }: StoredRecord): PaneItem {
  const state = obsoleteReason ? 'obsolete' : tier
  const isEditable = !obsoleteReason && kind !== 'compaction'
  return {
    id,
    title: toSingleLine(text, MAX_TITLE_LENGTH),
    subtitle: LABELS[origin],
    badges: [
      { text: LABELS[kind] },
      { text: LABELS[state], tone: state === 'hot' ? 'good' : 'muted' },
      ...(kind === 'page' ? tags.map((tag) => ({ text: tag, tone: 'muted' }) as const) : []),
    ],
    actions: isEditable ? ['edit', 'forget'] : ['forget'],
    ...(isEditable && { values: { text } }),
    ...(at !== undefined && { at }),
  }
}

/** Returns no block if `records` is empty. */
export function toRecordListBlocks(label: LocalizedText, records: readonly StoredRecord[]): DetailBlock[] {
  const text = records.map((record) => `• ${toSingleLine(record.text, MAX_TITLE_LENGTH)}`).join('\n')
  return text ? [{ label, format: 'plain', text }] : []
}

export function loadRecordBlocks(repository: ProjectMemoryRepository, record: StoredRecord): DetailBlock[] {
  const linked = repository.getAll(record.links.slice(0, MAX_DISPLAYED_LINKS))
  return [
    { label: LABELS[record.kind], format: 'plain', text: record.text },
    ...toRecordListBlocks({ en: 'Linked records', zh: '关联记录' }, linked),
    { label: 'ID', format: 'plain', text: record.id },
  ]
}
