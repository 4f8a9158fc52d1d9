import type { AndOr, Case, For, If, Pipeline, Select, While } from 'unbash'
import { type AbstractValue, type Arg, EMPTY_VALUE, isExact, mergeTaint, splitLines, UNKNOWN_VALUE } from '../values.ts'
import { getVariable } from './parameters.ts'
import type { BashInterpreter, FailureState } from './shell.ts'
import { type BashState, mergeStates } from './state.ts'
import { expandText, expandWord } from './words.ts'

/** Upper bound for reaching a fixed point. Each iteration can only make more variables unknown. */
const MAX_ITERATIONS = 6

/** Returns the state for the failure branch of a command that cannot fail. */
const markUnreachable = (state: BashState): BashState => ({ ...state, isUnreachable: true })

/** Runs `node`, which the shell may skip while it continues with the following commands. */
function runBranch(shell: BashInterpreter, node: Parameters<BashInterpreter['runNode']>[0]): FailureState {
  const { invocations } = shell.context.collector
  const startIndex = invocations.length
  const failureState = shell.runNode(node)
  for (const invocation of invocations.slice(startIndex)) invocation.branchId ??= startIndex
  return failureState
}

export function analyzeAndOr(shell: BashInterpreter, { commands, operators }: AndOr): FailureState {
  const wasStatusHidden = shell.statusHidden
  const lastOrIndex = operators.lastIndexOf('||')
  let failureState: FailureState
  for (const [index, command] of commands.entries()) {
    shell.statusHidden = wasStatusHidden || index <= lastOrIndex
    const [successState, previousFailure] = [shell.state, failureState]
    if (operators[index - 1] === '||') {
      shell.state = previousFailure ?? markUnreachable(successState)
      failureState = shell.runConditionally(() => runBranch(shell, command))
      shell.state = mergeStates(successState, shell.state)
    } else if (previousFailure)
      failureState = mergeStates(
        previousFailure,
        shell.runConditionally(() => shell.runNode(command)),
      )
    else failureState = shell.runNode(command)
  }
  shell.statusHidden = wasStatusHidden
  return failureState
}

export function analyzePipeline(shell: BashInterpreter, { commands, prefixes }: Pipeline): FailureState {
  const wasStatusHidden = shell.statusHidden
  const negated = prefixes.some((prefix) => prefix.type === 'Negation')
  const [outerStart, start] = [shell.pipelineStart, shell.context.collector.effects.length]
  let value = shell.stdin
  for (const [index, command] of commands.entries()) {
    const isLast = index === commands.length - 1
    shell.statusHidden = wasStatusHidden || negated || (!isLast && !shell.state.options.has('pipefail'))
    if (commands.length === 1) shell.mergeFailure(shell.runNode(command))
    else {
      shell.forkDepth++
      shell.pipelineStart = command.type === 'Command' ? start : undefined
      value = shell.runSubshell(() => shell.runNode(command), value, !isLast)
      shell.forkDepth--
    }
  }
  if (commands.length > 1) shell.output.push(value)
  shell.pipelineStart = outerStart
  shell.statusHidden = wasStatusHidden
  return shell.state
}

export function analyzeIf(shell: BashInterpreter, node: If): FailureState {
  let exitState: BashState | undefined
  shell.runConditionally(() => {
    for (const { clause, then } of [node, ...node.elif]) {
      const elseState = shell.runWithHiddenStatus(() => shell.runNode(clause)) ?? markUnreachable(shell.state)
      shell.mergeFailure(runBranch(shell, then))
      exitState = mergeStates(shell.state, exitState)
      shell.state = elseState
    }
    if (node.else) shell.mergeFailure(runBranch(shell, node.else))
  })
  shell.state = mergeStates(shell.state, exitState)
  return shell.state
}

export function analyzeCase(shell: BashInterpreter, { word, items }: Case): FailureState {
  expandText(shell, word)
  let entryState = shell.state
  let exitState = entryState
  for (const { pattern, body, terminator } of items) {
    shell.state = entryState
    for (const alternative of pattern) expandText(shell, alternative)
    shell.mergeFailure(shell.runConditionally(() => runBranch(shell, body)))
    if (terminator === ';&' || terminator === ';;&') entryState = mergeStates(entryState, shell.state)
    exitState = mergeStates(exitState, shell.state)
  }
  shell.state = exitState
  return exitState
}

export function analyzeFor(shell: BashInterpreter, { type, name, wordlist, body }: For | Select): FailureState {
  const items: Arg[] = wordlist ? [] : [...getVariable(shell, '@')]
  for (const word of wordlist ?? []) expandWord(shell, word, items)
  for (const item of items) {
    const runIteration = () => {
      shell.setVariable(name.value, [item])
      return shell.runNode(body)
    }
    if (isExact(item) && type === 'For') analyzeIteration(shell, runIteration)
    else iterateToFixedPoint(shell, runIteration)
  }
  return shell.state
}

/** Analyzes `… | while read line` once per input line if the lines are known. */
export function analyzeWhile(shell: BashInterpreter, { clause, body }: While): FailureState {
  const test = clause.commands[0]?.command
  const first = test?.type === 'AndOr' ? test.commands[0] : test
  const lines = first?.type === 'Command' && first.name?.text === 'read' ? splitLines(shell.stdin) : undefined
  const { stdin } = shell
  const createIteration = (input: AbstractValue) => () => {
    shell.stdin = input
    shell.mergeFailure(shell.runWithHiddenStatus(() => shell.runNode(clause)))
    shell.breaks.push(shell.state)
    shell.stdin = lines ? UNKNOWN_VALUE : input
    return shell.runNode(body)
  }
  for (const line of lines ?? []) iterateToFixedPoint(shell, createIteration({ paths: [line] }))
  if (!lines?.length) iterateToFixedPoint(shell, createIteration(lines ? EMPTY_VALUE : mergeTaint(stdin)))
  shell.stdin = stdin
  return shell.state
}

/** Analyzes one loop iteration, then merges the states saved by `break` and `continue`. */
function analyzeIteration(shell: BashInterpreter, runIteration: () => FailureState): void {
  const [outerBreaks, start] = [shell.breaks, shell.output.length]
  shell.breaks = []
  shell.mergeFailure(runIteration())
  for (const state of shell.breaks) shell.mergeFailure(state)
  if (shell.breaks.length > 0) shell.markOutputUncertain(start)
  shell.breaks = outerBreaks
}

/** Analyzes a loop with an unknown iteration count by calling `runIteration` until the state stops changing. */
export function iterateToFixedPoint(shell: BashInterpreter, runIteration: () => FailureState): void {
  const { effects, invocations } = shell.context.collector
  const seen = new Set<string>()
  const [startEffects, startOutput] = [effects.length, shell.output.length]
  for (let iteration = 1; iteration <= MAX_ITERATIONS; iteration++) {
    const [before, invocationCount] = [shell.state, invocations.length]
    analyzeIteration(shell, runIteration)
    if (iteration > 1) invocations.length = invocationCount
    shell.state = mergeStates(before, shell.state)
    if (shell.state.variables === before.variables && shell.state.directories === before.directories) break
  }
  for (const effect of effects.splice(startEffects)) {
    const key = JSON.stringify({ ...effect, by: undefined })
    if (!seen.has(key)) effects.push(effect)
    seen.add(key)
  }
  shell.markOutputUncertain(startOutput)
}
