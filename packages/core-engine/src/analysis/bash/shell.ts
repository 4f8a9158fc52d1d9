import { type AndOr, type CompoundList, type ParsedScript, type PipelineNode, parse, type Statement } from 'unbash'
import { CommandInvocation } from '../command-invocation.ts'
import type { AnalysisContext, DialectAnalyzer, PersistentShellState } from '../context.ts'
import { assertTokenLimit, LimitError, MAX_DEPTH } from '../limits.ts'
import { type AbstractValue, type Arg, concatValues, EMPTY_VALUE, mergeAllTaint, UNKNOWN_VALUE } from '../values.ts'
import { analyzeSimpleCommand } from './commands.ts'
import {
  analyzeAndOr,
  analyzeCase,
  analyzeFor,
  analyzeIf,
  analyzePipeline,
  analyzeWhile,
  iterateToFixedPoint,
} from './control-flow.ts'
import { getVariable } from './parameters.ts'
import { RedirectionSet } from './redirects.ts'
import { type BashState, mergeStates, type ShellFunction, withVariable } from './state.ts'
import { findExecutedPrefix, findSyntaxError } from './syntax-errors.ts'
import { walkExpression } from './words.ts'

/** The shell's state if a command fails, or `undefined` if it cannot. `Shell.state` is the state if it succeeds. */
export type FailureState = BashState | undefined

interface CallFrame {
  body: ShellFunction['body']
  forkDepth: number
  /** The shadowed variable values to restore on return. */
  locals: Map<string, readonly Arg[] | undefined>
}

/** Confirming a syntax error starts a process, so the step limit must bound how often one call does it. */
const SYNTAX_CHECK_STEPS = 2500
const EMPTY_MAP = new Map<string, never>()
const NO_OPTIONS = new Set<string>()

/** unbash rescans the remaining text for each open `$(`, which takes seconds at a depth of thousands. */
function assertSubstitutionDepth(text: string): void {
  if (text.length < 2 * MAX_DEPTH || !text.includes('$(')) return
  let depth = 0
  for (const [token] of text.matchAll(/\$\(|\)/g)) {
    depth = token === ')' ? Math.max(depth - 1, 0) : depth + 1
    if (depth > MAX_DEPTH) throw new LimitError(`the command nests more than ${MAX_DEPTH} levels deep`)
  }
}

/** An abstract interpreter for bash. It visits every branch and executes nothing. */
export class BashInterpreter {
  readonly context: AnalysisContext
  state: BashState
  stdin: AbstractValue
  output: AbstractValue[] = []
  statusHidden: boolean
  /** Whether stdout goes to a pipe, file or variable instead of the model. */
  isOutputCaptured = false
  /** Index of the first effect of the enclosing pipeline. */
  pipelineStart: number | undefined
  /** How many pipelines and background jobs enclose the current command. */
  forkDepth = 0
  /** States saved at `break`, `continue` or `return`, to be merged at the jump target. */
  breaks: BashState[] = []
  returns: BashState[] = []
  mayHaveExited = false
  traps: (() => void)[] = []
  aliases: Map<string, string> | undefined
  readonly callStack: CallFrame[] = []

  constructor(context: AnalysisContext, args: readonly Arg[]) {
    const { cwd, env, stdin, statusHidden } = context
    this.context = context
    this.stdin = stdin
    this.statusHidden = statusHidden
    const script = args.slice(0, 1)
    this.state = {
      directories: [cwd === undefined ? undefined : { logical: cwd, real: cwd }],
      directoryStack: [],
      variables:
        args.length > 0
          ? new Map([
              ['0', script],
              ['BASH_SOURCE', script],
              ['@', args.slice(1)],
            ])
          : EMPTY_MAP,
      exported: env,
      functions: EMPTY_MAP,
      options: NO_OPTIONS,
      isUnreachable: false,
    }
  }

  /** Returns the context for a program started in the current state. */
  getCurrentContext(): AnalysisContext {
    const { collector, files, remoteHost } = this.context
    const { directories, exported } = this.state
    const cwd = directories.length === 1 ? directories[0]?.real : undefined
    return { collector, files, cwd, remoteHost, stdin: this.stdin, env: exported, statusHidden: this.statusHidden }
  }

  /** With `skipsRejectedLines`, lines that the local bash refuses to execute are not analyzed. */
  runSource(text: string, { skipsRejectedLines = false } = {}): FailureState {
    assertTokenLimit(text)
    assertSubstitutionDepth(text)
    const script = parse(text.includes('\r\n') ? text.replaceAll('\r\n', '\n') : text)
    const errorOffset = skipsRejectedLines ? findSyntaxError(text, script) : undefined
    if (errorOffset === undefined) return this.#runScript(script)
    this.context.collector.consumeSteps(SYNTAX_CHECK_STEPS)
    const executedPrefix = findExecutedPrefix(text, script, errorOffset)
    if (executedPrefix === undefined) return this.#runScript(script)
    // The host's shell may be another version of bash, so the call still gets a checkpoint.
    new CommandInvocation([{ text: 'bash' }], this.getCurrentContext()).emitEffect({
      kind: 'opaque',
      syntaxError: true,
    })
    return this.#runScript(parse(executedPrefix)) ?? this.state
  }

  runNode(node: PipelineNode | AndOr | CompoundList): FailureState {
    if (node.type === 'Command') return analyzeSimpleCommand(this, node)
    this.context.collector.enterNesting()
    this.context.collector.consumeSteps()
    const failure = this.#runCompound(node)
    this.context.collector.leaveNesting()
    return failure
  }

  /** Merges `failure` into `state`, for code that runs regardless of the last exit status. */
  mergeFailure(failure: FailureState): void {
    this.state = mergeStates(this.state, failure)
  }

  setVariable(name: string, value: readonly Arg[] | undefined): void {
    this.context.collector.consumeSteps(this.state.variables.size >> 3)
    this.state = withVariable(this.state, name, value)
  }

  exportVariable(name: string): string {
    const [value = { text: '' }] = getVariable(this, name)
    this.state = { ...this.state, exported: new Map(this.state.exported).set(name, value) }
    return name
  }

  declareLocal(name: string): void {
    const locals = this.callStack.at(-1)?.locals
    if (locals && !locals.has(name)) locals.set(name, this.state.variables.get(name))
  }

  /**
   * Runs `walk` as the body of a function or sourced file, with `args` as positional parameters and as the `return`
   * scope.
   */
  runWithArguments(args: readonly Arg[] | undefined, walk: () => void): void {
    const [outerArgs, outerReturns, startIndex] = [this.state.variables.get('@'), this.returns, this.output.length]
    this.context.collector.enterNesting()
    this.returns = []
    if (args) this.setVariable('@', args)
    walk()
    for (const state of this.returns) this.mergeFailure(state)
    if (this.returns.length > 0) this.markOutputUncertain(startIndex)
    if (args) this.setVariable('@', outerArgs)
    this.returns = outerReturns
    this.context.collector.leaveNesting()
  }

  /** Runs `walk` for conditionally executed code and marks its output as uncertain. */
  runConditionally<Result>(walk: () => Result): Result {
    const startIndex = this.output.length
    const result = walk()
    this.markOutputUncertain(startIndex)
    return result
  }

  markOutputUncertain(startIndex: number): void {
    if (this.output.length === startIndex) return
    const uncertain = this.output.splice(startIndex)
    this.output.push(uncertain.length === 1 && uncertain[0]?.paths ? uncertain[0] : mergeAllTaint(uncertain))
  }

  runWithHiddenStatus(walk: () => FailureState): FailureState {
    const wasStatusHidden = this.statusHidden
    this.statusHidden = true
    const failure = walk()
    this.statusHidden = wasStatusHidden
    return failure
  }

  /** Runs `walk` in a copy of the shell state and returns its stdout. */
  runSubshell(walk: () => FailureState, input = this.stdin, capturesOutput = false): AbstractValue {
    const { state, stdin, output, isOutputCaptured, breaks, returns, mayHaveExited, traps } = this
    this.stdin = input
    this.isOutputCaptured ||= capturesOutput
    this.output = []
    this.breaks = []
    this.returns = []
    this.mayHaveExited = false
    this.traps = []
    const stdout = this.finalizeShell(walk())
    this.state = state
    this.stdin = stdin
    this.output = output
    this.isOutputCaptured = isOutputCaptured
    this.breaks = breaks
    this.returns = returns
    this.mayHaveExited = mayHaveExited
    this.traps = traps
    return stdout
  }

  /** Runs the registered traps and returns the complete stdout. */
  finalizeShell(failure: FailureState): AbstractValue {
    this.mergeFailure(failure)
    if (this.mayHaveExited) this.markOutputUncertain(0)
    for (const trap of this.traps.splice(0)) {
      this.state = { ...this.state, isUnreachable: false }
      trap()
    }
    return concatValues(this.output)
  }

  runSubstitution(script: ParsedScript | undefined, input?: AbstractValue): AbstractValue {
    if (!script) {
      this.#emitUnresolved('command substitutions nest too deeply to be parsed')
      return UNKNOWN_VALUE
    }
    // The parser rescans the text at each nesting level.
    this.context.collector.consumeSteps((script.end - script.pos) >> 3)
    const [onlyStatement] = script.commands.length === 1 ? script.commands : []
    this.context.collector.enterNesting()
    const walk = () => {
      const command = onlyStatement?.command
      if (command?.type !== 'Command' || command.name || command.redirects.length === 0) return this.#runScript(script)
      // `$(< file)` is `$(cat file)`.
      const redirects = new RedirectionSet(this, command.redirects, new CommandInvocation([], this.getCurrentContext()))
      return this.runWithRedirects(redirects, () => void this.output.push(redirects.stdin ?? EMPTY_VALUE))
    }
    const stdout = this.runSubshell(() => this.runWithHiddenStatus(walk), input, true)
    this.context.collector.leaveNesting()
    return stdout
  }

  runWithRedirects(redirects: RedirectionSet, walk: () => FailureState): FailureState {
    const { stdin, output, isOutputCaptured } = this
    this.stdin = redirects.stdin ?? stdin
    if (redirects.isStdoutRedirected) {
      this.output = []
      this.isOutputCaptured = true
    }
    const failure = walk()
    const stdout = redirects.isStdoutRedirected ? concatValues(this.output) : UNKNOWN_VALUE
    this.stdin = stdin
    this.output = output
    this.isOutputCaptured = isOutputCaptured
    redirects.flushOutputs(stdout)
    return failure
  }

  /** Bash executes the commands before a syntax error, so the parsed prefix is analyzed too. */
  #runScript({ errors, commands }: ParsedScript): FailureState {
    if (errors?.[0]) this.#emitUnresolved(`the command is not valid bash (${errors[0].message})`)
    return this.#runStatements(commands)
  }

  #emitUnresolved(reason: string): void {
    new CommandInvocation([{ text: 'bash' }], this.getCurrentContext()).emitEffect({ kind: 'unresolved', why: reason })
  }

  #runStatements(statements: readonly Statement[]): FailureState {
    const wasStatusHidden = this.statusHidden
    let failure: FailureState
    for (let index = 0; index < statements.length; index++) {
      const { command, background } = statements[index] as Statement
      this.mergeFailure(failure)
      const endsOnFailure =
        index === statements.length - 1 || (command.type !== 'AndOr' && this.state.options.has('errexit'))
      this.statusHidden = wasStatusHidden || background === true || !endsOnFailure
      failure = background ? this.#runInBackground(command) : this.runNode(command)
    }
    this.statusHidden = wasStatusHidden
    return failure
  }

  #runInBackground(command: PipelineNode | AndOr | CompoundList): undefined {
    this.forkDepth++
    this.output.push(this.runSubshell(() => this.runNode(command)))
    this.forkDepth--
  }

  #runCompound(node: Exclude<PipelineNode | AndOr | CompoundList, { type: 'Command' }>): FailureState {
    switch (node.type) {
      case 'AndOr':
        return analyzeAndOr(this, node)
      case 'Pipeline':
        return analyzePipeline(this, node)
      case 'CompoundList':
        return this.#runStatements(node.commands)
      case 'BraceGroup':
        return this.runNode(node.body)
      case 'Subshell':
        this.output.push(this.runSubshell(() => this.runNode(node.body)))
        return this.state
      case 'Redirected':
        return this.runWithRedirects(
          new RedirectionSet(this, node.redirects, new CommandInvocation([], this.getCurrentContext())),
          () => this.runNode(node.command),
        )
      case 'If':
        return analyzeIf(this, node)
      case 'Case':
        return analyzeCase(this, node)
      case 'For':
      case 'Select':
        return analyzeFor(this, node)
      case 'While':
        return analyzeWhile(this, node)
      case 'Coproc':
        return this.#runInBackground(node.body)
      case 'Function':
        this.context.collector.consumeSteps(this.state.functions.size >> 3)
        this.state = {
          ...this.state,
          functions: new Map(this.state.functions).set(node.name.value, { body: node.body }),
        }
        return undefined
      case 'ArithmeticFor':
        for (const part of [node.initialize, node.test, node.update]) if (part) walkExpression(this, part)
        iterateToFixedPoint(this, () => this.runNode(node.body))
        return this.state
      case 'ArithmeticCommand':
      case 'TestCommand':
        walkExpression(this, node)
        return this.state
    }
  }
}

/** Drops the working directories that do not exist, which belong to a failed `cd` of an earlier call. */
function resumeState(state: BashState, { files }: AnalysisContext): BashState {
  const directories = state.directories.filter(
    (directory) => !directory || files.getEntryKind(directory.real) !== 'missing',
  )
  return { ...state, directories: directories.length > 0 ? directories : [undefined], isUnreachable: false }
}

function toPersistentState(state: BashState): PersistentShellState {
  return { cwd: state.directories.length === 1 ? state.directories[0]?.real : undefined, state }
}

export const analyzeBash: DialectAnalyzer = (source, context, args, { previous, skipsRejectedLines } = {}) => {
  const shell = new BashInterpreter(context, args)
  if (previous) shell.state = resumeState(previous, context)
  const failure = shell.runSource(source, { skipsRejectedLines })
  const exitState = {
    onSuccess: toPersistentState(shell.state),
    onAnyExit: toPersistentState(mergeStates(shell.state, failure)),
  }
  return { stdout: shell.finalizeShell(failure), exitState }
}
