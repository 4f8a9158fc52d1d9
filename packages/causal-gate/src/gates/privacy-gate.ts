import {
  type Effect,
  type Finding,
  type Gate,
  type Session,
  type Target,
  type ToolCallContext,
  toReason,
} from '@dsh-belay/core-engine/api'
import {
  describePath,
  describeTarget,
  expandHome,
  getReferencedTargets,
  getRootSession,
  hasGlobMatch,
  isWithin,
  listGlobBases,
  PathGlob,
  perWorkspace,
  resolvePath,
  resolveRealPath,
} from '@dsh-belay/core-engine/internal'
import { createGateMessage } from './messages.ts'

/** A directory tree with more entries than this is assumed to contain a private path. */
const MAX_SCANNED_ENTRIES = 50_000
const labels = { stage: 'H' }

/** Creates the gate for stage H, which denies reads and writes of `privatePaths` and of other sessions' logs. */
export function createPrivacyGate(privatePaths: readonly string[]): Gate {
  const getPrivateGlobs = perWorkspace(({ places: directories }) =>
    listGlobBases(directories).flatMap((base) => privatePaths.map((path) => new PathGlob(path, base))),
  )
  return {
    name: 'causal-gate (privacy)',
    judge(call) {
      const globs = privatePaths.length > 0 ? getPrivateGlobs(call.session) : []
      const findings: Finding[] = []
      for (const effect of call.effects) {
        if (effect.on !== undefined) continue
        for (const target of globs.length > 0 ? getAllTargets(effect, call) : getReferencedTargets(effect)) {
          const finding = evaluateTarget({ call, effect, target, recursive: isRecursiveAccess(effect) }, globs)
          if (finding) findings.push(finding)
        }
      }
      return findings
    },
  }
}

interface TargetAccess {
  call: ToolCallContext
  effect: Effect
  target: Target
  recursive: boolean
}

/**
 * Returns the targets of `effect`, including the files that git would discard and the arguments of an opaque program.
 */
function getAllTargets(effect: Effect, call: ToolCallContext): readonly Target[] {
  const toPathTarget = (path: string): Target => ({ kind: 'path', path })
  if (effect.kind === 'git-discard')
    return call.impact.stakes.filter((item) => item.effect === effect).map((item) => toPathTarget(item.name))
  if (effect.kind !== 'opaque') return getReferencedTargets(effect)
  const tokens = effect.by.args
    .flatMap((arg) => [arg, ...arg.split(/["'=\s]+/)])
    .filter((token) => token !== '' && token.length < 1024)
  return [...new Set(tokens)].map((token) =>
    toPathTarget(resolveRealPath(resolvePath(effect.by.cwd, expandHome(token, call.session.places.home)))),
  )
}

function isRecursiveAccess(effect: Effect): boolean {
  if (effect.kind === 'read') return effect.content && effect.recursive === true
  return 'recursive' in effect ? effect.recursive : effect.kind !== 'write' && effect.kind !== 'opaque'
}

function evaluateTarget(access: TargetAccess, globs: readonly PathGlob[]): Finding | undefined {
  const { call, effect, target } = access
  if (target.kind === 'unknown') {
    if (globs.length === 0 || (effect.kind === 'read' && !effect.content)) return undefined
    const message = createGateMessage('private-path.unknown', { target: target.text })
    return {
      verdict: 'review',
      rule: 'private-path',
      ...toReason(message),
      alternative: 'Name the files literally.',
      effect,
      labels,
    }
  }
  const createDenial = (rule: 'private-path' | 'other-session', path: string, overrideHint: string): Finding => ({
    verdict: 'deny',
    rule,
    ...toReason(
      createGateMessage(`${rule}.access`, {
        program: effect.by.program,
        path,
        target: describeTarget(target, call.session.places),
      }),
    ),
    alternative: 'Name the other files or directories that you need, one by one.',
    overrideHint,
    effect,
    labels,
  })
  const glob = globs.find((candidate) => accessesGlob(candidate, access))
  if (glob)
    return createDenial('private-path', glob.text, "The user can change `privatePaths` in belay-causal-gate's config.")
  if (!accessesOtherSessionLogs(access)) return undefined
  const directory = describePath(getLogDirectory(call.session), call.session.places)
  return createDenial('other-session', directory, 'The user can quote or attach what they want to share.')
}

function accessesGlob(glob: PathGlob, { call, effect, target, recursive }: TargetAccess): boolean {
  if (target.kind === 'unknown' || glob.coversTarget(target)) return target.kind !== 'unknown'
  const isListingOnly = effect.kind === 'read' && !effect.content
  return (
    !isListingOnly &&
    glob.mayOverlapTarget(target, recursive) &&
    (call.assumeUnsaved || hasGlobMatch(glob, target.path, MAX_SCANNED_ENTRIES) !== false)
  )
}

export const getLogDirectory = (session: Session) => `${session.places.dshHome}/sessions`

function accessesOtherSessionLogs(access: TargetAccess): boolean {
  const { call, effect, target, recursive } = access
  const { session } = call
  if (target.kind === 'unknown' || (effect.kind === 'read' && !effect.content)) return false
  const { dshHome } = session.places
  if (!isWithin(target.path, dshHome)) {
    // A recursive access from an ancestor of `dshHome`, such as the home directory, counts only if logs exist on disk
    // below it.
    if (call.assumeUnsaved || !(recursive || target.kind === 'glob') || !isWithin(dshHome, target.path)) return false
  }
  const isOwnLog = target.path.split('/').some((name) => name === session.id || name === getRootSession(session).id)
  return !isOwnLog && accessesGlob(new PathGlob(getLogDirectory(session), session.places), access)
}
