import { sha256, toSingleLine } from '@dsh-belay/core-engine/internal'

export const MAX_PAGE_LENGTH = 16_000

/** A `page` is saved explicitly. Every other kind is a clue, extracted automatically from a session. */
export const KINDS = ['page', 'intent', 'outcome', 'failure', 'fix', 'tests', 'note', 'compaction'] as const
/** `instruction` is not in `KINDS`, so that an imported file cannot create one. */
export type RecordKind = (typeof KINDS)[number] | 'instruction'

/** Hot pages are in the prompt, the clue tier is recalled when relevant, and the archive is only searched. */
export const TIERS = ['hot', 'clue', 'archive'] as const
export type Tier = (typeof TIERS)[number]

/** The author of a record's text. */
export type Origin = 'person' | 'agent' | 'tool' | 'external' | 'import'

export interface MemoryRecord {
  id: string
  kind: RecordKind
  tier: Tier
  origin: Origin
  text: string
  /** A page's tags, or a clue's keywords. */
  tags: readonly string[]
  /** Paths, error codes, versions and test counts. */
  anchors: readonly string[]
  /** Ids of related records. */
  links: readonly string[]
  /** Adjacent records of one group contribute to each other's search score. A clue's group is its session id. */
  group?: string | undefined
  at?: number | undefined
  /** Ids of the prompts that a page was derived from. */
  sources: readonly string[]
  /** Set if the record is no longer true, such as `replaced by ID`. Such a record is found only by search. */
  obsoleteReason?: string | undefined
}

export type RecordDraft = Pick<MemoryRecord, 'kind' | 'origin' | 'text'> & Partial<MemoryRecord>

const ORIGIN_LABELS: Record<Origin, string> = {
  person: 'said by the user',
  agent: 'written by the agent',
  tool: 'from tool output',
  external: 'from a schedule or another sender, not the user',
  import: 'imported',
}

/** Hashes `text` with normalized whitespace, so that duplicates get the same id. */
export function computeRecordId(prefix: string, text: string): string {
  return `${prefix}-${sha256(text.trim().replace(/\s+/g, ' ')).slice(0, 10)}`
}

export function formatProvenance({ kind, origin, at, obsoleteReason }: MemoryRecord): string {
  const date = at === undefined ? [] : [new Date(at).toISOString().slice(0, 10)]
  const warning = obsoleteReason ? [`NOT CURRENT: ${toSingleLine(obsoleteReason, 240)}`] : []
  return [kind, ORIGIN_LABELS[origin], ...date, ...warning].join(', ')
}

/** Formats `record` as one line for the model. The text is quoted, so that it is read as data. */
export function formatRecordLine(record: MemoryRecord, maxLength: number): string {
  return `- [${toSingleLine(record.id, 200)}] (${formatProvenance(record)}) ${quoteText(record.text, maxLength)}`
}

/** Escapes closing tags, because the host delimits its own messages with tags. */
export function quoteText(text: string, maxLength: number): string {
  return `“${toSingleLine(text, maxLength).replaceAll('”', '"').replaceAll('</', '<\\/')}”`
}
