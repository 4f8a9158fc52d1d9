import type { Effect, EffectOf, GitStep } from '../../model/effect.ts'
import { getOrCreate } from '../../util/maps.ts'
import { shortenRefName } from '../../workspace/git/refs.ts'
import { listScenarios } from './scenarios.ts'

type Discard = EffectOf<'git-discard'>

/** A move or deletion of a ref, in terms of the repository before the call. */
export interface RefDiscard {
  effect: Extract<Discard, { what: 'ref' }>
  /** Whether an earlier command of the call gives the ref's commits another ref. */
  isRetained: boolean
}

/** What the earlier commands of a call have done to the refs of one repository. */
interface RefState {
  /** The branch to which the call has switched. */
  branch?: string | undefined
  /** The other refs that are known to point at HEAD. */
  refsAtHead: Set<string>
  /** The target of a soft or mixed reset. The abandoned commits remain only as uncommitted changes. */
  resetTo?: string | undefined
}

/** Stands for the branch on which the call starts. No ref has this name. */
const INITIAL_BRANCH = '@{-1}'

/** `git reset` with `HEAD`, or with a file that no longer exists and so resembles a revision. */
const NO_REVISION_CHANGE = /^HEAD$|\.[a-z]\w*$/i

/** Returns the refs that `effects` may move or delete: in `git checkout topic && git reset --hard main`, `topic`. */
export function listRefDiscards(effects: readonly Effect[]): RefDiscard[] {
  if (!effects.some((effect) => 'gitStep' in effect || 'ref' in effect)) return []
  const discards = new Map<Effect, Map<string, RefDiscard>>()
  for (const scenario of listScenarios(effects.filter(({ on }) => on === undefined))) {
    const states = new Map<string, RefState>()
    for (const effect of scenario) {
      const state = getOrCreate(states, effect.by.cwd, () => ({ refsAtHead: new Set<string>() }))
      const discard = effect.kind === 'git-discard' ? resolveDiscard(effect, state) : undefined
      if (discard) {
        const discardsByRef = getOrCreate(discards, effect, () => new Map())
        getOrCreate(discardsByRef, discard.effect.ref, () => discard).isRetained &&= discard.isRetained
      }
      if ('gitStep' in effect && effect.gitStep) applyStep(state, effect.gitStep)
    }
  }
  return [...discards.values()].flatMap((discardsByRef) => [...discardsByRef.values()])
}

function resolveDiscard(effect: Discard, state: RefState): RefDiscard | undefined {
  const { branch, refsAtHead, resetTo } = state
  if (effect.what === 'edits' || effect.what === 'untracked') {
    const { kind, by, cwd, pathspecs } = effect
    const coversWorkTree = pathspecs.every((pathspec) => pathspec === '.' || pathspec === ':/')
    if (resetTo === undefined || !coversWorkTree) return undefined
    return resolveDiscard({ kind, by, cwd, what: 'ref', ref: 'HEAD', to: resetTo }, state)
  }
  if (effect.what !== 'ref') return undefined
  refsAtHead.delete(shortenRefName(effect.ref))
  const isRetained = effect.ref === 'HEAD' && refsAtHead.size > 0
  if (effect.ref !== 'HEAD' || branch === undefined) return { effect, isRetained }
  const to = effect.to?.replace(/^(?:HEAD|@)(?=[~^]|$)|^(?=@\{)/, branch)
  return { effect: { ...effect, ref: `refs/heads/${branch}`, ...(to && { to }) }, isRetained }
}

function applyStep(state: RefState, step: GitStep): void {
  if (step.kind === 'set-ref' && step.name === 'HEAD')
    state.resetTo = NO_REVISION_CHANGE.test(step.to) ? state.resetTo : step.to
  else if (step.kind === 'set-ref' && step.to === 'HEAD') state.refsAtHead.add(step.name)
  else if (step.kind === 'commit' || step.kind === 'stash') state.resetTo = undefined
  else if (step.kind === 'switch' && step.to !== '-') {
    // A new branch starts at HEAD, where the previous branch remains.
    const staysAtHead = step.create !== undefined && step.to === 'HEAD'
    state.refsAtHead = staysAtHead ? state.refsAtHead.add(state.branch ?? INITIAL_BRANCH) : new Set()
    state.branch = step.create ?? step.to
  }
}
