import { hasDrive, resolvePath } from '../../paths/paths.ts'
import type { CommandInvocation } from '../command-invocation.ts'
import { MAX_PATH_CHARS } from '../limits.ts'
import { type Arg, isExact, UNKNOWN_VALUE } from '../values.ts'
import { getVariable } from './parameters.ts'
import type { BashInterpreter, FailureState } from './shell.ts'
import { type WorkingDirectory, withVariable } from './state.ts'

function setWorkingDirectory(shell: BashInterpreter, directory: WorkingDirectory | undefined): void {
  const [previous] = shell.state.directories
  const updatedState = withVariable(shell.state, 'OLDPWD', [
    previous ? { text: previous.logical } : { text: '$OLDPWD', unknown: true },
  ])
  shell.state = { ...updatedState, directories: [directory] }
}

function resolveDestination(
  shell: BashInterpreter,
  path: Arg | undefined,
  isPhysical: boolean,
): WorkingDirectory | undefined {
  const [from] = shell.state.directories
  if (!path || !isExact(path) || !(from || path.text.startsWith('/') || hasDrive(path.text))) return undefined
  const logical = resolvePath(from?.logical ?? '/', path.text)
  if (logical.length > MAX_PATH_CHARS) return undefined
  if (logical === shell.context.collector.places.workspace && !isPhysical) return { logical, real: logical }
  const real = shell.context.files.resolveRealPath(from?.real ?? '/', isPhysical ? path.text : logical, true)
  return { logical: isPhysical ? real : logical, real }
}

/** A missing directory may exist at run time, so commands after `cd missing;` are analyzed in both directories. */
export function analyzeCd(call: CommandInvocation, shell: BashInterpreter): FailureState {
  const before = shell.state
  const options = call.parseOptions('')
  const [operand] = options.operands
  const path = operand && operand.text !== '-' ? operand : getVariable(shell, operand ? 'OLDPWD' : 'HOME')[0]
  const { files, statusHidden } = call.context
  const directory = resolveDestination(shell, path, options.has('P'))
  setWorkingDirectory(shell, directory)
  if (!directory) return undefined
  const kind = directory.real === before.directories[0]?.real ? undefined : files.getEntryKind(directory.real)
  const mayFail =
    kind === 'missing' ||
    kind === 'file' ||
    files.isPossiblyRemoved(directory.real) ||
    files.isPossiblyRemoved(directory.logical)
  // Treating every `mkdir out; cd out; rm *` as fallible would cause false positives; force a checkpoint instead.
  if (files.consumeApproximationFlag() || (!mayFail && statusHidden && files.isNew(directory.real))) call.emitOpaque()
  return mayFail ? before : undefined
}

export function analyzePushd(call: CommandInvocation, shell: BashInterpreter): FailureState {
  const { directories, directoryStack } = shell.state
  const isRotation = !call.args[0] || /^[+-][\dn]/.test(call.args[0].text)
  if (isRotation) setWorkingDirectory(shell, undefined)
  const failure = isRotation ? undefined : analyzeCd(call, shell)
  shell.state = { ...shell.state, directoryStack: isRotation ? [] : [...directoryStack, directories[0]] }
  shell.output.push(UNKNOWN_VALUE)
  return failure
}

export function analyzePopd(call: CommandInvocation, shell: BashInterpreter): FailureState {
  const directoryStack = call.args.length > 0 ? [] : shell.state.directoryStack
  setWorkingDirectory(shell, directoryStack.at(-1))
  shell.state = { ...shell.state, directoryStack: directoryStack.slice(0, -1) }
  shell.output.push(UNKNOWN_VALUE)
  return undefined
}
