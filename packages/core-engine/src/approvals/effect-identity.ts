import type { Effect, Invocation } from '../model/effect.ts'
import type { ToolCallContext } from '../model/gate.ts'
import { resolvePush } from './push-identity.ts'

/** Maps an effect to a description of all that it does, which is the same however the command is spelled. */
export type EffectIdentities = ReadonlyMap<Effect, unknown>

/** Options of `cp` and `mv` that change neither the content nor the permissions of the result. */
const NEUTRAL_FILE_OPTION = /^(?:-[fv]*|--|--force|--verbose)$/

/**
 * Identifies the effects of `call` that do not depend on further arguments of their program. Others are omitted: the
 * `--context` of `kubectl delete` and the mode of `chmod`, for example, are not part of their effects.
 */
export async function resolveEffectIdentities(call: ToolCallContext): Promise<EffectIdentities> {
  const identities = new Map<Effect, unknown>()
  for (const effect of call.effects.filter(({ on }) => on === undefined)) {
    const identity = await identifyEffect(effect, call)
    if (identity) identities.set(effect, identity)
  }
  return identities
}

async function identifyEffect(effect: Effect, { kind: toolKind, signal }: ToolCallContext): Promise<unknown> {
  const { by, kind } = effect
  if (kind === 'git-history' || (kind === 'send' && effect.channel === 'push')) {
    const push = await resolvePush(by, signal).catch(() => undefined)
    return push && { kind, ...push }
  }
  if (kind === 'service') return identifyServiceAction(by, effect.operation)
  if (!('target' in effect) || effect.target.kind !== 'path') return undefined
  const { path } = effect.target
  switch (effect.kind) {
    case 'delete':
      return { kind, path, recursive: effect.recursive }
    case 'move':
      return effect.to.kind === 'path' && isPlainInvocation(by, 'mv') && { kind, path, to: effect.to.path }
    case 'read':
      // An approval of `wc` or `grep` must not cover a read of the whole file.
      return (toolKind === 'read' || isPlainInvocation(by, 'cat')) && { kind, path }
    case 'write': {
      const { mode, text, edit, from } = effect
      const isCopy = from?.kind === 'path' && isPlainInvocation(by, 'cp')
      return (isCopy || text !== undefined || edit !== undefined) && { kind, path, mode, text, edit, from }
    }
    default:
      return undefined
  }
}

function isPlainInvocation({ program, args }: Invocation, expectedProgram: string): boolean {
  return program === expectedProgram && args.every((arg) => !arg.startsWith('-') || NEUTRAL_FILE_OPTION.test(arg))
}

/** The effect alone does not tell `stop` from `disable`, or the system's unit from that of `--user`. */
function identifyServiceAction({ program, args }: Invocation, operation: string): unknown {
  if (!['systemctl', 'service'].includes(program) || args.length !== 2) return undefined
  const [verb, unit = ''] = program === 'service' ? args.toReversed() : args
  const isLiteral = verb === operation && /^[\w@.-]+$/.test(unit)
  return isLiteral && { kind: 'service', operation, name: unit.replace(/\.service$/, '') }
}
