import { CommandInvocation } from '../command-invocation.ts'
import { getParentDirectory } from '../overlay-file-system.ts'
import { indexByName } from '../programs/handler.ts'
import type { Arg } from '../values.ts'
import { resolveWindowsPath } from '../windows-paths.ts'
import { type CmdletArgument, type CmdletDefinition, CmdletInvocation, ParameterBinding } from './cmdlet.ts'
import { findCmdletByVerb } from './cmdlets/by-verb.ts'
import { FILE_CMDLETS } from './cmdlets/files.ts'
import { FLOW_CMDLETS } from './cmdlets/flow.ts'
import { SYSTEM_CMDLETS } from './cmdlets/system.ts'
import type { PowerShellInterpreter } from './shell.ts'
import type { Argument, Block, Command } from './syntax/tree.ts'
import {
  createUnknownValue,
  formatOutputPlaceholder,
  getExactText,
  joinItems,
  NULL_VALUE,
  type PowerShellObject,
  type PowerShellValue,
  toPowerShellValue,
} from './values.ts'

/** Cmdlet aliases on Windows, but native programs on other platforms. Unix-style options select the program. */
const AMBIGUOUS_ALIAS = /^(?:rm|rmdir|cp|mv|ls|cat|mkdir|curl|wget|kill|tee|sort|sc)$/
const WINDOWS_PATH = /^(?:~|\.{1,2}|[\w.-]+)\\[\w.*-]|^~(?:\/|$)/

let cmdlets: Map<string, CmdletDefinition> | undefined

/** Resolves and analyzes `command` in PowerShell's lookup order: alias, function, cmdlet, script, program. */
export function runCommand(
  shell: PowerShellInterpreter,
  command: Command,
  input: PowerShellValue | undefined,
): PowerShellValue {
  cmdlets ??= indexByName({ ...FILE_CMDLETS, ...FLOW_CMDLETS, ...SYSTEM_CMDLETS })
  const [head = { text: '' }] = shell.evaluateNode(command.name)
  const words = command.args.flatMap((argument) => evaluateArgument(shell, argument))
  const rawName = head.text.toLowerCase().replace(/^microsoft\.powershell\.\w+\\/, '')
  const name = shell.aliases.get(rawName) ?? rawName
  const block = head.block ?? shell.functions.get(name)
  if (block) return runBlock(shell, block, words, input)
  const call = new CommandInvocation(
    [name === rawName ? head : { text: name }, ...words.flatMap((word) => toNativeArgs(shell, word))],
    shell.getCurrentContext(input),
  )
  const definition = cmdlets.get(name) ?? (name.includes('.') ? undefined : findCmdletByVerb(name))
  const binding = definition && new ParameterBinding(words, definition.parameters)
  if (definition && binding && !isNativeProgram(name, binding, call))
    return runCmdlet(new CmdletInvocation(shell, call, { binding, input }), definition)
  // `pwsh -Command { … }` receives the script block as an argument.
  for (const { value = NULL_VALUE } of words) shell.invokeForEach(createUnknownValue('$_'), value)
  if (head.unknown) call.emitOpaque(head.taint)
  else if (name.endsWith('.ps1')) return runScript(shell, call, head)
  else return toPowerShellValue(call.analyzeProgram(), call.program)
  return createUnknownValue('$(…)')
}

function isNativeProgram(
  name: string,
  binding: ParameterBinding,
  { invocation: { args } }: CommandInvocation,
): boolean {
  if (name === 'sc') return /^(?:delete|stop|start|query\w*|config|create)$/i.test(args[0] ?? '')
  return (
    AMBIGUOUS_ALIAS.test(name) &&
    (binding.hasUnknownParameters || binding.rest.length > 0 || args.some((word) => word.startsWith('--')))
  )
}

function runCmdlet(cmdlet: CmdletInvocation, definition: CmdletDefinition): PowerShellValue {
  const { call } = cmdlet
  call.context.collector.invocations.push(call.invocation)
  if (getExactText(cmdlet.get('whatif')) === 'True') return NULL_VALUE
  return definition.run(cmdlet) ?? NULL_VALUE
}

function runBlock(
  shell: PowerShellInterpreter,
  block: Block,
  words: CmdletArgument[],
  input: PowerShellValue | undefined,
): PowerShellValue {
  const { named, rest } = new ParameterBinding(
    words,
    block.parameters.map(({ name, isSwitch }) => (isSwitch ? name : `${name}=`)).join(' '),
  )
  if (input) named.set('input', input).set('_', input)
  return shell.invokeBlock(block, named, rest)
}

function runScript(shell: PowerShellInterpreter, call: CommandInvocation, path: PowerShellObject): PowerShellValue {
  let output = createUnknownValue(formatOutputPlaceholder(call.program))
  call.context.collector.invocations.push(call.invocation)
  const [, file] = resolveWindowsPath(call, path)
  const target = call.resolveTarget(file)
  const scriptBindings = new Map(
    target.kind === 'path' ? [['psscriptroot', [{ text: getParentDirectory(target.path) }]]] : [],
  )
  call.interpretSource(call.loadFile(file), (source) => {
    output = shell.variables.runWithBindings(scriptBindings, () => shell.runSource(source, call.args))
  })
  return output
}

function evaluateArgument(shell: PowerShellInterpreter, argument: Argument): CmdletArgument[] {
  if (argument.type === 'parameter') {
    return [{ name: argument.name, ...(argument.value && { value: shell.evaluateNode(argument.value) }) }]
  }
  if (argument.type !== 'splat') return [{ value: shell.evaluateNode(argument) }]
  return shell
    .getVariable(argument.name)
    .flatMap((item): CmdletArgument[] =>
      item.table ? [...item.table].map(([name, value]) => ({ name, value })) : [{ value: [item] }],
    )
}

/** Converts a cmdlet argument to the arguments that a native program receives. */
function toNativeArgs(shell: PowerShellInterpreter, { name, value }: CmdletArgument): readonly Arg[] {
  if (name !== undefined)
    return [value ? joinItems([{ text: `-${name}:` }, joinItems(value, ',')]) : { text: `-${name}` }]
  return (value ?? NULL_VALUE).map((item) =>
    item.listed || WINDOWS_PATH.test(item.text) || /^[^\s'"]*\*[^\s'"]*$/.test(item.text)
      ? resolveWindowsPath(shell.createShellInvocation(), item)[1]
      : item,
  )
}
