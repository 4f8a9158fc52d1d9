import type { WriteMode } from '../../model/effect.ts'
import type { CommandInvocation } from '../command-invocation.ts'
import { getBaseName } from '../overlay-file-system.ts'
import { indexByName } from '../programs/handler.ts'
import { type Arg, getTaint } from '../values.ts'
import { getInheritedVariable, resolveWindowsPath } from '../windows-paths.ts'
import type { PowerShellInterpreter } from './shell.ts'
import type { Node } from './syntax/tree.ts'
import {
  createDerivedValue,
  createUnknownValue,
  getExactText,
  joinItems,
  NULL_VALUE,
  type PowerShellObject,
  type PowerShellValue,
  toAbstractValue,
  toPowerShellValue,
} from './values.ts'

/**
 * Handles a property or .NET method. A static member's key is `type::name`; an instance member's is `.name`, with the
 * object in `args[0]`.
 */
type MemberHandler = (
  call: CommandInvocation,
  args: PowerShellValue[],
  shell: PowerShellInterpreter,
) => PowerShellValue | undefined

/** Returns a handler that calls `handlePath` for each path in the first argument. .NET does not expand wildcards. */
function createPathHandler(
  handlePath: (call: CommandInvocation, path: Arg, otherArgs: PowerShellValue[]) => unknown,
): MemberHandler {
  return (call, [paths = NULL_VALUE, ...otherArgs]) => {
    for (const item of paths) handlePath(...resolveWindowsPath(call, item, !item.listed), otherArgs)
    return NULL_VALUE
  }
}

const createWriteHandler = (mode: WriteMode) =>
  createPathHandler((call, path, [contents]) => call.writePath(path, mode, contents ? toAbstractValue(contents) : {}))
const createProgramHandler = (program: string) =>
  createPathHandler((call, path, [to = NULL_VALUE]) =>
    call.runProgram([program, '--', path, resolveWindowsPath(call, joinItems(to), true)[1]]),
  )
const SPECIAL_DIRECTORIES = new Map([
  ['userprofile', 'userprofile'],
  ['applicationdata', 'appdata'],
  ['localapplicationdata', 'localappdata'],
  ['windows', 'windir'],
])

export function createTempFileValue(call: CommandInvocation): PowerShellValue {
  return [{ text: `${call.places.temps[0]}/tmp*.tmp`, listed: true }]
}

function emitDownload(call: CommandInvocation, url: PowerShellValue = NULL_VALUE) {
  call.emitEffect({ kind: 'fetch', url: joinItems(url).text })
  return { downloaded: true }
}

const METHODS = indexByName<MemberHandler>({
  'io.file::delete microsoft.visualbasic.fileio.filesystem::deletefile': createPathHandler((call, path) =>
    call.deletePath(path, false),
  ),
  'io.directory::delete .delete': createPathHandler((call, path, [recursive]) =>
    call.deletePath(path, recursive !== undefined && getExactText(recursive) !== 'False'),
  ),
  'microsoft.visualbasic.fileio.filesystem::deletedirectory': createPathHandler((call, path) =>
    call.deletePath(path, true),
  ),
  '.deletefolder .deletefile': (call, [, ...args], shell) =>
    createPathHandler((pathCall, path) => pathCall.deletePath(path, true))(call, args, shell),
  'io.file::writealltext io.file::writealllines io.file::writeallbytes io.file::openwrite io.streamwriter::new':
    createWriteHandler('replace'),
  'io.file::appendalltext io.file::appendalllines io.file::appendtext': createWriteHandler('append'),
  'io.file::create io.file::createtext': createWriteHandler('empty'),
  'io.file::move io.directory::move .moveto': createProgramHandler('mv'),
  'io.file::copy': createProgramHandler('cp'),
  'io.directory::createdirectory': createPathHandler((call, path) => call.runProgram(['mkdir', '-p', '--', path])),
  'io.file::readalltext io.file::readalllines io.file::readallbytes io.file::readlines io.file::openread io.file::opentext io.streamreader::new':
    (call, [paths = NULL_VALUE]) =>
      paths.flatMap((item) => toPowerShellValue(call.readPath(resolveWindowsPath(call, item, true)[1]), 'read')),
  'io.fileinfo::new io.directoryinfo::new io.path::getfullpath .tostring .trim .trimend .fullname .path .pspath .providerpath':
    (_, [value]) => value,
  '.name': (_, [items = NULL_VALUE]) =>
    items.map((item) => ({ ...item, text: getBaseName(item.text.replaceAll('\\', '/')) })),
  'scriptblock::create': (call, [code = NULL_VALUE], shell) => {
    const blocks: PowerShellObject[] = []
    call.interpretSource(joinItems(code, '\n'), (source) =>
      blocks.push({ text: '{…}', unknown: true, block: shell.parseSource(source) }),
    )
    return blocks
  },
  'io.path::combine io.path::join': (_, parts) => [joinItems(parts.flat(), '/')],
  'io.path::gettemppath': (call) => [{ text: `${call.places.temps[0]}/` }],
  'io.path::gettempfilename': (call) => createTempFileValue(call),
  'environment::getenvironmentvariable': (_, [name], shell) =>
    shell.getVariable(`env:${getExactText(name)?.toLowerCase()}`),
  'environment::getfolderpath': (call, [name]) => {
    const variable = SPECIAL_DIRECTORIES.get(getExactText(name)?.toLowerCase() ?? '')
    return variable === undefined ? undefined : [getInheritedVariable(variable, call.places)]
  },
  'diagnostics.process::start': (call, [program = NULL_VALUE, args = NULL_VALUE]) =>
    toPowerShellValue(
      call.runScript('cmd', joinItems([{ text: '"' }, ...program, { text: '" ' }, joinItems(args, ' ')])),
      'process',
    ),
  '.downloadstring .downloaddata .getstringasync': (call, [, url]) =>
    toPowerShellValue(emitDownload(call, url), 'download'),
  '.downloadfile': (call, [, url, file = NULL_VALUE]) =>
    void call.writePath(resolveWindowsPath(call, joinItems(file))[1], 'replace', emitDownload(call, url)),
  '.uploadfile': (call, [, url = NULL_VALUE, ...rest]) =>
    void call.emitSend(
      'upload',
      joinItems(url).text,
      call.readPath(resolveWindowsPath(call, joinItems(rest.at(-1) ?? NULL_VALUE))[1]),
    ),
  '.uploadstring .uploaddata': (call, [, url = NULL_VALUE, ...rest]) =>
    void call.emitSend('request', joinItems(url).text, getTaint(rest.flat())),
  '.invoke .invokereturnasis': (_, [blocks = NULL_VALUE, ...args], shell) =>
    blocks.flatMap(({ block }) => (block ? shell.invokeBlock(block, new Map(), args) : createUnknownValue('$(…)'))),
  '.foreach': (_, [items = NULL_VALUE, blocks = NULL_VALUE], shell) => shell.invokeForEach(items, blocks),
  '.where': (_, [items = NULL_VALUE, blocks = NULL_VALUE], shell) => shell.invokeForEach(items, blocks) && items,
})

/** Methods without side effects. Any other .NET or COM method is opaque. */
const PURE_METHOD =
  /^(?:math|string|char|int\d*|double|datetime|timespan|guid|regex|convert|bitconverter|console|text\.\w+|io\.path)::|(?:\.|::)(?:to|get|is|has|read|parse|tryparse|exists|contains|starts|ends|split|replace|substring|index|lastindex|trim|pad|add|equals|compare|match|format)/

export function accessMember(shell: PowerShellInterpreter, node: Extract<Node, { type: 'member' }>): PowerShellValue {
  const { owner, args } = node
  const name = getExactText(shell.evaluateNode(node.name))?.toLowerCase() ?? '?'
  const object = owner.type === 'type' ? undefined : shell.evaluateNode(owner)
  const entry = object?.[0]?.table?.get(name)
  if (entry && !args) return entry
  const key =
    owner.type === 'type' ? `${owner.name.replace(/^(?=(?:file|directory|path)$)/, 'io.')}::${name}` : `.${name}`
  const values = [...(object ? [object] : []), ...(args ?? []).map((arg) => shell.evaluateNode(arg))]
  const isProperty = /^\.(?:fullname|name|path|pspath|providerpath)$/.test(key)
  const method = Boolean(args) === isProperty ? undefined : METHODS.get(key)
  const result = method?.(shell.createShellInvocation(key), values, shell)
  if (args && !method) {
    const blocks: PowerShellObject[] = values.slice(object ? 1 : 0).flat()
    shell.invokeForEach(createUnknownValue('$_'), blocks)
    if (!PURE_METHOD.test(key)) shell.createShellInvocation(key).emitOpaque()
  }
  return result ?? createDerivedValue(`$(…)${key}`, ...values)
}
