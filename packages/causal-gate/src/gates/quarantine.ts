import { posix } from 'node:path'
import {
  defineSessionState,
  type Finding,
  type Gate,
  type Outcome,
  type ToolCallContext,
  toReason,
} from '@dsh-belay/core-engine/api'
import {
  formatMessage,
  getRootSession,
  getToolKind,
  isReadOnly,
  limitList,
  localizeMessage,
  type MessageText,
  recognizeMessage,
  recognizePhrase,
  redactSecrets,
  sha256,
  type Translations,
  toSingleLine,
  toSummary,
} from '@dsh-belay/core-engine/internal'
import {
  type CausalGateStore,
  getRootSessionId,
  SESSION_FILTER_SQL,
  type SessionFilter,
  toFilterParameters,
} from '../store.ts'
import { findContradiction } from './contradictions.ts'
import { createGateMessage } from './messages.ts'

const CRASH_THRESHOLD = 3
/** Error codes that do not count as a crash, such as those of a missing file or an aborted call. */
const EXPECTED_ERROR_CODE = /^(?:FS_|ABORTED|SANDBOX|INVALID_ARGS|UNKNOWN_TOOL|WEB_|CODE_RUN)/
/** The agent depends on these tools, so only the individual call is quarantined, never the whole tool. */
const isGeneralPurpose = (tool: string) => ['shell', 'write', 'edit', 'patch', 'code'].includes(getToolKind(tool))
const labels = { stage: 'M' }

export interface QuarantineEntry {
  id: number
  session: string
  workspace: string
  /** Identifies the fault. */
  key: string
  tool: string
  kind: 'malformed' | 'contradictory' | 'crashing'
  cause: string
  at: number
}

const crashState = defineSessionState('causal-gate.crashes', () => ({
  streaks: [] as { faultId: string; errorHash: string; count: number }[],
}))

/** Stage M. Entries are keyed by fault, not by command text, so a call without the fault is not affected. */
export class Quarantine implements Gate {
  readonly name = 'causal-gate (quarantine)'
  readonly #store: CausalGateStore

  constructor(store: CausalGateStore) {
    this.#store = store
  }

  judge(call: ToolCallContext): Finding[] | undefined {
    if (call.effects.every(isReadOnly)) return undefined
    const fault = findFault(call)
    const row = this.#store.existingDatabase?.get<QuarantineEntry & { released: number }>(
      'SELECT * FROM quarantine WHERE session = ? AND key = ?',
      getRootSessionId(call.session),
      fault?.key ?? computeCrashKey(call),
    )
    if (row) return row.released ? undefined : [createQuarantineFinding(row.cause, row.kind)]
    // The first malformed call goes to review, like every call that cannot be analyzed.
    if (fault?.kind === 'malformed') return [{ verdict: 'allow', rule: 'malformed-call', reason: fault.cause, labels }]
    return fault && [createQuarantineFinding(fault.cause, fault.kind)]
  }

  after(call: ToolCallContext, outcome: Outcome) {
    if (outcome.changes.length > 0) this.#releaseFixedEntries(call, outcome)
    if (call.effects.every(isReadOnly)) return undefined
    const fault = findFault(call)
    if (fault) {
      if (outcome.status === 'refused' || outcome.status === 'crashed') this.#addEntry(call, fault)
      return undefined
    }
    if (outcome.status === 'refused') return undefined
    const key = computeCrashKey(call)
    if (updateCrashStreak(call, key, outcome) < CRASH_THRESHOLD) return undefined
    this.#addEntry(call, {
      key,
      kind: 'crashing',
      cause: formatMessage(
        createGateMessage('quarantine.cause.crash', { count: CRASH_THRESHOLD, error: toSingleLine(outcome.text, 300) }),
      ),
    })
    return {
      append: `[belay:quarantine] This has crashed ${CRASH_THRESHOLD} times in a row, and is now quarantined. Other calls are not affected.`,
    }
  }

  listEntries(filter: SessionFilter): QuarantineEntry[] {
    return (
      this.#store.existingDatabase?.all<QuarantineEntry>(
        `SELECT * FROM quarantine WHERE ${SESSION_FILTER_SQL} AND NOT released ORDER BY id`,
        ...toFilterParameters(filter),
      ) ?? []
    )
  }

  /**
   * Releases the entries whose id or tool name equals `selector`, or all that match `filter` if `selector` is empty.
   */
  releaseEntries(filter: SessionFilter, selector: string | undefined, via: string): QuarantineEntry[] {
    const released = this.listEntries(filter).filter(
      ({ id, tool }) => !selector || selector === String(id) || selector === tool,
    )
    for (const entry of released) this.#releaseEntry(entry, via)
    return released
  }

  /**
   * Releases the crash entries of tools that are no longer registered, for example during a restart of their server.
   */
  releaseUnregistered(sessionId: string, isRegistered: (tool: string) => boolean): void {
    for (const entry of this.listEntries({ sessionId })) {
      const isUnregistered = entry.kind === 'crashing' && !isGeneralPurpose(entry.tool) && !isRegistered(entry.tool)
      if (isUnregistered) this.#releaseEntry(entry, 'the tool being reloaded')
    }
  }

  #releaseFixedEntries(call: ToolCallContext, { changes }: Outcome): void {
    for (const entry of this.listEntries({ sessionId: getRootSessionId(call.session) })) {
      const relatedChange =
        entry.kind === 'crashing' && changes.find(({ path }) => entry.cause.includes(posix.basename(path)))
      if (relatedChange) this.#releaseEntry(entry, `a change to ${relatedChange.path}`)
    }
  }

  #releaseEntry({ id, session, workspace, tool, kind, cause }: QuarantineEntry, via: string): void {
    const { database, storage } = this.#store
    storage.ledger.append({
      type: 'reset',
      session,
      workspace,
      rule: 'quarantine',
      data: {
        ...toSummary(createGateMessage('quarantine.removed', { tool, cause: recognizeCause(cause) })),
        via,
        labels,
      },
    })
    // A contradiction would be detected again immediately, so its row is kept and marked as released.
    database.run(
      kind === 'contradictory'
        ? 'UPDATE quarantine SET released = 1 WHERE id = ?'
        : 'DELETE FROM quarantine WHERE id = ?',
      id,
    )
  }

  #addEntry(call: ToolCallContext, { key, kind, cause }: Fault): void {
    const { database, storage } = this.#store
    const [session, { workspace }] = [getRootSessionId(call.session), call.session.places]
    const insertedCount = database.run(
      'INSERT OR IGNORE INTO quarantine VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 0)',
      session,
      workspace,
      key,
      call.tool,
      kind,
      redactSecrets(cause),
      Date.now(),
    )
    if (insertedCount)
      storage.ledger.append({
        type: 'quarantine',
        session,
        workspace,
        rule: 'quarantine',
        data: {
          ...toSummary(createGateMessage('quarantine.added', { tool: call.tool, cause: recognizeCause(cause) })),
          labels,
        },
      })
  }
}

export function formatReleasedEntries(released: readonly QuarantineEntry[]): Translations {
  const names = limitList(released.map(({ id, tool }) => `${tool} (${id})`))
  return localizeMessage(
    released.length > 0
      ? createGateMessage('quarantine.released', { names })
      : createGateMessage('quarantine.no-match'),
  )
}

/** The `cause` column holds English text, which is a message of this plugin or a phrase of the analyzer. */
function recognizeCause(cause: string): MessageText {
  const message = recognizeMessage(cause, 'quarantine.cause.')
  return message === cause ? recognizePhrase(cause) : message
}

/** The stateless part of stage M, for `belay check`. */
export const contradictionGate: Gate = {
  name: 'causal-gate (contradictions)',
  judge(call) {
    const cause = findContradiction(call)
    return cause === undefined ? undefined : [createQuarantineFinding(formatMessage(cause), 'contradictory')]
  },
}

type Fault = Pick<QuarantineEntry, 'key' | 'kind' | 'cause'>

function findFault(call: ToolCallContext): Fault | undefined {
  const malformed = call.effects.find((effect) => effect.kind === 'unresolved' && effect.malformed)
  const description = malformed?.kind === 'unresolved' ? malformed.why : findContradiction(call)
  if (description === undefined) return undefined
  const cause = formatMessage(description)
  return { key: sha256(`${call.tool}\0${cause}`), kind: malformed ? 'malformed' : 'contradictory', cause }
}

/** Returns the number of consecutive crashes with the same error. A streak ends at `CRASH_THRESHOLD`. */
function updateCrashStreak({ session }: ToolCallContext, faultId: string, outcome: Outcome): number {
  const isCrash = outcome.status === 'crashed' && !EXPECTED_ERROR_CODE.test(outcome.errorCode ?? '')
  return crashState.update(getRootSession(session), (state) => {
    const previous = state.streaks.find((streak) => streak.faultId === faultId)
    state.streaks = state.streaks.filter((streak) => streak !== previous)
    if (!isCrash) return 0
    const errorHash = sha256(outcome.text.replace(/\d+/g, '#'))
    const count = previous?.errorHash === errorHash ? previous.count + 1 : 1
    if (count < CRASH_THRESHOLD) state.streaks.push({ faultId, errorHash, count })
    return count
  })
}

function computeCrashKey({ tool, kind, source, invocations }: ToolCallContext): string {
  // The invocation does not include the source code, and Code Mode runs every program through this one tool.
  if (kind === 'code') return sha256(JSON.stringify([tool, source]))
  return isGeneralPurpose(tool)
    ? sha256(JSON.stringify([tool, invocations.map(({ program, args, cwd }) => [program, args, cwd])]))
    : tool
}

function createQuarantineFinding(cause: string, kind: QuarantineEntry['kind']): Finding {
  return {
    verdict: 'deny',
    rule: 'quarantine',
    ...toReason(createGateMessage('quarantine.reason', { cause: recognizeCause(cause) })),
    alternative:
      kind === 'crashing'
        ? 'Fix the cause of the error, or use another tool.'
        : 'Correct that fault; rewording the call does not help.',
    overrideHint: 'The user can release it with `/belay release` or `belay release`.',
    labels,
  }
}
