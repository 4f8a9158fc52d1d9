import type { Analysis, AnalysisRequest } from '../analysis/analyze.ts'
import type { PersistentShellState, ShellExitState } from '../analysis/context.ts'
import type { Outcome, ToolCallContext } from '../model/gate.ts'
import type { CallDescription } from '../model/tool.ts'

/** Returns `undefined` if `request.tool` is not one of the host's own tools. Executes nothing and never throws. */
export type ToolAnalyzer = (request: AnalysisRequest) => Analysis | undefined

/** All that the engine knows about a host's tools: their names, argument shapes and output text. */
export interface ToolAdapter {
  /** `args` are not validated, so this must not throw for any value. */
  describeCall(tool: string, args: unknown): Omit<CallDescription, 'summary'>
  /** Returns the call's redacted `summary`. */
  summarizeCall(tool: string, args: unknown): string
  /** Called on the first tool call, because the analyzer is a third of Belay's code. */
  loadAnalyzer(): Promise<ToolAnalyzer>
  /** Returns the state that the call's persistent shell or terminal retains from earlier calls. */
  getShellState(call: Pick<ToolCallContext, 'tool' | 'args' | 'session' | 'remote'>): PersistentShellState | undefined
  saveShellState(call: ToolCallContext, exitState: ShellExitState | undefined, outcome: Outcome): void
}
