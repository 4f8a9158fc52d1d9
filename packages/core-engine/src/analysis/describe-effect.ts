import { formatMessage } from '../messages/catalog.ts'
import { createEffectPhrase } from '../messages/effect-messages.ts'
import type { Action, Effect, EffectOf, Target } from '../model/effect.ts'
import type { Message } from '../model/message.ts'
import type { SessionDirectories } from '../model/session.ts'
import { isWithin, toRelativePath } from '../paths/paths.ts'

/** Formats `path` relative to `workspace`, or with `~` if it is inside `home`. */
export function describePath(path: string, { workspace, home }: SessionDirectories): string {
  if (isWithin(path, workspace) && workspace !== '/') return toRelativePath(workspace, path)
  return isWithin(path, home) && home !== '/' ? `~${path.slice(home.length)}` : path
}

export function describeTarget(target: Target, places: SessionDirectories): string {
  if (target.kind === 'unknown') return target.text
  const path = describePath(target.path, places)
  if (target.kind === 'path') return path
  return path === '.' ? target.glob : `${path.replace(/\/$/, '')}/${target.glob}`
}

/** Formats `effect` as a short English phrase for `belay check` and the audit log. */
export function describeEffect(effect: Effect, places: SessionDirectories): string {
  return formatMessage(createEffectMessage(effect, places))
}

export function createEffectMessage(effect: Effect, places: SessionDirectories): Message {
  const action = describeAction(effect, effect.by.program, (target) => describeTarget(target, places))
  return effect.on === undefined ? action : createEffectPhrase('effect.remote', { action, host: effect.on })
}

function describeAction(action: Action, program: string, formatTarget: (target: Target) => string): Message {
  switch (action.kind) {
    case 'read':
      return createEffectPhrase(action.content ? 'effect.read' : 'effect.list', { target: formatTarget(action.target) })
    case 'write':
      return createEffectPhrase(`effect.write-${action.mode}`, { target: formatTarget(action.target) })
    case 'delete':
    case 'permissions':
      return createEffectPhrase(`effect.${action.kind}`, { target: formatTarget(action.target) })
    case 'move':
      return createEffectPhrase('effect.move', {
        target: formatTarget(action.target),
        destination: formatTarget(action.to),
      })
    case 'git-discard':
      return describeGitDiscard(action)
    case 'git-history':
      return createEffectPhrase('effect.git-history', {
        operation: `${action.operation} ${action.branch ?? ''}`.trimEnd(),
      })
    case 'git-setting':
      return createEffectPhrase('effect.git-setting', { name: action.key })
    case 'destroy':
      return createEffectPhrase('effect.destroy', { name: action.name, resource: action.resource })
    case 'device':
      return createEffectPhrase('effect.device', { device: action.device })
    case 'secret':
    case 'signal':
      return createEffectPhrase(`effect.${action.kind}`, { name: action.name })
    case 'fetch':
      return createEffectPhrase('effect.fetch', { url: action.url })
    case 'send': {
      const { destination, channel } = action
      const files = action.files.map(formatTarget).join(', ')
      return files
        ? createEffectPhrase('effect.send', { files, destination, channel })
        : createEffectPhrase('effect.send-data', { destination, channel })
    }
    case 'service':
      return createEffectPhrase(`effect.service-${action.operation}`, { name: action.name })
    case 'halt':
    case 'tamper':
      return createEffectPhrase(`effect.${action.kind}`, { cause: action.how })
    case 'opaque':
      if (action.syntaxError) return createEffectPhrase('effect.syntax-error')
      return createEffectPhrase(action.downloaded ? 'effect.run-download' : 'effect.run', { program })
    case 'memory':
      return createEffectPhrase('effect.memory', { operation: action.operation, size: String(action.tokens) })
    case 'unresolved':
      return createEffectPhrase('effect.unresolved', { cause: action.why })
  }
}

function describeGitDiscard(action: Omit<EffectOf<'git-discard'>, 'by'> & Action): Message {
  if ('pathspecs' in action) {
    const discard = createEffectPhrase(`effect.discard-${action.what}`)
    return action.pathspecs.length
      ? createEffectPhrase('effect.discard-in', { discard, paths: action.pathspecs.join(' ') })
      : discard
  }
  if ('path' in action) return createEffectPhrase('effect.discard-worktree', { path: action.path })
  return action.ref === undefined
    ? createEffectPhrase('effect.discard-stashes')
    : createEffectPhrase(`effect.discard-${action.what}`, { ref: action.ref })
}
