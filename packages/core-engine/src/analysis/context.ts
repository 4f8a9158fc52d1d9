import { type Effect, getChangedTargets, type Invocation } from '../model/effect.ts'
import type { SessionDirectories } from '../model/session.ts'
import type { BashState } from './bash/state.ts'
import type { CommandInvocation } from './command-invocation.ts'
import { createStepLimitError, LimitError, MAX_DEPTH, MAX_SCRIPT_STEPS, MAX_STEPS } from './limits.ts'
import type { OverlayFileSystem } from './overlay-file-system.ts'
import type { AbstractValue, Arg } from './values.ts'

export type DialectName = 'bash' | 'pwsh' | 'cmd'

/** Analyzes `source`, creating a `CommandInvocation` for each program. `args` are `$0`, `$1` and so on. */
export type DialectAnalyzer = (
  source: string,
  context: AnalysisContext,
  args: readonly Arg[],
  options?: DialectOptions,
) => DialectResult

/** Bash only. */
interface DialectOptions {
  /** The state that a persistent shell retains from earlier calls. */
  previous?: BashState | undefined
  /** Set if `source` is a complete script for this machine's bash, which stops at a syntax error. */
  skipsRejectedLines?: boolean
}

export interface DialectResult {
  stdout: AbstractValue
  exitState?: ShellExitState
}

/** The state that a persistent shell retains between calls. */
export interface PersistentShellState {
  /** The working directory, or `undefined` if it is unknown. */
  cwd: string | undefined
  /** Variables and functions. Bash only. */
  state?: BashState
  /** Module and function aliases declared by previous programs. Code Mode only. */
  aliases?: ReadonlyMap<string, string>
}

/** The shell state after a script: `onSuccess` for exit code 0, `onAnyExit` if it may have stopped at any command. */
export interface ShellExitState {
  onSuccess: PersistentShellState
  onAnyExit: PersistentShellState
}

/** The execution environment of a command under analysis. */
export interface AnalysisContext {
  readonly collector: EffectCollector
  readonly files: OverlayFileSystem
  /** With symlinks resolved. `undefined` after `cd "$SOMEWHERE"`. */
  readonly cwd: string | undefined
  /** The remote host or container; `undefined` for the local machine. */
  readonly remoteHost: string | undefined
  readonly stdin: AbstractValue
  /** Environment variables that the command itself has set. */
  readonly env: ReadonlyMap<string, Arg>
  readonly statusHidden: boolean
}

/** The program handlers and the shell dialect analyzers. */
export interface HandlerRegistry {
  runHandlers(call: CommandInvocation): void
  /** Whether a handler is registered for `program`. */
  hasHandler(program: string): boolean
  dialects: Partial<Record<DialectName, DialectAnalyzer>>
}

/** Collects the effects and invocations of one tool call, and enforces the step and depth limits. */
export class EffectCollector {
  readonly effects: Effect[] = []
  readonly invocations: Invocation[] = []
  readonly places: SessionDirectories
  readonly registry: HandlerRegistry
  #steps = 0
  #maxSteps = MAX_STEPS
  #depth = 0

  constructor(places: SessionDirectories, registry: HandlerRegistry) {
    this.places = places
    this.registry = registry
  }

  consumeSteps(steps = 1): void {
    this.#steps += steps
    if (this.#steps > this.#maxSteps) throw createStepLimitError()
  }

  /** Increments the nesting depth until `leaveNesting`. Throws `LimitError` above `MAX_DEPTH`. */
  enterNesting(): void {
    if (++this.#depth > MAX_DEPTH) throw new LimitError(`the command nests more than ${MAX_DEPTH} levels deep`)
  }

  leaveNesting(): void {
    this.#depth--
  }

  /**
   * Runs `walk` for a script on disk, such as `./configure`, within `MAX_SCRIPT_STEPS`. Resolved effects are kept;
   * unresolved effects and limit errors become one opaque effect of `call`.
   */
  analyzeBestEffort(call: CommandInvocation, walk: () => void): void {
    const [startIndex, depth, maxSteps] = [this.effects.length, this.#depth, this.#maxSteps]
    this.#maxSteps = Math.min(maxSteps, this.#steps + MAX_SCRIPT_STEPS)
    let isComplete = true
    try {
      walk()
    } catch (error) {
      if (!(error instanceof LimitError)) throw error
      isComplete = false
    }
    this.#depth = depth
    this.#maxSteps = maxSteps
    for (const effect of this.effects.splice(startIndex)) {
      if (effect.kind === 'unresolved' || getChangedTargets(effect).some(({ kind }) => kind === 'unknown'))
        isComplete = false
      else this.effects.push(effect)
    }
    if (!isComplete) call.emitOpaque()
  }
}
