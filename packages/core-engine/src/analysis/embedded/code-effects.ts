import { expandHome } from '../../paths/paths.ts'
import type { CommandInvocation } from '../command-invocation.ts'
import type { Arg } from '../values.ts'
import type { CodeOperation, ProcessOperation } from './code.ts'

function toPathArg(call: CommandInvocation, path: string): Arg {
  const text = expandHome(path, call.places.home)
  return text.includes('*') ? { text, glob: text } : { text }
}

function analyzeProcess(call: CommandInvocation, operation: ProcessOperation): void {
  const subprocessOptions = operation.cwd && {
    cwd: operation.cwd.unknown ? operation.cwd : toPathArg(call, operation.cwd.text),
  }
  if (operation.kind === 'shell') call.runScript('bash', operation.script, subprocessOptions)
  // Skip a program with an unknown argument: its targets are unknown, and the call is already opaque.
  else if (operation.words.every((word) => word !== undefined)) call.runProgram(operation.words, subprocessOptions)
}

/** Emits the effects of `operations`. Targets in an unknown directory are omitted; the checkpoint covers them. */
export function emitCodeOperations(call: CommandInvocation, operations: readonly CodeOperation[]): void {
  for (const operation of operations) {
    if (operation.kind === 'delete') call.deletePath(toPathArg(call, operation.path), operation.recursive)
    else if (operation.kind === 'read') call.readPath(toPathArg(call, operation.path))
    else if (operation.kind === 'write') call.writePath(toPathArg(call, operation.path), operation.mode)
    else if (operation.cwd?.unknown)
      call.context.collector.analyzeBestEffort(call, () => analyzeProcess(call, operation))
    else analyzeProcess(call, operation)
  }
}
