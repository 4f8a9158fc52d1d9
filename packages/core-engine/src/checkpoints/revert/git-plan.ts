import { toRelativePath } from '../../paths/paths.ts'
import type { RefState } from '../../workspace/git/ref-state.ts'
import { shortenRefName } from '../../workspace/git/refs.ts'
import type { Repository } from '../../workspace/git/repository.ts'
import { readIndexValues } from '../snapshot/index-listing.ts'
import { listTipIds } from '../snapshot/repository-state.ts'
import { type GitEntry, UNKNOWN_VALUE } from '../store/manifest.ts'
import { formatForceableConflict } from './messages.ts'
import { groupChronologically, type PlanContext } from './plan.ts'

type Value = string | null

const splitStashes = (value: Value) => value?.split('\n') ?? []

/** Removes the stashes that the change added, and reinserts those that it dropped at their former offset. */
function revertStashChange(current: Value, { before, after }: GitEntry): Value {
  const oldLines = splitStashes(before)
  const addedLines = new Set(splitStashes(after)).difference(new Set(oldLines))
  const lines = [...new Set(splitStashes(current)).difference(addedLines)]
  for (const [index, line] of oldLines.entries())
    if (!lines.includes(line) && !after?.includes(line)) lines.splice(index, 0, line)
  return lines.join('\n') || null
}

/** Returns `undefined` if another writer has changed the item. */
export function revertValue(current: Value, changes: readonly GitEntry[]): Value | undefined {
  if (changes[0]?.type !== 'stash' && current === changes[0]?.before) return current
  let value = current
  for (const change of changes.toReversed()) {
    if (change.type === 'stash') value = revertStashChange(value, change)
    else if (value === change.after || change.after === UNKNOWN_VALUE) value = change.before
    else if (value !== change.before) return undefined
  }
  return value
}

export function getValue(state: RefState, { type, name }: Pick<GitEntry, 'type' | 'name'>): Value {
  return (
    (type === 'ref'
      ? state.refs[name]
      : type === 'head' || type === 'commit' || type === 'stash'
        ? state[type]
        : null) ?? null
  )
}

export function applyEntries(state: RefState, entries: readonly GitEntry[], side: 'before' | 'after'): RefState {
  const result = { ...state, refs: { ...state.refs } }
  for (const { type, name, [side]: value } of entries) {
    if (type === 'ref' && value) result.refs[name] = value
    else if (type === 'ref') delete result.refs[name]
    else if (type === 'head') result.head = value ?? ''
    else if (type === 'commit' || type === 'stash') result[type] = value
  }
  return result
}

/**
 * Plans the reversal of `entries` in a repository that exists throughout. Without `repository`, the index is assumed to
 * be as the last change left it. `hasHeadConflict` means that HEAD has moved since, so that a checkout cannot be reverted.
 */
export async function planExistingRepository(
  { plan, at, force, interrupted, changedRoots }: PlanContext,
  { root, repository, state }: { root: string; repository?: Repository | undefined; state: RefState },
  entries: readonly GitEntry[],
): Promise<{ hasHeadConflict: boolean }> {
  const indexPaths = entries.flatMap(({ type, name }) => (type === 'index' ? name : []))
  const hasIndexChanges = indexPaths.length > 0
  const index = repository && hasIndexChanges ? await readIndexValues(repository, indexPaths) : undefined
  const stagedPaths = hasIndexChanges ? await repository?.getStagedChanges() : undefined
  let steps: GitEntry[] = []
  const conflicts: GitEntry[] = []
  for (const changes of groupChronologically(entries, ({ type, name }) => `${type} ${name}`).values()) {
    const { type, name, before: oldest } = changes[0] as GitEntry
    const current =
      type !== 'index'
        ? getValue(state, { type, name })
        : index
          ? (index.get(name) ?? null)
          : (changes.at(-1)?.after ?? null)
    const target = revertValue(current, changes)
    const step = {
      root,
      at,
      type,
      name,
      before: current,
      after: target === undefined ? oldest : target,
      loss: changes.find(({ loss }) => loss)?.loss,
    }
    const worktree = state.worktreeByBranch[name]
    if (target === undefined && !force) conflicts.push(step)
    else if (step.before === step.after) continue
    else if (!force && type === 'ref' && !step.after && worktree && !changedRoots.has(worktree))
      plan.errors.push({
        path: root,
        reason: formatForceableConflict('conflict.checked-out', { branch: shortenRefName(name), worktree }),
      })
    else steps.push(step)
  }
  const target = applyEntries(state, steps, 'after')
  const targetCommit = target.refs[target.head] ?? listTipIds(target.head)[0] ?? (repository ? null : target.commit)
  const isTrusted = force || interrupted !== undefined || entries.some(({ after }) => after === UNKNOWN_VALUE)
  const hasHeadConflict =
    !isTrusted && (targetCommit !== target.commit || conflicts.some(({ type }) => type === 'commit'))
  const movesHead = ({ type, name }: GitEntry) => type === 'head' || type === 'commit' || name === state.head
  if (hasHeadConflict) {
    for (const step of steps) if (movesHead(step)) conflicts.push(step)
    steps = steps.filter((step) => !movesHead(step))
  }
  // Once the user has committed an entry, reverting it would stage the opposite change.
  const hadMovedHead = entries.some(({ type, before, after }) => type === 'commit' && before !== after)
  const isRelevant = ({ type, name, loss }: GitEntry) =>
    type !== 'index' || !hasHeadConflict || (!hadMovedHead && (loss !== undefined || stagedPaths?.has(name) !== false))
  for (const step of steps.filter(isRelevant)) plan.git.push({ ...step, loss: undefined })
  for (const { type, name } of conflicts.filter(isRelevant)) {
    const reason =
      type === 'index'
        ? formatForceableConflict('conflict.index', { path: toRelativePath(root, name) })
        : formatForceableConflict('conflict.ref', { ref: shortenRefName(name) || 'HEAD' })
    if (type !== 'commit') plan.errors.push({ path: root, reason })
  }
  return { hasHeadConflict }
}
