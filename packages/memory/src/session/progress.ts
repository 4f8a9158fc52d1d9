/** Tracks a session's progress per tool call. It persists across compactions and restarts. */
import type { Outcome, ToolCallContext } from '@dsh-belay/core-engine/api'
import { formatList, redactSecrets, sha256, toRelativePath, toSingleLine } from '@dsh-belay/core-engine/internal'
import type { RecordKind } from '../store/record.ts'
import type { CommandRun } from './command-run.ts'

const MAX_FILES = 500
const MAX_FAILURES = 10
const MAX_STEPS = 8
const MAX_TODOS = 30
const RESULT_LABELS = { passed: 'passed', failed: 'failed', unknown: 'ran with its exit status hidden' }

/** References clues by id, so that deleting a clue leaves no copy of its text. */
export interface SessionProgress {
  /** Changed files, latest last. */
  files: string[]
  /** `steps` lists the files changed and the commands run since the failure. */
  failures: { key: string; clueId: string; steps: string[] }[]
  lastTestRun?: { clueId: string; isStale: boolean } | undefined
  todos: string[]
}

export interface ClueStore {
  /** Returns the clue's id. */
  add(kind: RecordKind, text: string): string
  getText(id: string): string | undefined
}

export function createEmptyProgress(): SessionProgress {
  return { files: [], failures: [], todos: [] }
}

export function listChangedFiles({ session }: ToolCallContext, { changes }: Outcome): string[] {
  return changes
    .slice(-MAX_FILES)
    .map(({ path }) => toSingleLine(redactSecrets(toRelativePath(session.places.workspace, path)), 160))
}

export function recordChangedFiles(progress: SessionProgress, files: readonly string[]): void {
  if (files.length === 0) return
  progress.files = appendUnique(progress.files, files, MAX_FILES)
  recordSteps(progress, files)
  if (progress.lastTestRun) progress.lastTestRun.isStale = true
}

/** Appends `steps` to every open failure, as candidates for its fix. */
export function recordSteps(progress: SessionProgress, steps: readonly string[]): void {
  for (const failure of progress.failures) failure.steps = appendUnique(failure.steps, steps, MAX_STEPS)
}

/** Opens a failure for a failed run. For a passed run, closes the matching failure and stores a `fix` clue. */
export function recordCommandRun(
  progress: SessionProgress,
  { identity, command, result, totals, error }: CommandRun,
  clues: ClueStore,
): void {
  const key = sha256(identity).slice(0, 12)
  const previousFailure = progress.failures.find((failure) => failure.key === key)
  const others = progress.failures.filter((failure) => failure !== previousFailure)
  if (result === 'failed') {
    const failure = {
      key,
      clueId: clues.add('failure', `${command} failed: ${error}`),
      steps: previousFailure?.steps ?? [],
    }
    progress.failures = [...others, failure].slice(-MAX_FAILURES)
  } else if (result === 'passed' && previousFailure) {
    progress.failures = others
    const failureText = clues.getText(previousFailure.clueId)
    const resolution =
      previousFailure.steps.length > 0 ? `after: ${formatList(previousFailure.steps, MAX_STEPS)}` : 'when run again'
    if (failureText) clues.add('fix', `${failureText}\nIt passed ${resolution}.`)
  }
  if (totals === undefined) return
  progress.lastTestRun = {
    clueId: clues.add('tests', `${command} ${RESULT_LABELS[result]}${totals && `: ${totals}`}`),
    isStale: false,
  }
}

/** `args` are those of a `todo_write` that the host accepted. */
export function recordTodos(progress: SessionProgress, args: unknown): void {
  progress.todos = (args as { todos: { content: string; status: string }[] }).todos
    .filter(({ status }) => status !== 'completed')
    .slice(0, MAX_TODOS)
    .map(
      ({ content, status }) =>
        `${status === 'in_progress' ? 'In progress' : 'To do'}: ${toSingleLine(redactSecrets(content), 160)}`,
    )
}

function appendUnique(list: readonly string[], items: readonly string[], maxLength: number): string[] {
  const added = new Set(items)
  return [...list.filter((item) => !added.has(item)), ...added].slice(-maxLength)
}
