import { type Analysis, type AnalysisRequest, runAnalysis } from '../../../analysis/analyze.ts'
import { CommandInvocation } from '../../../analysis/command-invocation.ts'
import type { DialectName } from '../../../analysis/context.ts'
import { emitCodeOperations } from '../../../analysis/embedded/code-effects.ts'
import { scanProgram } from '../../../analysis/embedded/program.ts'
import { LimitError, MAX_SOURCE_CHARS } from '../../../analysis/limits.ts'
import { createToolHandler, startToolCall, type ToolHandler } from '../../../analysis/tool-handler.ts'
import { getToolGroup, type ToolName } from './catalog.ts'
import { FILE_TOOL_HANDLERS } from './file-tools.ts'
import { OTHER_TOOL_HANDLERS } from './other-tools.ts'

function createShellHandler(dialect: DialectName, field: string): ToolHandler {
  return (args, context, { tool, shell: previous }) => {
    const source = args.getString(field)
    const workdir = args.getOptionalString('workdir')
    if (source.length > MAX_SOURCE_CHARS)
      throw new LimitError(`the source has ${source.length} characters and is longer than 1 MB`)
    const walk = context.collector.registry.dialects[dialect]
    if (!walk) throw new LimitError(`the shell dialect "${dialect}" is not supported`)
    // A terminal waits for the rest of an incomplete command.
    const options = {
      previous: previous?.state,
      skipsRejectedLines: tool === 'bash' && context.remoteHost === undefined,
    }
    if (previous) return walk(source, { ...context, cwd: previous.cwd }, [], options).exitState
    const childContext = workdir ? new CommandInvocation([], context).createChildContext({ cwd: workdir }) : context
    return walk(source, childContext, [], options).exitState
  }
}

/**
 * Emits an opaque effect, which forces a checkpoint, plus the Code Mode program's direct file, process and URL access.
 */
const analyzeProgram: ToolHandler = (args, context, { tool, shell: previous }) => {
  const source = args.getString('code')
  if (source.length > MAX_SOURCE_CHARS)
    throw new LimitError(`the source has ${source.length} characters and is longer than 1 MB`)
  const call = startToolCall(tool, [], context)
  const { operations, urls, aliases } = scanProgram(source, previous?.aliases)
  call.emitOpaque()
  emitCodeOperations(call, operations)
  for (const url of urls) call.emitEffect({ kind: 'fetch', url })
  const persistentState = { cwd: context.cwd, aliases }
  return { onSuccess: persistentState, onAnyExit: persistentState }
}

const HANDLERS: Record<ToolName<'shell' | 'file' | 'code' | 'other'>, ToolHandler> = {
  bash: createShellHandler('bash', 'command'),
  pwsh: createShellHandler('pwsh', 'command'),
  terminal_send: createShellHandler('bash', 'text'),
  run_code: analyzeProgram,
  cua_run_code: analyzeProgram,
  ...FILE_TOOL_HANDLERS,
  ...OTHER_TOOL_HANDLERS,
}
const analyzeOpaqueTool = createToolHandler([], (call) => call.emitOpaque())
const analyzeInertTool = createToolHandler([], () => {})

function getToolHandler(tool: string): ToolHandler | undefined {
  const group = getToolGroup(tool)
  if (group === 'opaque') return analyzeOpaqueTool
  if (group === 'inert') return analyzeInertTool
  return group && HANDLERS[tool as keyof typeof HANDLERS]
}

/** Returns the effects of `request`, or `undefined` if `request.tool` is not in the catalog. */
export function analyzeToolCall(request: AnalysisRequest): Analysis | undefined {
  const handler = getToolHandler(request.tool)
  return handler && runAnalysis(request, handler)
}
