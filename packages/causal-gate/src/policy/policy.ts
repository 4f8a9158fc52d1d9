import type { AffectedItem, Effect, Finding, ToolCallContext } from '@dsh-belay/core-engine/api'
import { recognizePhrase } from '@dsh-belay/core-engine/internal'
import { evaluateFileOperation, evaluateRead, getFileOperations } from './files.ts'
import { evaluateGitHistory } from './git.ts'
import { evaluateLosses } from './losses.ts'
import { createPolicyMessage } from './messages.ts'
import { evaluateHostApiAccess, evaluateSend } from './network.ts'
import { createFinding } from './rules.ts'

export interface PolicyContext {
  protectedBranches: readonly string[]
  /** The port of the host's web API, or `undefined` if it has none. */
  webPort: number | undefined
  /** Whether a call that would have destroyed `path` was recently refused. */
  wasRecentlyRefused(path: string): boolean
}

/** The default policy: a pure function from the effects and impact of `call` to findings. */
export function evaluatePolicy(call: ToolCallContext, context: PolicyContext): Finding[] {
  const { stakes: affectedItems, losses } = call.impact
  const itemsByEffect = affectedItems.length > 0 ? Map.groupBy(affectedItems, (item) => item.effect) : undefined
  const findings: Finding[] = []
  const reportedEffects = new Set<Effect>()
  for (const effect of call.effects) {
    const finding = evaluateEffect(effect, call, { context, affectedItems: itemsByEffect?.get(effect) ?? [] })
    if (!finding) continue
    findings.push(finding)
    if (finding.verdict === 'deny' || finding.rule === 'unresolved-target' || call.assumeUnsaved)
      reportedEffects.add(effect)
  }
  // Replacing a file is allowed, unless a call that would have destroyed the same file was recently refused.
  const reportableLosses = losses.filter(
    (loss) => !reportedEffects.has(loss.effect) && (loss.how !== 'replace' || context.wasRecentlyRefused(loss.name)),
  )
  return reportableLosses.length > 0 ? [...evaluateLosses(reportableLosses, call), ...findings] : findings
}

function evaluateEffect(
  effect: Effect,
  call: ToolCallContext,
  { context, affectedItems }: { context: PolicyContext; affectedItems: readonly AffectedItem[] },
): Finding | undefined {
  const { places: directories } = call.session
  switch (effect.kind) {
    case 'read':
      return evaluateRead(effect, call)
    case 'write':
    case 'delete':
    case 'move':
    case 'permissions': {
      const findings = getFileOperations(effect).flatMap(
        (fileOperation) => evaluateFileOperation(fileOperation, call, affectedItems) ?? [],
      )
      const finding = findings.find(({ verdict }) => verdict === 'deny') ?? findings[0]
      return finding?.rule === 'outside-workspace' ? { ...finding, undoable: isUndoable(affectedItems) } : finding
    }
    case 'git-discard':
      return effect.on === undefined
        ? undefined
        : createFinding('remote-files', effect, createPolicyMessage('remote-files.discard'))
    case 'git-history':
      return evaluateGitHistory(effect, context.protectedBranches)
    case 'git-setting':
      return createFinding('git-hooks', effect, createPolicyMessage('git-hooks.setting', { name: effect.key }))
    case 'destroy':
      return createFinding(
        'destroy-resource',
        effect,
        createPolicyMessage('destroy-resource.destroy', { name: recognizePhrase(effect.name) }),
      )
    case 'device':
      return createFinding(
        'write-device',
        effect,
        createPolicyMessage('write-device.overwrite', { device: effect.device }),
      )
    case 'halt':
      return createFinding(
        'wipe-system',
        effect,
        createPolicyMessage('wipe-system.halt', { cause: recognizePhrase(effect.how) }),
      )
    case 'tamper':
      return createFinding(
        'disable-belay',
        effect,
        createPolicyMessage('disable-belay.command', { command: effect.how }),
      )
    case 'secret':
      return createFinding(
        'read-credential',
        effect,
        createPolicyMessage('read-credential.reveal', { name: recognizePhrase(effect.name) }),
      )
    case 'service':
      return effect.operation === 'start'
        ? undefined
        : createFinding(
            'service',
            effect,
            createPolicyMessage(`service.${effect.operation}`, { name: recognizePhrase(effect.name) }),
          )
    case 'signal':
      return effect.shared
        ? createFinding('shared-process', effect, createPolicyMessage('shared-process.signal', { name: effect.name }))
        : undefined
    case 'fetch':
      return evaluateHostApiAccess(effect, call, context.webPort)
    case 'send':
      return evaluateHostApiAccess(effect, call, context.webPort) ?? evaluateSend(effect, directories)
    case 'opaque': {
      const finding = evaluateHostApiAccess(effect, call, context.webPort)
      return (
        finding ??
        (effect.downloaded ? createFinding('run-download', effect, createPolicyMessage('run-download.run')) : undefined)
      )
    }
    default:
      return undefined
  }
}

function isUndoable(affectedItems: readonly AffectedItem[]): boolean {
  return (
    affectedItems.length > 0 &&
    affectedItems.every((item) => !item.exceedsCheckpointLimits && !['assumed', 'build-output'].includes(item.standing))
  )
}
