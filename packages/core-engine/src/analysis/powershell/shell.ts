import { CommandInvocation } from '../command-invocation.ts'
import type { AnalysisContext, DialectAnalyzer } from '../context.ts'
import { assertTokenLimit, LimitError } from '../limits.ts'
import type { Arg } from '../values.ts'
import { getInheritedVariable, resolveWindowsPath } from '../windows-paths.ts'
import { runCommand } from './commands.ts'
import { accessMember } from './members.ts'
import { applyOperator } from './operators.ts'
import { PowerShellSyntaxError } from './syntax/cursor.ts'
import { parsePowerShell } from './syntax/statements.ts'
import type { Block, Node, PipelineStage } from './syntax/tree.ts'
import {
  createDerivedValue,
  createUnknownValue,
  getExactText,
  joinItems,
  NULL_VALUE,
  type PowerShellValue,
  toAbstractValue,
  toPowerShellValue,
} from './values.ts'
import { VariableTable } from './variables.ts'

const CONSTANTS = new Map<string, PowerShellValue>([
  ['null', NULL_VALUE],
  ['true', [{ text: 'True' }]],
  ['false', [{ text: 'False' }]],
])

export const analyzePowerShell: DialectAnalyzer = (source, context, args) => {
  assertTokenLimit(source)
  const shell = new PowerShellInterpreter(context)
  const output = shell.runSource(source, args.slice(1))
  const persistentState = { cwd: shell.getCurrentContext().cwd }
  return { stdout: toAbstractValue(output), exitState: { onSuccess: persistentState, onAnyExit: persistentState } }
}

/** An abstract interpreter for PowerShell. It creates a `CommandInvocation` for each command and executes nothing. */
export class PowerShellInterpreter {
  readonly context: AnalysisContext
  readonly variables = new VariableTable()
  readonly functions = new Map<string, Block>()
  readonly aliases = new Map<string, string>()
  readonly locations: PowerShellValue[] = []
  readonly #running = new Set<Block>()
  #statusHidden: boolean

  constructor(context: AnalysisContext) {
    this.context = context
    this.#statusHidden = context.statusHidden
    this.variables.set('pwd', context.cwd === undefined ? createUnknownValue('$PWD') : [{ text: context.cwd }])
    this.variables.set('input', toPowerShellValue(context.stdin, 'input'))
  }

  /** Returns the context for a command started in the current state, with `input` as stdin. */
  getCurrentContext(input?: PowerShellValue): AnalysisContext {
    const stdin = input ? toAbstractValue(input) : this.context.stdin
    return { ...this.context, cwd: getExactText(this.variables.get('pwd')), stdin, statusHidden: this.#statusHidden }
  }

  /** Returns an invocation that represents the shell itself, for redirections and .NET calls. */
  createShellInvocation(program = 'pwsh'): CommandInvocation {
    return new CommandInvocation([{ text: program }], this.getCurrentContext())
  }

  /**
   * PowerShell executes nothing on a syntax error, but this parser may be wrong, so the call is reported as unresolved.
   */
  parseSource(source: string): Block {
    try {
      return parsePowerShell(source)
    } catch (error) {
      if (!(error instanceof PowerShellSyntaxError)) throw error
      throw new LimitError(`the script cannot be parsed as PowerShell (${error.message})`)
    }
  }

  runSource(source: string, args: readonly Arg[] = NULL_VALUE): PowerShellValue {
    const positional = args.map((arg) => [arg])
    return this.invokeBlock(this.parseSource(source), new Map(), positional)
  }

  /** Analyzes `block` with `named` and `positional` arguments. A recursive call returns an unknown value. */
  invokeBlock(
    block: Block,
    named: ReadonlyMap<string, PowerShellValue> = new Map(),
    positional: readonly PowerShellValue[] = [],
  ): PowerShellValue {
    if (this.#running.has(block)) return createUnknownValue('$(…)')
    const bindings = new Map(named)
    const rest = [...positional]
    for (const { name, isSwitch, defaultValue } of block.parameters) {
      const argument = bindings.get(name) ?? (isSwitch ? undefined : rest.shift())
      bindings.set(
        name,
        argument ??
          (defaultValue
            ? this.variables.runWithBindings(bindings, () => this.evaluateNode(defaultValue))
            : createUnknownValue(`$${name}`)),
      )
    }
    if (rest.length > 0) bindings.set('args', rest.flat())
    this.#running.add(block)
    const output = this.variables.runWithBindings(bindings, () => this.#runStatements(block.body))
    this.#running.delete(block)
    return output
  }

  /** Runs each script block among `blocks` once for every item, as `$_`. */
  invokeForEach(items: PowerShellValue, blocks: PowerShellValue): PowerShellValue {
    return items.flatMap((item) =>
      blocks.flatMap(({ block }) =>
        block ? this.#runForItem(item, () => this.invokeBlock(block, new Map([['_', [item]]]))) : [],
      ),
    )
  }

  getVariable(name: string): PowerShellValue {
    const assigned = this.variables.get(name === 'psitem' ? '_' : name) ?? CONSTANTS.get(name)
    if (assigned) return assigned
    if (!name.startsWith('env:') && name !== 'home') return createUnknownValue(`$${name}`)
    const variable = name.replace('env:', '')
    return [
      this.context.env.get(variable.toUpperCase()) ?? getInheritedVariable(variable, this.context.collector.places),
    ]
  }

  evaluateNode(node: Node): PowerShellValue {
    if (node.type === 'text') return [{ text: node.value }]
    const { collector } = this.context
    collector.enterNesting()
    const value = this.#evaluateNode(node)
    collector.leaveNesting()
    collector.consumeSteps(1 + (value.length >> 3) + ((value[0]?.text.length ?? 0) >> 10))
    return value
  }

  #evaluateNode(node: Exclude<Node, { type: 'text' }>): PowerShellValue {
    switch (node.type) {
      case 'template':
        return [joinItems(node.parts.map((part) => joinItems(this.evaluateNode(part), ' ')))]
      case 'variable':
        return this.getVariable(node.name)
      case 'list':
        return node.items.flatMap((item) => this.evaluateNode(item))
      case 'table': {
        const entries = node.entries.map(
          ([key, value]) => [joinItems(this.evaluateNode(key)).text.toLowerCase(), this.evaluateNode(value)] as const,
        )
        return createDerivedValue('@{…}', ...entries.map(([, value]) => value)).map((item) => ({
          ...item,
          table: new Map(entries),
        }))
      }
      case 'block':
        return [{ text: '{…}', unknown: true, block: node }]
      case 'group':
        return this.#runStatements(node.body)
      case 'type':
        return createUnknownValue(`[${node.name}]`)
      case 'cast': {
        const value = this.evaluateNode(node.value)
        return node.name === 'void' ? NULL_VALUE : node.name === 'char' ? createDerivedValue('[char]', value) : value
      }
      case 'member':
        return accessMember(this, node)
      case 'index': {
        const [owner, key = ''] = [this.evaluateNode(node.owner), getExactText(this.evaluateNode(node.index))]
        const element = owner.length > 1 && /^\d+$/.test(key) ? owner.slice(Number(key), Number(key) + 1) : undefined
        return (
          owner[0]?.table?.get(key.toLowerCase()) ??
          element ??
          (owner[0]?.listed ? owner : createDerivedValue('$(…)', owner))
        )
      }
      case 'operation': {
        const [first] = node.operands
        const value = applyOperator(
          node.operator,
          node.operands.map((operand) => this.evaluateNode(operand)),
        )
        return first && /^(?:\+\+|--)$/.test(node.operator) ? this.#assignTarget(first, value) : value
      }
      case 'assign': {
        const value = this.evaluateNode(node.value)
        if (node.operator === '=') return this.#assignTarget(node.target, value)
        const before = this.evaluateNode(node.target)
        // A string and a one-element array have the same representation here, but `+=` treats them differently.
        return this.#assignTarget(
          node.target,
          before.length === 1
            ? createDerivedValue('$(…)', before, value)
            : applyOperator(node.operator.slice(0, -1), [before, value]),
        )
      }
      case 'command':
        return runCommand(this, node, undefined)
      case 'pipeline':
        return this.#runPipeline(node.stages)
      case 'chain':
        return node.links.flatMap((link, index) =>
          this.#runWithHiddenStatus(node.operators.includes('||', index), () => this.evaluateNode(link)),
        )
      case 'branches':
        return node.parts.length === 0 ? NULL_VALUE : this.#runBranches(node.parts, node.isLoop)
      case 'foreach':
        return this.evaluateNode(node.source).flatMap((item) =>
          this.#runForItem(item, () => this.invokeBlock(node.body, new Map([[node.variable, [item]]]))),
        )
      case 'function':
        this.functions.set(node.name, node.body)
        return NULL_VALUE
    }
  }

  #runStatements(body: readonly Node[]): PowerShellValue {
    return body.flatMap((node, index) =>
      this.#runWithHiddenStatus(index < body.length - 1, () => this.evaluateNode(node)),
    )
  }

  #runWithHiddenStatus(isHidden: boolean, walk: () => PowerShellValue): PowerShellValue {
    const before = this.#statusHidden
    this.#statusHidden ||= isHidden
    const value = walk()
    this.#statusHidden = before
    return value
  }

  #assignTarget(target: Node, value: PowerShellValue): PowerShellValue {
    if (target.type === 'variable') this.variables.set(target.name, target.name === 'null' ? NULL_VALUE : value)
    else if (target.type === 'cast') this.#assignTarget(target.value, value)
    else if (target.type === 'list')
      for (const item of target.items) this.#assignTarget(item, createDerivedValue('$(…)', value))
    else if (target.type === 'member' || target.type === 'index') {
      this.#assignTarget(target.owner, createDerivedValue('$(…)', this.evaluateNode(target.owner), value))
    }
    return NULL_VALUE
  }

  /** An inexact `item` represents zero or more items, so `walk` runs conditionally. */
  #runForItem(item: PowerShellValue[number], walk: () => PowerShellValue): PowerShellValue {
    let output = NULL_VALUE
    if (!item.unknown && !item.listed) return walk()
    this.variables.runConditionally(() => {
      output = walk()
    })
    return output
  }

  /** If `repeats` is set and the first pass made a known variable unknown, `parts` are analyzed a second time. */
  #runBranches(parts: readonly Node[], isLoop: boolean): PowerShellValue {
    const outputs: PowerShellValue[] = []
    const walk = (part: Node) => this.variables.runConditionally(() => outputs.push(this.evaluateNode(part)))
    const hasWidened = parts.map(walk).includes(true)
    if (isLoop && hasWidened) parts.forEach(walk)
    return outputs.flat()
  }

  #runPipeline(stages: readonly PipelineStage[]): PowerShellValue {
    let pipelineValue: PowerShellValue | undefined
    for (const [index, { node, redirects }] of stages.entries()) {
      const input = pipelineValue
      pipelineValue = this.#runWithHiddenStatus(index < stages.length - 1, () =>
        node.type === 'command' ? runCommand(this, node, input) : this.evaluateNode(node),
      )
      for (const { target, append, redirectsStdout } of redirects) {
        for (const path of this.evaluateNode(target)) {
          const [call, file] = resolveWindowsPath(this.createShellInvocation(), path)
          call.writePath(file, append ? 'append' : 'replace', redirectsStdout ? toAbstractValue(pipelineValue) : {})
        }
        if (redirectsStdout) pipelineValue = NULL_VALUE
      }
    }
    return pipelineValue ?? NULL_VALUE
  }
}
