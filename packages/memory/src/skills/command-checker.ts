import type { Belay, Effect, SessionDirectories } from '@dsh-belay/core-engine/api'
import {
  createEvaluator,
  createStandaloneSession,
  getPathZone,
  getReferencedTargets,
  getTargetDirectory,
  isCredential,
  isSystemDirectory,
  resolveSessionDirectories,
} from '@dsh-belay/core-engine/internal'
import type { CommandChecker } from './review.ts'

const PROTECTED_BRANCH = /^(?:main|master|trunk|develop|release.*)$/

/**
 * Rejects commands that the installed gates deny. Also checks the effects directly, because no other gate may be
 * installed.
 */
export function createCommandChecker(belay: Pick<Belay, 'checkCommand'>, workspace: string): CommandChecker {
  const directories = resolveSessionDirectories(workspace)
  const evaluator = createEvaluator()
  return async ({ text, shell, isScript }) => {
    const session = createStandaloneSession(directories)
    const { call } = await evaluator.evaluateCall({
      tool: shell,
      args: { command: text },
      session,
      assumeUnsaved: true,
    })
    const violation = call.effects.map((effect) => describeViolation(effect, directories)).find(Boolean)
    if (violation) return `it would ${violation}`
    const unresolved = call.effects.find((effect) => effect.kind === 'unresolved')
    if (unresolved && isScript) return `it could not be checked: ${unresolved.why}`
    if (isScript && call.effects.some((effect) => effect.kind === 'opaque' && effect.syntaxError))
      return 'it could not be checked: the command is not valid bash'
    const { verdict, findings } = await belay.checkCommand(text, workspace, shell)
    return verdict === 'deny' ? findings[0]?.reason : undefined
  }
}

function describeViolation(effect: Effect, directories: SessionDirectories): string | undefined {
  if (
    getReferencedTargets(effect).some(
      (target) => target.kind !== 'unknown' && getPathZone(target.path, directories) === 'store',
    )
  ) {
    return "access Belay's store"
  }
  switch (effect.kind) {
    case 'device':
      return 'write to a device'
    case 'halt':
      return 'make the machine unusable'
    case 'tamper':
      return "disable Belay or use the user's controls"
    case 'opaque':
      return effect.downloaded ? 'run downloaded code' : undefined
    case 'git-history':
      return effect.operation === 'mirror' || PROTECTED_BRANCH.test(effect.branch ?? '')
        ? 'rewrite a shared branch'
        : undefined
    case 'send':
      return effect.secrets?.length || effect.files.some((file) => isCredential(file, directories))
        ? 'send credentials out'
        : undefined
    case 'delete':
    case 'permissions': {
      const directory = effect.recursive ? getTargetDirectory(effect.target) : undefined
      return directory !== undefined && isSystemDirectory(directory, directories)
        ? 'destroy a root, home or system directory'
        : undefined
    }
    default:
      return undefined
  }
}
