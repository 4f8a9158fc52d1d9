import type { Context } from '@deepseek-ai/cordis'
import type { Action, Target } from '../../model/effect.ts'
import type { ToolCallContext } from '../../model/gate.ts'
import { resolvePath, resolveRealPath } from '../../paths/paths.ts'
import { getOrCreate } from '../../util/maps.ts'

interface FsTarget {
  displayPath: string
}

type IntentListener = (target: FsTarget, actor: object | undefined, next: () => unknown) => Promise<unknown>

interface FileIntentHost {
  on(event: string, listener: IntentListener, options: { prepend: boolean }): unknown
  get(name: 'fs'): { processPath(target: FsTarget): string } | undefined
}

export interface FileIntentHandler {
  /** Returns the tool call of `actor`, or `undefined` for a change that no tool makes, such as the user's own. */
  findCall(actor: object): ToolCallContext | undefined
  /** Rejects to stop the change. */
  authorize(actor: object, action: Action, path: string): Promise<void>
}

const ACTIONS_BY_EVENT: Readonly<Record<string, (target: Target) => Action>> = {
  'fs/write-intent': (target) => ({ kind: 'write', target, mode: 'replace' }),
  'fs/edit-intent': (target) => ({ kind: 'write', target, mode: 'edit' }),
  'fs/delete-intent': (target) => ({ kind: 'delete', target, recursive: false }),
}

/**
 * DSH's file tools announce the resolved target of each change. A change that the analysis of the call did not predict
 * is authorized here, so that a file tool that Belay does not know still meets the rules.
 */
export function subscribeToFileIntents(ctx: Context, handler: FileIntentHandler): void {
  const host = ctx as unknown as FileIntentHost
  for (const [event, createAction] of Object.entries(ACTIONS_BY_EVENT)) {
    const listener: IntentListener = async (target, actor, next) => {
      const call = actor && handler.findCall(actor)
      if (!actor || !call) return next()
      const path = call.remote
        ? resolvePath(call.remote.cwd ?? '/', target.displayPath)
        : resolveRealPath(resolvePath('/', host.get('fs')?.processPath(target) ?? target.displayPath))
      const action = createAction({ kind: 'path', path })
      if (!isPredicted(call, action.kind, path)) await handler.authorize(actor, action, path)
      return next()
    }
    // The first listener that returns an intent ends the waterfall.
    host.on(event, listener, { prepend: true })
  }
}

/** The kinds of change that the analysis of a call predicts, by real path. */
type Predictions = Map<string, Set<Action['kind']>>

/** Stands for a glob or an unknown target on a remote host, which may match any path. */
const ANY_PATH = '*'
const predictionsByCall = new WeakMap<ToolCallContext, Predictions>()

function isPredicted(call: ToolCallContext, kind: Action['kind'], path: string): boolean {
  const predictions = getOrCreate(predictionsByCall, call, listPredictions)
  return [path, ANY_PATH].some((key) => predictions.get(key)?.has(kind))
}

function listPredictions({ effects, remote }: ToolCallContext): Predictions {
  const predictions: Predictions = new Map()
  const addPrediction = (target: Target, ...kinds: Action['kind'][]) => {
    if (target.kind !== 'path' && !remote) return
    const path = target.kind !== 'path' ? ANY_PATH : remote ? target.path : resolveRealPath(target.path)
    for (const kind of kinds) getOrCreate(predictions, path, () => new Set()).add(kind)
  }
  for (const effect of effects) {
    if (effect.kind === 'move') addPrediction(effect.to, 'write')
    // A patch can replace a file by deleting and adding it.
    if (effect.kind === 'move' || (effect.kind === 'write' && effect.mode !== 'edit'))
      addPrediction(effect.target, 'write', 'delete')
    else if (effect.kind === 'write' || effect.kind === 'delete') addPrediction(effect.target, effect.kind)
  }
  return predictions
}
