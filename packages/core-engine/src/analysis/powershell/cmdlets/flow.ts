import { resolveWindowsPath } from '../../windows-paths.ts'
import type { CmdletInvocation, CmdletTable } from '../cmdlet.ts'
import { accessMember } from '../members.ts'
import { PowerShellInterpreter } from '../shell.ts'
import type { Block, Node } from '../syntax/tree.ts'
import {
  createDerivedValue,
  createUnknownValue,
  formatOutputPlaceholder,
  getExactText,
  joinItems,
  NULL_VALUE,
  type PowerShellValue,
  toPowerShellValue,
} from '../values.ts'

const UNKNOWN_ITEM: PowerShellValue = createUnknownValue('$_')

/** The property, comparison and text of a filter such as `{ $_.Name -like '*.log' }`, or of its first `-and` part. */
function extractComparison({ body: [node, ...otherStatements] }: Block): string[] {
  const test = node?.type === 'operation' && node.operator === '-and' ? node.operands[0] : node
  if (otherStatements.length > 0 || test?.type !== 'operation') return []
  const [left, right] = test.operands
  const isOnItem = left?.type === 'member' && left.owner.type === 'variable' && left.owner.name === '_'
  return isOnItem && left.name.type === 'text' && right?.type === 'text'
    ? [left.name.value, test.operator, right.value]
    : []
}

/** A filter on names narrows a directory listing. Any other filter is assumed to pass every item. */
function analyzeWhereObject(cmdlet: CmdletInvocation): PowerShellValue {
  const { shell, input = NULL_VALUE, values, call } = cmdlet
  shell.invokeForEach(input, values)
  const block = values.find((item) => item.block)?.block
  const [property = '', operator = '', text = ''] = block ? extractComparison(block) : call.invocation.args
  if (!/^(?:name|extension) -(?:eq|like)$/i.test(`${property} ${operator}`) || text.includes('$')) return input
  const pattern = /^name$/i.test(property) ? text : `*${text}`
  return input.map((item) => (item.listed ? { ...item, text: item.text.replace(/(?<=\/)\*$/, () => pattern) } : item))
}

function accessInputMember(cmdlet: CmdletInvocation, name: string, isMethod: boolean): PowerShellValue {
  const node: Node = { type: 'member', owner: { type: 'variable', name: '_' }, name: { type: 'text', value: name } }
  const { shell, input = NULL_VALUE } = cmdlet
  return shell.variables.runWithBindings(new Map([['_', input]]), () =>
    accessMember(shell, isMethod ? { ...node, args: [] } : node),
  )
}

function analyzeInvokeCommand(cmdlet: CmdletInvocation): PowerShellValue {
  const host = cmdlet.get('computername')
  const shell = host
    ? new PowerShellInterpreter(cmdlet.call.createChildContext({ remoteHost: joinItems(host, ',').text }))
    : cmdlet.shell
  const args = (cmdlet.get('argumentlist') ?? NULL_VALUE).map((item) => [item])
  if (cmdlet.has('filepath')) cmdlet.call.emitOpaque()
  return (cmdlet.get('scriptblock') ?? cmdlet.values).flatMap((item) =>
    item.block ? shell.invokeBlock(item.block, new Map(), args) : evaluateText(cmdlet, [item]),
  )
}

function evaluateText({ shell, call }: CmdletInvocation, code: PowerShellValue): PowerShellValue {
  let output = createDerivedValue('$(…)', code)
  call.interpretSource(joinItems(code, '\n'), (source) => {
    output = shell.runSource(source)
  })
  return output
}

/** Cmdlets that execute code or forward pipeline objects. */
export const FLOW_CMDLETS: CmdletTable = {
  'foreach-object foreach %': {
    parameters: 'process|parallel|membername@ begin= end= throttlelimit=',
    run(cmdlet) {
      const name = getExactText(cmdlet.get('process'))
      return name
        ? accessInputMember(cmdlet, name, /^delete$/i.test(name))
        : cmdlet.shell.invokeForEach(cmdlet.input ?? UNKNOWN_ITEM, cmdlet.values)
    },
  },
  'where-object where ?': { parameters: '', run: analyzeWhereObject },
  'sort-object sort get-unique gu': { parameters: 'descending unique', run: ({ input }) => input },
  'select-object select': {
    parameters: 'expandproperty= first= last= skip=',
    run(cmdlet) {
      const name = getExactText(cmdlet.get('expandproperty'))
      return name
        ? accessInputMember(cmdlet, name, false)
        : cmdlet.input?.flatMap((item) => (item.listed ? item : createDerivedValue('$(…)', [item])))
    },
  },
  'write-output write echo': {
    parameters: 'inputobject@',
    run: (cmdlet) => [...cmdlet.values, ...(cmdlet.input ?? NULL_VALUE)],
  },
  'get-command gcm': { parameters: 'name@', run: (cmdlet) => cmdlet.get('name') },
  'out-string': { parameters: '', run: ({ input }) => input && [joinItems(input, '\n')] },
  'write-host out-null out-host oh clear-host cls clear start-sleep sleep set-strictmode set-psdebug chcp': {
    parameters: '',
    run: () => NULL_VALUE,
  },
  'invoke-expression iex': {
    parameters: 'command@',
    run: (cmdlet) => evaluateText(cmdlet, cmdlet.get('command') ?? cmdlet.input ?? NULL_VALUE),
  },
  'invoke-command icm start-job sajb start-threadjob measure-command': {
    parameters:
      'scriptblock|command|expression= computername|cn|session|hostname|vmname= argumentlist|args= filepath= name=',
    run: analyzeInvokeCommand,
  },
  'start-process saps start': {
    parameters:
      'filepath|path@ argumentlist|args@ workingdirectory= verb= windowstyle= redirectstandardoutput|rso= redirectstandarderror|rse=',
    run(cmdlet) {
      const { call } = cmdlet
      const [directory] = cmdlet.get('workingdirectory') ?? NULL_VALUE
      const program = joinItems(cmdlet.get('filepath') ?? NULL_VALUE)
      const args = joinItems(cmdlet.get('argumentlist') ?? NULL_VALUE, ' ')
      for (const [, file] of cmdlet.resolveFilePaths(cmdlet.get('redirectstandardoutput') ?? NULL_VALUE))
        call.writePath(file, 'replace')
      // The arguments become one Windows command line, which the program splits again.
      const words =
        args.text.match(/(?:"[^"]*"|[^\s"])+/g)?.map((word) => ({ ...args, text: word.replaceAll('"', '') })) ?? []
      return toPowerShellValue(
        call.runProgram([program, ...words], { cwd: directory && resolveWindowsPath(call, directory)[1] }),
        'process',
      )
    },
  },
  'set-variable set sv new-variable nv': {
    parameters: 'name@ value@ scope= option=',
    run: (cmdlet) =>
      void cmdlet.shell.variables.set(
        joinItems(cmdlet.get('name') ?? NULL_VALUE).text.toLowerCase(),
        cmdlet.get('value') ?? cmdlet.input,
      ),
  },
  'set-alias sal new-alias nal': {
    parameters: 'name@ value@ scope= option=',
    run(cmdlet): undefined {
      const [name, value] = [getExactText(cmdlet.get('name')), getExactText(cmdlet.get('value'))]
      if (name && value) cmdlet.shell.aliases.set(name.toLowerCase(), value.toLowerCase())
    },
  },
  'new-object': {
    parameters: 'typename|comobject@ argumentlist|args@',
    run: (cmdlet) =>
      /\.(?:File|Directory)Info$/i.test(getExactText(cmdlet.get('typename')) ?? '')
        ? cmdlet.get('argumentlist')
        : createUnknownValue(formatOutputPlaceholder('new-object')),
  },
}
