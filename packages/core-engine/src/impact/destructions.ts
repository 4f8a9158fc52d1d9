import type { Effect, Target } from '../model/effect.ts'
import type { AffectedItem } from '../model/impact.ts'
import { listPathAndAncestors } from '../paths/paths.ts'
import { getOrCreate } from '../util/maps.ts'

/** A target whose content a call would destroy, identified by its path before the call. */
export interface Destruction {
  effect: Effect
  target: Target
  how: AffectedItem['how']
  /** Whether a directory is destroyed with its contents. */
  recursive: boolean
  /** The source of a copy or move over a directory. Only files that also exist in the source are replaced. */
  source?: Target | undefined
  /** Whether an earlier effect of the call would create this path if it is missing. */
  createdByCall: boolean
}

interface Move {
  step: number
  from: Target
}

const OPERATION_BY_WRITE_MODE = { replace: 'replace', empty: 'discard', revert: 'discard' } as const

export function isDestructive(effect: Effect): boolean {
  if (effect.on !== undefined) return false
  if (effect.kind === 'write') return effect.mode in OPERATION_BY_WRITE_MODE
  return effect.kind === 'delete' || effect.kind === 'git-discard' || (effect.kind === 'move' && effect.overwrites)
}

/** Whether `effect` destroys content without replacing it. An overwrite is allowed and reported, in any order. */
export function isDiscarding(effect: Effect): boolean {
  return isDestructive(effect) && effect.kind !== 'move' && !(effect.kind === 'write' && effect.mode === 'replace')
}

/** Applies `effects` in order, so that `mv a /tmp/x && rm /tmp/x` destroys `a`. Excludes git discards. */
export function findDestructions(effects: readonly Effect[]): Destruction[] {
  const destructions: Destruction[] = []
  const history = new PathHistory()
  for (const [step, effect] of effects.entries()) {
    if (effect.on !== undefined) continue
    const destruction = toDestruction(effect)
    if (destruction) {
      for (const target of history.traceOrigins(
        destruction.target,
        step,
        destruction.how === 'delete' && destruction.recursive,
      )) {
        destructions.push({ effect, ...destruction, target, createdByCall: history.wasCreated(target) })
      }
    }
    history.recordEffect(effect, step)
  }
  return destructions
}

function toDestruction(effect: Effect): Omit<Destruction, 'effect' | 'createdByCall'> | undefined {
  if (!isDestructive(effect)) return undefined
  if (effect.kind === 'delete') return { target: effect.target, how: 'delete', recursive: effect.recursive }
  if (effect.kind === 'move') return { target: effect.to, how: 'replace', recursive: true, source: effect.target }
  if (effect.kind !== 'write') return undefined
  const operation = OPERATION_BY_WRITE_MODE[effect.mode as keyof typeof OPERATION_BY_WRITE_MODE]
  return {
    target: effect.target,
    how: operation,
    recursive: effect.folder === true || !!effect.from,
    source: effect.from,
  }
}

/** The paths that the call's earlier effects created and moved. */
class PathHistory {
  readonly #createdPaths = new Set<string>()
  /** Source paths of moves that are certain to have happened. */
  readonly #movedSourcePaths = new Set<string>()
  readonly #movesByDestination = new Map<string, Move[]>()
  /** Each move, indexed by every ancestor of its destination. */
  readonly #movesByAncestor = new Map<string, Move[]>()

  recordEffect(effect: Effect, step: number): void {
    if (effect.kind === 'write' && effect.target.kind === 'path') {
      if (effect.mode === 'create' || effect.mode === 'replace') this.#createdPaths.add(effect.target.path)
    } else if (effect.kind === 'move' && effect.to.kind !== 'unknown') {
      const { target: from, to } = effect
      if (from.kind === 'path' && effect.overwrites && !effect.by.statusHidden) this.#movedSourcePaths.add(from.path)
      const move = { step, from }
      for (const directory of listPathAndAncestors(to.path)) {
        const index = directory === to.path ? this.#movesByDestination : this.#movesByAncestor
        getOrCreate(index, directory, () => []).push(move)
      }
    }
  }

  wasCreated(target: Target): boolean {
    if (this.#createdPaths.size === 0 || target.kind === 'unknown') return false
    return listPathAndAncestors(target.path).some((path) => this.#createdPaths.has(path))
  }

  /** Returns `target` and the sources of everything that was moved to it before `step`. */
  traceOrigins(target: Target, step: number, recursive: boolean): Target[] {
    if (this.#movesByDestination.size === 0 || target.kind === 'unknown') return [target]
    const origins: Target[] = target.kind === 'path' && this.#movedSourcePaths.has(target.path) ? [] : [target]
    const followed = new Set<Move>()
    const followMoves = (current: Target, beforeStep: number) => {
      for (const [move, origin] of this.#findIncomingMoves(current, recursive)) {
        if (move.step >= beforeStep || followed.has(move)) continue
        followed.add(move)
        origins.push(origin)
        followMoves(origin, move.step)
      }
    }
    followMoves(target, step)
    return origins
  }

  *#findIncomingMoves(target: Target, recursive: boolean): Generator<[Move, Target]> {
    if (target.kind === 'unknown') return
    if (recursive || target.kind === 'glob') {
      for (const move of this.#movesByAncestor.get(target.path) ?? []) yield [move, move.from]
    }
    for (const directory of listPathAndAncestors(target.path)) {
      for (const move of this.#movesByDestination.get(directory) ?? []) {
        const { from } = move
        yield [move, from.kind === 'path' ? { ...target, path: from.path + target.path.slice(directory.length) } : from]
      }
    }
  }
}
