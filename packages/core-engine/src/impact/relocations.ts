import type { Effect } from '../model/effect.ts'
import type { Gate, ToolCallContext } from '../model/gate.ts'
import { isBuildOutputIfIgnored } from '../paths/build-output.ts'
import { isWithin, toRelativePath } from '../paths/paths.ts'
import { assessImpact } from './assess-impact.ts'
import { getProvenanceTracker } from './provenance.ts'

/** Records unsaved files that a call moves into build output, which no scan enters, so that they stay protected. */
export const RELOCATION_GATE: Gate = {
  name: 'the tracking of moved files',
  async before(call) {
    const { session, signal } = call
    const isBuildOutput = (path: string) => isBuildOutputIfIgnored(toRelativePath(session.places.workspace, path))
    const moves = listLocalMoves(call)
    if (!moves.some(({ to }) => isBuildOutput(to))) return
    const removals = moves.map(
      ({ from, by }): Effect => ({ kind: 'delete', target: { kind: 'path', path: from }, recursive: true, by }),
    )
    for (const { name, fingerprint } of (await assessImpact(removals, session, signal)).losses) {
      let path = name
      for (const { from, to } of moves) {
        if (!isWithin(path, from)) continue
        path = to + path.slice(from.length)
        if (isBuildOutput(path)) getProvenanceTracker(session).recordFile(path, fingerprint, 'carried')
      }
    }
  },
}

function listLocalMoves({ effects }: ToolCallContext) {
  return effects.flatMap((effect) =>
    effect.kind === 'move' && effect.on === undefined && effect.target.kind === 'path' && effect.to.kind === 'path'
      ? { from: effect.target.path, to: effect.to.path, by: effect.by }
      : [],
  )
}
