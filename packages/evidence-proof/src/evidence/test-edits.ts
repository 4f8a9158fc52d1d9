import { readFile } from 'node:fs/promises'
import { isDeepStrictEqual } from 'node:util'
import { defineSessionState, type FileChange, type Session } from '@dsh-belay/core-engine/api'
import { formatList, toRelativePath } from '@dsh-belay/core-engine/internal'
import { formatEvidenceText } from '../messages.ts'
import type { CheckRun } from '../store/entries.ts'
import { describeRun } from './check-runs.ts'
import { isTestFile } from './file-kinds.ts'
import { supersedes } from './supersession.ts'

const MAX_FILES = 50
const SKIP =
  /\.(?:skip|todo|only|fails)\b|\bx(?:it|describe|test)\(|\bskip: *true|mark\.(?:xfail|skipif)|\.skip(?:If|Unless|Test)\b|\bt\.Skip|#\[ignore|@Disabled/g
const ASSERTION = /\b(?:expect|assert\w*|should)\b|\bt\.(?:Error|Fatal)/g

interface TestMetrics {
  skips: number
  assertions: number
}

function measureTestSource(source: Buffer): TestMetrics {
  const code = source.toString().replace(/^[ \t]*(?:\/\/|#(?!\[)).*|^import .*/gm, '')
  return { skips: code.match(SKIP)?.length ?? 0, assertions: code.match(ASSERTION)?.length ?? 0 }
}

interface TrackedFile {
  path: string
  /** Absent if no checkpoint has the earlier content. */
  before?: TestMetrics | undefined
  /** Absent if the file was deleted. */
  after?: TestMetrics | undefined
  isNewTest: boolean
}

function describeWeakening({ path, before, after }: TrackedFile): string | undefined {
  if (!after) return formatEvidenceText('test-edit.deleted', { path })
  if (before && after.skips > before.skips) return formatEvidenceText('test-edit.skipped', { path })
  const removedCount = (before?.assertions ?? 0) - after.assertions
  return removedCount > 0 ? formatEvidenceText('test-edit.assertions', { path, count: removedCount }) : undefined
}

/** Tracks the test files that change in a session until `clear`. `stateName` is the name of its stored state. */
function defineTestEditTracker(stateName: string) {
  const state = defineSessionState(stateName, () => ({ files: [] as TrackedFile[] }))
  const listEdited = (session: Session) => state.get(session).files.filter(({ isNewTest }) => !isNewTest)
  return {
    listEdited,
    /** Whether `file` was deleted, and a new test file has the same metrics. */
    isMoved: (session: Session, { before, after }: TrackedFile) =>
      !after && state.get(session).files.some((other) => other.isNewTest && isDeepStrictEqual(other.after, before)),
    listWeakened: (session: Session) => listEdited(session).flatMap((file) => describeWeakening(file) ?? []),
    clear: (session: Session) => void state.update(session, ({ files }) => files.splice(0)),
    async recordChanges(session: Session, changes: readonly FileChange[]): Promise<void> {
      for (const change of changes) {
        const path = toRelativePath(session.places.workspace, change.path)
        if (!isTestFile(path) || state.get(session).files.length >= MAX_FILES) continue
        const sources = await Promise.all([change.before(), readFile(change.path).catch(() => undefined)])
        const [before, after] = sources.map((source) => source && measureTestSource(source))
        // A new test cannot make an existing test pass, but a new runner config can.
        const isNewTest = change.kind === 'created' && !/conftest|\.config\.|\.ini$/.test(path)
        state.update(session, ({ files }) => {
          const file = files.find((candidate) => candidate.path === path)
          if (file) file.after = after
          else files.push({ path, before, after, isNewTest })
        })
      }
    },
  }
}

export const editsWhileFailing = defineTestEditTracker('evidence-proof.test-edits')
export const editsInTurn = defineTestEditTracker('evidence-proof.turn-test-edits')

/** Describes how the tests changed between one of `failedRuns` and `passedRun`, and clears the tracked files. */
export function takeTestEditWarning(
  session: Session,
  {
    failedRuns,
    passedRun,
    history,
  }: { failedRuns: readonly CheckRun[]; passedRun: CheckRun; history: readonly CheckRun[] },
): string | undefined {
  const failed = failedRuns.findLast((run) => supersedes(passedRun, run)) ?? failedRuns.at(-1)
  if (!failed) return undefined
  const changes = editsWhileFailing
    .listEdited(session)
    // A move hides a test only if the runner no longer finds it.
    .filter((file) => !(editsWhileFailing.isMoved(session, file) && passesEveryKnownTest(passedRun, history)))
    .map((file) => describeWeakening(file) ?? formatEvidenceText('test-edit.edited', { path: file.path }))
  editsWhileFailing.clear(session)
  // Changes to inline tests, as in Rust, are visible only in the counts.
  if (changes.length === 0 && failed.command === passedRun.command && failed.counts && passedRun.counts) {
    const hasNoNewPasses = failed.counts.passed + Math.min(failed.counts.failed, 1) > passedRun.counts.passed
    if (hasNoNewPasses) changes.push(formatEvidenceText('test-edit.counts'))
  }
  if (changes.length === 0) return undefined
  return formatEvidenceText('tests-changed.reason-fixed', {
    edits: formatList(changes),
    before: describeRun(failed),
    after: describeRun(passedRun),
  })
}

/** Whether `run` passed at least as many tests as any other run in `history` ran. */
function passesEveryKnownTest(run: CheckRun, history: readonly CheckRun[]): boolean {
  const totals = history.flatMap((other) =>
    other !== run && other.counts ? other.counts.passed + other.counts.failed : [],
  )
  return totals.length > 0 && (run.counts?.passed ?? 0) >= Math.max(...totals)
}
