import type { Effect, Invocation } from '../model/effect.ts'
import type { SessionDirectories } from '../model/session.ts'
import {
  type AnalysisContext,
  EffectCollector,
  type HandlerRegistry,
  type PersistentShellState,
  type ShellExitState,
} from './context.ts'
import { DIALECTS } from './dialects.ts'
import type { FileSystemReader } from './file-system.ts'
import { LimitError } from './limits.ts'
import { OverlayFileSystem } from './overlay-file-system.ts'
import { hasHandler, runHandlers } from './programs/dispatch.ts'
import { MalformedArgumentError, ToolArguments, type ToolHandler } from './tool-handler.ts'
import { type Arg, UNKNOWN_VALUE } from './values.ts'

export interface AnalysisRequest {
  tool: string
  args: unknown
  /** Absolute, with symlinks resolved. `undefined` on a remote host that does not state it. */
  cwd: string | undefined
  /** The remote host on which the call runs. */
  remoteHost?: string | undefined
  places: SessionDirectories
  fileSystem: FileSystemReader
  /** The state that a persistent shell retains from previous calls. */
  shell?: PersistentShellState | undefined
}

export interface Analysis {
  /** In execution order. */
  effects: readonly Effect[]
  /** Every program that would be executed, including those without effects. */
  invocations: readonly Invocation[]
  /** The state that a persistent shell retains for its next call. */
  shellExitState?: ShellExitState | undefined
}

const HANDLER_REGISTRY: HandlerRegistry = { runHandlers, hasHandler, dialects: DIALECTS }
const NO_VARIABLES = new Map<string, Arg>()

function formatUnresolvedReason(error: unknown): string {
  if (error instanceof MalformedArgumentError || error instanceof LimitError) return error.message
  return error instanceof RangeError ? 'the command is too large or nests too deeply' : `the analysis failed (${error})`
}

/** Returns the effects that `handler` emits for `call`. Executes nothing and never throws. */
export function runAnalysis(call: AnalysisRequest, handler: ToolHandler): Analysis {
  const { tool, args, cwd, remoteHost, places, fileSystem } = call
  const collector = new EffectCollector(places, HANDLER_REGISTRY)
  const { effects, invocations } = collector
  const context: AnalysisContext = {
    collector,
    files: new OverlayFileSystem(fileSystem, places.workspace),
    cwd,
    remoteHost,
    stdin: UNKNOWN_VALUE,
    env: NO_VARIABLES,
    statusHidden: false,
  }
  try {
    return { effects, invocations, shellExitState: handler(new ToolArguments(args), context, call) }
  } catch (error) {
    const malformed = error instanceof MalformedArgumentError
    const by = { program: tool, args: [], cwd: cwd ?? places.workspace }
    const reason = formatUnresolvedReason(error)
    effects.push({
      kind: 'unresolved',
      why: reason,
      ...(malformed && { malformed }),
      by,
      ...(remoteHost && { on: remoteHost }),
    })
    return { effects, invocations }
  }
}
