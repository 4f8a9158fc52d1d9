/** Saves the pages and instructions that the user writes, in the CLI or the web UI. */
import { createLocalizedError, parseUserMessage, UsageError } from '@dsh-belay/core-engine/internal'
import { applyFactCorrections } from '../records/corrections.ts'
import { retireRecord } from '../records/derivation.ts'
import type { ProjectMemoryRepository, StoredRecord } from '../records/project-repository.ts'
import { computeRecordId, MAX_PAGE_LENGTH } from '../store/record.ts'
import { addInstruction } from './standing-instructions.ts'

export interface SavedRecord {
  record: StoredRecord
  /** The other records that are no longer in force. */
  replaced: StoredRecord[]
}

/** Saves `input` as a standing instruction if `isPinned` or if it is worded as one, and otherwise as a page. */
export function addUserRecord(repository: ProjectMemoryRepository, input: string, isPinned: boolean): SavedRecord {
  const text = validateText(input)
  if (isPinned || parseUserMessage(text).some((each) => each.kind === 'instruction' && each.isStanding))
    return addInstruction(repository, text)
  applyFactCorrections(repository, text)
  const { id } = repository.addCurrent('pages', { kind: 'page', origin: 'person', tier: 'hot', text, at: Date.now() })
  return { record: repository.get(id) as StoredRecord, replaced: [] }
}

/** Saves `input` as the user's own record, and retires `record`. */
export function editUserRecord(repository: ProjectMemoryRepository, record: StoredRecord, input: string): SavedRecord {
  const text = validateText(input)
  if (text === record.text) return { record, replaced: [] }
  const { tags, links, group } = record
  const tier = record.origin === 'import' ? 'clue' : 'hot'
  const page = { kind: 'page', origin: 'person', tier, text, tags, links, group, at: Date.now() } as const
  const isGlobal = repository.sharesGlobal && record.id === computeRecordId('g', record.text)
  return repository.store.write(() => {
    // An instruction is retired first, so that it is no duplicate of its own new wording.
    if (record.kind === 'instruction') repository.markObsolete([record], 'replaced')
    const { id } =
      record.kind === 'instruction'
        ? addInstruction(repository, text).record
        : repository.addCurrent(isGlobal ? 'global' : 'pages', page)
    if (id !== record.id) retireRecord(repository, record, { reason: `replaced by ${id}`, replacement: text })
    return { record: repository.get(id) as StoredRecord, replaced: id === record.id ? [] : [record] }
  })
}

function validateText(input: string): string {
  const text = input.replaceAll('\r\n', '\n').trim()
  if (text && text.length <= MAX_PAGE_LENGTH) return text
  const en = `The text has ${text.length} characters; expected 1 to ${MAX_PAGE_LENGTH}.`
  throw createLocalizedError({ en, zh: `内容有 ${text.length} 个字符，应为 1 到 ${MAX_PAGE_LENGTH} 个。` }, UsageError)
}
