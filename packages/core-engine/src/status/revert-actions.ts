import { createRevertMessage } from '../checkpoints/revert/messages.ts'
import { type RevertReport, type RewindReport, rewindHistory, undoCheckpoint } from '../checkpoints/revert/undo.ts'
import { formatMessage, translateEach } from '../messages/catalog.ts'
import { recognizeMessage } from '../messages/recognize.ts'
import type { Language, MessageParameter, MessageText } from '../model/message.ts'
import type { ActionPreview, ActionResult, DetailBlock, FormField, PaneAction, PaneRequest } from '../model/status.ts'
import { toRelativePath } from '../paths/paths.ts'
import type { Storage } from '../storage/storage.ts'
import { redactSecrets } from '../util/redact.ts'
import { formatCount, toSingleLine } from '../util/text.ts'

const MAX_LINES = 200
const MAX_LINE_CHARS = 300

const FORCE_FIELD: FormField = {
  name: 'force',
  type: 'checkbox',
  label: { en: 'Overwrite the later changes too', zh: '同时覆盖之后的改动' },
  help: { en: 'They are saved first, so this can be undone.', zh: '这些改动会先被保存，因此仍可撤销。' },
}
const NOTHING_TO_REVERT = { en: 'Everything is already as it was before.', zh: '所有内容都已是之前的状态。' }

type Outcome = RevertReport & Partial<Pick<RewindReport, 'irreversibleActions'>>
type Revert = (id: string, options: RevertOptions) => Promise<Outcome>

interface RevertOptions {
  directory: string
  session: string | undefined
  dryRun: boolean
  force: boolean
  via: string
}

/** Creates the actions that revert a call, a turn or a session. `itemId` is the id of that call, turn or session. */
export function createRevertActions(storage: Storage): PaneAction[] {
  return [
    createRevertAction({ id: 'undo', label: { en: 'Undo', zh: '撤销' } }, (id, options) =>
      undoCheckpoint(storage, { ...options, id }),
    ),
    createRevertAction({ id: 'rewind', label: { en: 'Rewind', zh: '回退' } }, (turn, options) =>
      rewindHistory(storage, { ...options, session: undefined, turn }),
    ),
    createRevertAction(
      { id: 'rewind-session', label: { en: 'Rewind all turns', zh: '回退所有轮次' } },
      (session, options) => rewindHistory(storage, { ...options, session }),
    ),
  ]
}

function createRevertAction(identity: Pick<PaneAction, 'id' | 'label'>, revert: Revert): PaneAction {
  function runRevert({ itemId, workspace = '/', sessionId }: PaneRequest, dryRun: boolean, force: boolean) {
    if (!itemId) throw new Error(`The action "${identity.id}" requires an itemId.`)
    return revert(itemId, { directory: workspace, session: sessionId, dryRun, force, via: 'the panel' })
  }
  return {
    ...identity,
    on: 'item',
    async preview(request) {
      const outcome = await runRevert(request, true, false)
      const isForced = outcome.problems.length > 0 && Boolean(request.values.force)
      return toPreview(isForced ? await runRevert(request, true, true) : outcome, outcome)
    },
    run: async (request) => toResult(await runRevert(request, false, Boolean(request.values.force))),
  }
}

const countSteps = ({ restored, removed, git }: Outcome) => restored.length + removed.length + git.length

/** `unforced` is the outcome without `force`, whose problems are the conflicts. */
function toPreview(outcome: Outcome, unforced: Outcome): ActionPreview {
  const leftPaths = new Set(outcome.problems.map(({ path }) => path))
  const overwritten = unforced.problems.filter(({ path }) => !leftPaths.has(path))
  const blocks = [
    createConflictBlock(outcome),
    createListBlock(
      { en: 'Later changes that will be overwritten', zh: '将被覆盖的后续改动' },
      overwritten.map(({ path }) => toRelativePath(outcome.workspace, path)),
      'danger',
    ),
    createListBlock({ en: 'Will be restored', zh: '将恢复' }, [
      ...toRelativePaths(outcome, 'restored'),
      ...outcome.git.map((item) => recognizeMessage(item, 'git-item.')),
    ]),
    createListBlock({ en: 'Will be removed', zh: '将删除' }, toRelativePaths(outcome, 'removed')),
    createListBlock({ en: 'Cannot be reverted', zh: '无法撤回' }, outcome.irreversibleActions ?? [], 'warning'),
  ].flat()
  const hasConflicts = unforced.problems.length > 0
  const isBlocked = countSteps(outcome) === 0
  return { blocks, isBlocked, ...(hasConflicts ? { fields: [FORCE_FIELD] } : isBlocked && { text: NOTHING_TO_REVERT }) }
}

function toResult(outcome: Outcome): ActionResult {
  const [stepCount, conflictCount] = [countSteps(outcome), outcome.problems.length]
  if (stepCount + conflictCount === 0) return { text: NOTHING_TO_REVERT }
  const text = { en: `Reverted ${formatCount(stepCount, 'change')}.`, zh: `已还原 ${stepCount} 项改动。` }
  if (conflictCount === 0) return { text, tone: 'good' }
  return {
    text: { en: `${text.en} Left ${conflictCount} unchanged.`, zh: `${text.zh}${conflictCount} 项保持不变。` },
    tone: 'warning',
    blocks: createConflictBlock(outcome),
  }
}

function toRelativePaths(outcome: Outcome, field: 'restored' | 'removed'): string[] {
  return outcome[field].map((path) => toRelativePath(outcome.workspace, path))
}

function createConflictBlock({ workspace, problems }: Outcome): DetailBlock[] {
  const lines = problems.map(({ path, reason }) =>
    createRevertMessage('revert.conflict', {
      path: toRelativePath(workspace, path),
      reason: recognizeConflict(reason),
    }),
  )
  return createListBlock({ en: 'Conflicts, left as they are', zh: '存在冲突，保持不变' }, lines, 'warning')
}

/** Omits the hint at `--force`, which the page offers as a checkbox. */
function recognizeConflict(reason: string): MessageParameter {
  const message = recognizeMessage(reason, 'conflict.')
  return (typeof message !== 'string' && message.key === 'conflict.forceable' && message.params?.reason) || message
}

/** Returns no block if `lines` is empty. */
function createListBlock(
  label: { en: string; zh: string },
  lines: readonly MessageText[],
  tone?: DetailBlock['tone'],
): DetailBlock[] {
  if (lines.length === 0) return []
  const formatLines = (language: Language) => [
    ...lines
      .slice(0, MAX_LINES)
      .map((line) => toSingleLine(redactSecrets(formatMessage(line, language)), MAX_LINE_CHARS)),
    ...(lines.length > MAX_LINES ? ['…'] : []),
  ]
  return [
    {
      label: { en: `${label.en} (${lines.length})`, zh: `${label.zh}（${lines.length}）` },
      format: 'plain',
      text: translateEach((language) => formatLines(language).join('\n')),
      tone,
    },
  ]
}
