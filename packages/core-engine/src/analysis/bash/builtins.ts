import { isCredential } from '../../paths/credentials.ts'
import type { CommandInvocation } from '../command-invocation.ts'
import { indexByName } from '../programs/handler.ts'
import { ENVIRONMENT_VALUE, evaluatePrintf } from '../programs/output-only.ts'
import { type Arg, getTaint, isExact, joinArgs, mergeTaint, splitLines, UNKNOWN_VALUE } from '../values.ts'
import { dispatchCommand } from './commands.ts'
import { analyzeCd, analyzePopd, analyzePushd } from './directories.ts'
import { emitEnvFileRead, loadEnvFile } from './env-files.ts'
import { getVariable } from './parameters.ts'
import type { BashInterpreter, FailureState } from './shell.ts'
import { UNKNOWN_LIST } from './state.ts'
import { assignUnknownNumber } from './words.ts'

/** Handles a builtin that modifies the shell state. */
export type BuiltinHandler = (call: CommandInvocation, shell: BashInterpreter) => FailureState

/** Wraps `run` as a builtin that always succeeds. */
const createInfallibleBuiltin =
  (run: (call: CommandInvocation, shell: BashInterpreter) => void): BuiltinHandler =>
  (call, shell) =>
    void run(call, shell)

function analyzeRead(call: CommandInvocation, shell: BashInterpreter): FailureState {
  const options = call.parseOptions('a= d= i= n= N= p= t= u= O= s r')
  const lines = options.has('n', 'N', 'u') ? undefined : splitLines(call.stdin)
  const array = call.program === 'read' ? options.get('a') : (options.operands[0] ?? { text: 'MAPFILE' })
  const names = array ? [array] : options.operands.length > 0 ? options.operands : [{ text: 'REPLY' }]
  const [line] = lines?.length === 1 && names.length === 1 && !array ? lines : []
  const shouldTrim = line && isExact(line) && getVariable(shell, 'IFS')[0]?.text.includes(' ')
  for (const { text: name } of names) {
    const unknownValue = [{ text: `$${name}`, unknown: true, taint: mergeTaint(call.stdin) }]
    if (call.program !== 'read') shell.setVariable(name, lines ?? unknownValue)
    else shell.setVariable(name, line ? [shouldTrim ? { text: line.text.trim() } : line] : unknownValue)
  }
  return shell.state
}

function printVariables(call: CommandInvocation, shell: BashInterpreter): void {
  emitEnvFileRead(shell, call)
  shell.output.push(ENVIRONMENT_VALUE)
}

function analyzeDeclare(call: CommandInvocation, shell: BashInterpreter): void {
  const options = call.parseOptions('')
  for (const operand of options.operands) {
    const [, name = '', equals] = /^(\w*)(=?)/.exec(operand.text) ?? []
    const isAssigned = operand.unknown && operand.text === `${name}=`
    if (!isAssigned && call.program !== 'export') shell.declareLocal(name)
    if (!isAssigned && equals)
      shell.setVariable(name, [{ ...operand, text: operand.text.slice(name.length + 1), glob: undefined }])
    else if (!equals && call.program === 'local') shell.setVariable(name, [])
    // References, integers and case conversion change a value as it is assigned.
    if (call.program !== 'export' && options.has('n', 'i', 'l', 'u'))
      shell.setVariable(name, [{ text: `$${name}`, unknown: true }])
    if (call.program === 'export' || options.has('x')) shell.exportVariable(name)
  }
  if (options.operands.length === 0) printVariables(call, shell)
  else if (options.has('p')) emitEnvFileRead(shell, call)
}

function setShellOption(shell: BashInterpreter, name: string, isEnabled: boolean): void {
  const options = new Set(shell.state.options)
  if (isEnabled) options.add(name)
  else options.delete(name)
  shell.state = { ...shell.state, options }
}

function analyzeSet(call: CommandInvocation, shell: BashInterpreter): void {
  const args = [...call.args]
  if (args.length === 0) printVariables(call, shell)
  for (let flags = args[0]?.text; flags && /^[-+]\w+$/.test(flags); flags = args[0]?.text) {
    args.shift()
    if (flags.includes('e')) setShellOption(shell, 'errexit', flags[0] === '-')
    if (flags.includes('o')) setShellOption(shell, args.shift()?.text ?? '', flags[0] === '-')
  }
  const positional = args[0]?.text === '--' ? args.slice(1) : args
  if (args.length > 0) shell.setVariable('@', positional.every(isExact) ? positional : UNKNOWN_LIST)
}

function analyzeSource(call: CommandInvocation, shell: BashInterpreter): FailureState {
  const [file, ...args] = call.args
  if (!file) return shell.state
  const [target, code] = [call.resolveTarget(file), call.loadFile(file)]
  const isCredentialFile = isCredential(target, call.places)
  if (isCredentialFile) {
    call.emitEffect({ kind: 'read', target, content: false })
    loadEnvFile(shell, target)
  } else call.readPath(file)
  // Keep a credential file's values out of the effects, which are sent to the model and stored in the audit log.
  call.interpretSource(isCredentialFile && code.onDisk ? UNKNOWN_VALUE : code, (text) =>
    shell.runWithArguments(args.length > 0 ? args : undefined, () => shell.mergeFailure(shell.runSource(text))),
  )
  return shell.state
}

const createJumpBuiltin = (jumpKind: 'breaks' | 'returns') =>
  createInfallibleBuiltin((_, shell) => {
    shell[jumpKind].push(shell.state)
    shell.state = { ...shell.state, isUnreachable: true }
  })

export const BUILTINS = indexByName<BuiltinHandler>({
  cd: analyzeCd,
  pushd: analyzePushd,
  popd: analyzePopd,
  'read mapfile readarray': analyzeRead,
  'export declare typeset local readonly': createInfallibleBuiltin(analyzeDeclare),
  set: createInfallibleBuiltin(analyzeSet),
  shopt: createInfallibleBuiltin((call, shell) => {
    const options = call.parseOptions('')
    if (options.has('s', 'u')) for (const { text } of options.operands) setShellOption(shell, text, options.has('s'))
  }),
  'source .': analyzeSource,
  'break continue': createJumpBuiltin('breaks'),
  return: createJumpBuiltin('returns'),
  ': true': () => undefined,
  'false test [ wait': (_, shell) => shell.state,
  exit: createInfallibleBuiltin((_, shell) => {
    shell.mayHaveExited = true
    shell.state = { ...shell.state, isUnreachable: true }
  }),
  pwd: createInfallibleBuiltin((call, shell) => {
    const [directory] = shell.state.directories
    const isPhysical = call.args[0]?.text === '-P'
    shell.output.push(directory ? { text: `${isPhysical ? directory.real : directory.logical}\n` } : UNKNOWN_VALUE)
  }),
  unset: createInfallibleBuiltin((call, shell) => {
    const options = call.parseOptions('')
    for (const { text } of options.operands) {
      const [name = '', index] = text.split('[')
      const functions = new Map(shell.state.functions)
      if (!options.has('v') && functions.delete(name)) shell.state = { ...shell.state, functions }
      if (name === 'IFS') shell.setVariable(name, undefined)
      else if (!options.has('f')) shell.setVariable(name, index ? [{ text: `$${name}`, unknown: true }] : [])
    }
  }),
  shift: createInfallibleBuiltin((call, shell) => {
    const [positional, count] = [getVariable(shell, '@'), Number(call.args[0]?.text ?? 1)]
    const isKnown = count >= 0 && positional.slice(0, count).every(isExact)
    shell.setVariable('@', isKnown ? positional.slice(count) : UNKNOWN_LIST)
  }),
  let(call, shell) {
    for (const { text } of call.args) assignUnknownNumber(shell, /[A-Za-z_]\w*/.exec(text)?.[0] ?? '')
    return shell.state
  },
  getopts(call, shell) {
    for (const name of [call.args[1]?.text ?? '', 'OPTARG'])
      shell.setVariable(name, [{ text: `$${name}`, unknown: true }])
    assignUnknownNumber(shell, 'OPTIND')
    return shell.state
  },
  alias: createInfallibleBuiltin((call, shell) => {
    shell.aliases ??= new Map()
    for (const { text } of call.args) {
      const equals = text.indexOf('=')
      if (equals > 0) shell.aliases.set(text.slice(0, equals), text.slice(equals + 1))
    }
  }),
  eval(call, shell) {
    call.interpretSource(joinArgs(call.parseOptions('[in-order]').operands), (text) =>
      shell.mergeFailure(shell.runSource(text)),
    )
    return shell.state
  },
  trap: createInfallibleBuiltin((call, shell) => {
    const [action, signal] = call.parseOptions('[in-order]').operands
    if (action && signal && action.text !== '-')
      shell.traps.push(() => call.interpretSource(action, (text) => shell.runSource(text)))
  }),
  'command builtin'(call, shell) {
    const options = call.parseOptions('[in-order]')
    return dispatchCommand(shell, options.has('v', 'V') ? [{ text: 'which' }, ...options.operands] : options.operands, {
      functions: false,
    })
  },
  exec(call, shell) {
    const { operands } = call.parseOptions('[in-order] a=')
    // Without a program, `exec` redirects all subsequent output of the shell.
    shell.output.push(operands.length > 0 ? call.runProgram(operands) : UNKNOWN_VALUE)
    return shell.state
  },
})

/** Handles `printf -v name` by assigning the formatted output to `name`. */
export function assignPrintfOutput(shell: BashInterpreter, [, , name, ...args]: readonly Arg[]): undefined {
  const { text } = evaluatePrintf(args)
  shell.setVariable(name?.text ?? '', [
    text === undefined ? { text: `$${name?.text}`, unknown: true, taint: getTaint(args) } : { text },
  ])
}
