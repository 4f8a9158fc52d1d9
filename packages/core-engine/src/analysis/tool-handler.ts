import { CommandInvocation } from './command-invocation.ts'
import type { AnalysisContext, PersistentShellState, ShellExitState } from './context.ts'

/** Thrown for a tool argument of the wrong type. */
export class MalformedArgumentError extends Error {}

/** The arguments of a tool call, which the host has not validated yet. */
export class ToolArguments {
  readonly #values: Readonly<Record<string, unknown>>

  constructor(values: unknown) {
    this.#values = typeof values === 'object' && values !== null ? (values as Record<string, unknown>) : {}
  }

  getString(name: string): string {
    const value = this.#values[name]
    if (typeof value !== 'string') throw new MalformedArgumentError(`argument "${name}" is not a string`)
    return value
  }

  getOptionalString(name: string): string | undefined {
    return this.getRawValue(name) === undefined ? undefined : this.getString(name)
  }

  getRawValue(name: string): unknown {
    return this.#values[name] ?? undefined
  }
}

/** Emits the effects of one host tool. A shell tool returns its exit state. */
export type ToolHandler = (
  args: ToolArguments,
  context: AnalysisContext,
  call: { tool: string; shell?: PersistentShellState | undefined },
) => ShellExitState | undefined

/** Records the one invocation of a tool that is not a shell. */
export function startToolCall(tool: string, words: readonly string[], context: AnalysisContext): CommandInvocation {
  const argv = [tool, ...words].map((text) => ({ text }))
  const call = new CommandInvocation(argv, context)
  context.collector.invocations.push(call.invocation)
  return call
}

/** Returns a handler for a non-shell tool: one invocation whose `args` are the values of `argumentNames`. */
export function createToolHandler(
  argumentNames: string[],
  emitEffects: (call: CommandInvocation, args: ToolArguments) => void,
): ToolHandler {
  return (args, context, { tool }) => {
    const words = argumentNames.flatMap((name) => args.getOptionalString(name) ?? [])
    emitEffects(startToolCall(tool, words, context), args)
    return undefined
  }
}
