import type { ChatMessage, Outcome, Session, ToolCallContext } from '@dsh-belay/core-engine/api'
import {
  formatList,
  isReadOnly,
  parseUserMessage,
  redactSecrets,
  toSingleLine,
  turnVerificationState,
} from '@dsh-belay/core-engine/internal'
import type { MemorySettings } from '../config.ts'
import { createExtractedRecord } from '../extraction/extracted-record.ts'
import { containsRule } from '../extraction/patterns.ts'
import type { ProjectMemoryRepository, StoredRecord } from '../records/project-repository.ts'
import { applyRetention, MAX_HOT_PAGES } from '../records/retention.ts'
import { isRelevant } from '../search/overlap.ts'
import type { Origin, RecordKind } from '../store/record.ts'
import { splitPassages, splitSentences } from '../text/passages.ts'
import { parseCommandRun } from './command-run.ts'
import {
  listChangedFiles,
  recordChangedFiles,
  recordCommandRun,
  recordSteps,
  recordTodos,
  type SessionProgress,
} from './progress.ts'
import { renderInstructionChanges, renderInstructions, renderRecall, renderSnapshot } from './prompt-text.ts'
import { REFUTED_ANSWER, recordRefutedAnswer } from './refuted-answers.ts'
import { loadState, type SavedState, saveState } from './saved-state.ts'

const MAX_RECALLED = 3
const RECALL_CANDIDATES = 12
const MAX_RECALL_QUERY = 2000
const MAX_INTENT_PASSAGES = 8
const MAX_RECENT_TEXTS = 20
/** Shorter text can match tool output by chance. */
const MIN_COPIED_LENGTH = 24
const SAVE_REQUEST = /\b(?:remember|note (?:this|that)|keep in mind)\b|记住|记一?下/i
const RECALLED_KINDS = new Set<RecordKind>(['page', 'intent', 'outcome', 'fix'])

/** Per-session memory: the immutable snapshot, the records already recalled, and clue extraction. */
export class SessionMemory {
  readonly session: Session
  readonly repository: ProjectMemoryRepository
  readonly #settings: MemorySettings
  readonly #jobs = new Map<string, ToolCallContext>()
  /** Recent user and tool texts for `detectOrigin`. Never persisted. */
  readonly #recent = { user: [] as string[], tool: [] as string[] }
  /** Ids of the records that this session wrote or read, which are already in its context. */
  readonly #inContext = new Set<string>()
  #promptIds: string[] = []
  #state: SavedState | undefined
  #snapshot: string | undefined
  #turn = { files: new Set<string>(), answer: '' }

  constructor(session: Session, repository: ProjectMemoryRepository, settings: MemorySettings) {
    this.session = session
    this.repository = repository
    this.#settings = settings
  }

  get progress(): SessionProgress {
    return this.#savedState.progress
  }

  /** Computed once, even if that throws, so that the system prompt never changes. */
  getSnapshot(): string {
    if (this.#snapshot !== undefined) return this.#snapshot
    this.#snapshot = ''
    const { snapshotIds } = this.#savedState
    if (!snapshotIds && !this.session.subagent) applyRetention(this.repository, this.#settings)
    const pages = snapshotIds
      ? this.repository.getAll(snapshotIds)
      : this.repository.list({ only: 'hot', limit: MAX_HOT_PAGES })
    const { ids, text } = renderSnapshot(pages, this.#settings.hotTokens)
    // A session that began without instructions in its snapshot is told of them by `describeInstructionChanges`.
    const initialIds = snapshotIds ? [] : this.#listInstructionIds()
    this.#savedState.instructionIds ??= { snapshot: initialIds, known: initialIds }
    const instructions = this.repository.getAll(this.#savedState.instructionIds.snapshot)
    this.#snapshot = [renderInstructions(instructions), text].filter(Boolean).join('\n\n')
    this.#savedState.snapshotIds = ids
    this.#saveState()
    return this.#snapshot
  }

  /** Returns a message about the instructions that were added or ended since the last call, or an empty string. */
  describeInstructionChanges(): string {
    this.getSnapshot()
    const { instructionIds } = this.#savedState
    if (!instructionIds) return ''
    const [current, known] = [new Set(this.#listInstructionIds()), new Set(instructionIds.known)]
    const text = renderInstructionChanges(this.repository.getAll([...current.difference(known)]), [
      ...known.difference(current),
    ])
    instructionIds.known = [...current]
    if (text) this.#saveState()
    return text
  }

  /** Returns the ids of this session's recent prompts that `text` is about. */
  findSourcePrompts(text: string): string[] {
    return this.repository
      .getAll(this.#promptIds)
      .filter(
        (prompt, index, { length }) =>
          isRelevant(text, prompt.text) || (index === length - 1 && SAVE_REQUEST.test(prompt.text)),
      )
      .map(({ id }) => id)
  }

  /** Returns a message with the records relevant to `subject` that were not shown before, or `undefined`. */
  recallRelevant(subject: string): string | undefined {
    const query = subject.slice(0, MAX_RECALL_QUERY)
    this.getSnapshot()
    const { snapshotIds = [], recalledIds } = this.#savedState
    const shownIds = new Set([...snapshotIds, ...recalledIds, ...this.#inContext])
    const isRecallable = ({ id, kind, tier, text }: StoredRecord) =>
      RECALLED_KINDS.has(kind) && tier !== 'archive' && !shownIds.has(id) && !subject.includes(text)
    const relevant = this.repository
      .search(query, RECALL_CANDIDATES)
      .filter((record) => isRelevant(query, `${record.tags.join(' ')} ${record.text}`))
    const { ids, text } = renderRecall(
      relevant.filter(isRecallable).flatMap(omitSessionInstructions).slice(0, MAX_RECALLED),
      query,
      this.#settings.recallTokens,
    )
    // A hot page is never recalled, but touching it keeps it hot while it is relevant.
    this.repository.touch(relevant.filter(({ id, tier }) => tier === 'hot' || ids.includes(id)))
    if (!text) return undefined
    recalledIds.push(...ids)
    this.#saveState()
    return text
  }

  handleMessage({ from, text }: ChatMessage): void {
    if (from === 'agent') {
      this.#turn.answer = text || this.#turn.answer
      return
    }
    this.#recent.user = [...this.#recent.user, text].slice(-MAX_RECENT_TEXTS)
    const passages = splitPassages(redactSecrets(text)).filter((passage, index) => index === 0 || containsRule(passage))
    const ids = passages.slice(0, MAX_INTENT_PASSAGES).map((passage) => this.#storeClue('intent', 'person', passage))
    this.#promptIds = [...this.#promptIds, ...ids].slice(-MAX_RECENT_TEXTS)
  }

  /** Updates the session's progress. Returns the error text if `call` was a failed command. */
  recordToolCall(call: ToolCallContext, outcome: Outcome): string | undefined {
    if (call.effects.some(({ kind }) => kind === 'memory')) return undefined
    this.#recent.tool = [...this.#recent.tool, outcome.text].slice(-MAX_RECENT_TEXTS)
    const { progress } = this
    const before = JSON.stringify(progress)
    this.#recordFiles(listChangedFiles(call, outcome))
    if (call.kind === 'todo' && outcome.status === 'succeeded') recordTodos(progress, call.args)
    const run = parseCommandRun(this.#resolveJobCall(call, outcome), outcome)
    if (run) {
      recordCommandRun(progress, run, {
        add: (kind, text) => this.#storeClue(kind, 'tool', text),
        getText: (id) => this.repository.get(id)?.text,
      })
      if (run.result === 'passed' && run.totals === undefined && !call.effects.every(isReadOnly))
        recordSteps(progress, [run.command])
    }
    if (JSON.stringify(progress) !== before) this.#saveState()
    return run?.error
  }

  /** Records the file changes of a sub-agent's `call` in this session too. */
  recordDelegatedCall(call: ToolCallContext, outcome: Outcome): void {
    if (outcome.changes.length === 0) return
    this.#recordFiles(listChangedFiles(call, outcome))
    this.#saveState()
  }

  /** Stores one `outcome` clue if the turn changed any file. It omits an answer that the turn's evidence refutes. */
  endTurn(): void {
    const { files, answer } = this.#turn
    this.#turn = { files: new Set(), answer: '' }
    const { status, isAnswerRefuted } = turnVerificationState.get(this.session)
    if (isAnswerRefuted) recordRefutedAnswer(this.session, this.repository, { answer, recordIds: [...this.#inContext] })
    if (files.size === 0) return
    const statement = isAnswerRefuted ? REFUTED_ANSWER : toSingleLine(redactSecrets(answer), 300)
    const warning =
      status === undefined || status === 'verified' || status === 'unchanged' ? '' : `[Checks: ${status}] `
    this.#storeClue('outcome', 'agent', `${warning}${statement}\nChanged ${formatList([...files], 8)}.`)
  }

  detectOrigin(text: string): Origin {
    // Match whole sentences only: "push to main" must not match the user's "never push to main".
    const userStatements = new Set(this.#recent.user.flatMap(splitStatements))
    if (splitStatements(text).every((statement) => userStatements.has(statement))) return 'person'
    return text.length >= MIN_COPIED_LENGTH && this.#recent.tool.some((output) => output.includes(text))
      ? 'tool'
      : 'agent'
  }

  markInContext(ids: readonly string[]): void {
    for (const id of ids) this.#inContext.add(id)
  }

  /** Called after a compaction, so that the dropped records and instruction changes are shown again. */
  clearContextIds(): void {
    this.#inContext.clear()
    const { instructionIds } = this.#savedState
    if (!instructionIds) return
    instructionIds.known = instructionIds.snapshot
    this.#saveState()
  }

  #listInstructionIds(): string[] {
    return this.repository.listInstructions().map(({ id }) => id)
  }

  #recordFiles(files: readonly string[]): void {
    recordChangedFiles(this.progress, files)
    for (const file of files) this.#turn.files.add(file)
  }

  /** Returns the call that started job `jobId`, or `call` if the outcome has no job. */
  #resolveJobCall(call: ToolCallContext, { jobId, status }: Outcome): ToolCallContext {
    if (jobId === undefined) return call
    const start = this.#jobs.get(jobId) ?? call
    if (status === 'started') this.#jobs.set(jobId, start)
    else this.#jobs.delete(jobId)
    return start
  }

  #storeClue(kind: RecordKind, origin: Origin, text: string): string {
    const { id } = this.repository.addCurrent('clues', createExtractedRecord(kind, origin, text, this.session.id))
    this.#inContext.add(id)
    return id
  }

  get #savedState(): SavedState {
    this.#state ??= loadState(this.repository.store, this.session.id)
    return this.#state
  }

  #saveState(): void {
    saveState(this.repository.store, this.session.id, this.#savedState)
  }
}

/** An instruction for one task, such as "don't commit yet", must not return with the prompt that contained it. */
function omitSessionInstructions(record: StoredRecord): StoredRecord[] {
  if (record.kind !== 'intent') return [record]
  const text = parseUserMessage(record.text)
    .reduce(
      (rest, each) => (each.kind === 'instruction' && !each.isStanding ? rest.replace(each.text, '') : rest),
      record.text,
    )
    .trim()
  return text ? [{ ...record, text }] : []
}

function splitStatements(text: string): string[] {
  return splitSentences(text).map((sentence) => sentence.trim().replace(/[.!。！]$/, ''))
}
