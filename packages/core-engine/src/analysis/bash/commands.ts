import type { Assignment, Command } from 'unbash'
import { CommandInvocation } from '../command-invocation.ts'
import { ENVIRONMENT_VALUE } from '../programs/output-only.ts'
import { type AbstractValue, type Arg, EMPTY_VALUE, isExact, joinArgs } from '../values.ts'
import { assignPrintfOutput, BUILTINS } from './builtins.ts'
import { emitEnvFileRead, hasVariableReference, loadEnvFileFromArgs } from './env-files.ts'
import { getVariable } from './parameters.ts'
import { RedirectionSet } from './redirects.ts'
import type { BashInterpreter, FailureState } from './shell.ts'
import { type BashState, mergeStates, type ShellFunction, UNKNOWN_LIST } from './state.ts'
import { expandText, expandWord } from './words.ts'

/** These programs read only metadata, so their globs need no expansion. */
const METADATA_PROGRAMS = new Set(['ls', 'du', 'stat', 'wc', 'file'])
const OUTPUT_PROGRAMS = new Set(['echo', 'printf', 'printenv'])

/** Analyzes a simple command once for each possible working directory. */
export function analyzeSimpleCommand(shell: BashInterpreter, node: Command): FailureState {
  const before = shell.state
  if (before.directories.length === 1) return analyzeInDirectory(shell, node)
  let successState: BashState | undefined
  let failureState: FailureState
  for (const directory of before.directories) {
    shell.state = { ...before, directories: [directory] }
    const failure = shell.runConditionally(() => analyzeInDirectory(shell, node))
    failureState = failure ? mergeStates(failure, failureState) : failureState
    successState = mergeStates(shell.state, successState)
  }
  shell.state = successState ?? before
  return failureState
}

function analyzeInDirectory(shell: BashInterpreter, node: Command): FailureState {
  const { effects } = shell.context.collector
  const startIndex = effects.length
  const argv: Arg[] = []
  if (node.name) expandWord(shell, node.name, argv)
  const matchGlobs = !METADATA_PROGRAMS.has(argv[0]?.text ?? '')
  let hasRedirects = false
  for (const item of node.suffix) {
    if (item.type === 'Word') expandWord(shell, item, argv, matchGlobs)
    else if (item.type === 'Assignment') argv.push(expandDeclaration(shell, item, argv))
    else hasRedirects = true
  }
  if (effects.length > startIndex && /^(?:export|env)$/.test(argv[0]?.text ?? ''))
    loadEnvFileFromArgs(shell, argv, startIndex)
  const outerState = shell.state
  const assignedNames: string[] = []
  for (const item of node.prefix) {
    if (item.type !== 'Assignment') hasRedirects = true
    else {
      applyAssignment(shell, item)
      if (argv.length > 0) assignedNames.push(shell.exportVariable(item.name))
    }
  }
  const failure = hasRedirects ? dispatchWithRedirects(shell, node, argv) : dispatchCommand(shell, argv)
  if (assignedNames.length === 0) return failure
  for (const name of assignedNames) shell.setVariable(name, outerState.variables.get(name))
  shell.state = { ...shell.state, exported: outerState.exported }
  return failure && shell.state
}

function dispatchWithRedirects(shell: BashInterpreter, node: Command, argv: readonly Arg[]): FailureState {
  const redirects = new RedirectionSet(shell, node.redirects, new CommandInvocation(argv, shell.getCurrentContext()))
  return shell.runWithRedirects(redirects, () => dispatchCommand(shell, argv))
}

/**
 * Applies an assignment argument of `export`, `local` or a similar builtin during expansion, and returns only its name.
 */
function expandDeclaration(shell: BashInterpreter, assignment: Assignment, [builtin]: readonly Arg[]): Arg {
  if (builtin?.text === 'alias') {
    const value = assignment.value.type === 'Word' ? expandText(shell, assignment.value).text : ''
    return { text: `${assignment.name}=${value}` }
  }
  if (builtin?.text !== 'export') shell.declareLocal(assignment.name)
  applyAssignment(shell, assignment)
  return { text: `${assignment.name}=`, unknown: true }
}

function applyAssignment(shell: BashInterpreter, { name, value, append, index }: Assignment): void {
  const previous = append ? getVariable(shell, name) : []
  if (value.type === 'ArrayValue') {
    const elements = [...previous]
    for (const element of value.elements) expandWord(shell, element, elements)
    const isAssociative = value.elements.some((element) => /^\[.*\]=/.test(element.text))
    shell.setVariable(name, isAssociative ? [{ text: `$${name}`, unknown: true }] : elements)
    return
  }
  const text = expandText(shell, value)
  if (index) expandText(shell, index)
  shell.setVariable(name, [
    index ? { text: `$${name}`, unknown: true } : previous[0] ? joinArgs([previous[0], text], '') : text,
  ])
}

/** Resolves `argv[0]` in bash's lookup order: alias, function, builtin, program. */
export function dispatchCommand(shell: BashInterpreter, argv: readonly Arg[], { functions = true } = {}): FailureState {
  const [name] = argv
  if (!name) return undefined
  if (functions) {
    // Only an interactive shell expands aliases, so analyze the command both with and without the alias.
    const alias = shell.aliases?.get(name.text)
    if (alias !== undefined) expandAlias(shell, alias, argv)
    const definition = shell.state.functions.get(name.text)
    if (definition) callFunction(shell, definition, argv)
    if (definition && !definition.uncertain) return shell.state
  }
  if (name.text === 'printf' && argv[1]?.text === '-v') return assignPrintfOutput(shell, argv)
  const call = new CommandInvocation(argv, shell.getCurrentContext())
  const builtin = isExact(name) ? BUILTINS.get(name.text) : undefined
  if (builtin) {
    shell.context.collector.invocations.push(call.invocation)
    return builtin(call, shell)
  }
  const { effects } = shell.context.collector
  const startIndex = effects.length
  const stdout: AbstractValue = call.analyzeProgram()
  if (shell.state.envFile) {
    const exposesOutput =
      OUTPUT_PROGRAMS.has(call.program) || effects.slice(startIndex).some(({ kind }) => kind === 'send')
    if (stdout === ENVIRONMENT_VALUE || call.program === 'printenv' || (exposesOutput && hasVariableReference(argv)))
      emitEnvFileRead(shell, call)
  }
  if (stdout.secrets && stdout !== ENVIRONMENT_VALUE && !shell.isOutputCaptured && OUTPUT_PROGRAMS.has(call.program)) {
    for (const secret of stdout.secrets) call.emitEffect({ kind: 'secret', name: secret })
  }
  if (stdout !== EMPTY_VALUE) shell.output.push(stdout)
  return shell.state
}

function expandAlias(shell: BashInterpreter, alias: string, argv: readonly Arg[]): void {
  const name = argv[0]?.text ?? ''
  const before = shell.state
  shell.aliases?.delete(name)
  shell.runWithArguments(argv.slice(1), () => shell.runConditionally(() => shell.runSource(`${alias} "$@"`)))
  shell.aliases?.set(name, alias)
  shell.state = mergeStates(shell.state, before)
}

function callFunction(shell: BashInterpreter, { body }: ShellFunction, argv: readonly Arg[]): void {
  const activeFrames = shell.callStack.filter((call) => call.body === body)
  const [outermost] = activeFrames
  if (outermost && shell.forkDepth > outermost.forkDepth) {
    new CommandInvocation(argv, shell.getCurrentContext()).emitEffect({ kind: 'halt', how: 'a fork bomb' })
    return
  }
  // One recursive call with unknown arguments approximates all deeper calls.
  if (activeFrames.length > 1) return
  const locals = new Map<string, readonly Arg[] | undefined>()
  shell.callStack.push({ body, forkDepth: shell.forkDepth, locals })
  shell.runWithArguments(outermost ? UNKNOWN_LIST : argv.slice(1), () => shell.mergeFailure(shell.runNode(body)))
  shell.callStack.pop()
  for (const [name, value] of locals) shell.setVariable(name, value)
}
