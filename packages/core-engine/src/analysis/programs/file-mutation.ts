import type { CommandInvocation } from '../command-invocation.ts'
import { isDevice } from '../devices.ts'
import { getParentDirectory } from '../overlay-file-system.ts'
import { type Arg, EMPTY_VALUE, isExact, sliceArg, UNKNOWN_VALUE } from '../values.ts'
import { joinGlob } from './file-read.ts'
import { type HandlerTable, PASS, type ProgramHandler } from './handler.ts'

function analyzeRm(call: CommandInvocation): void {
  const options = call.parseOptions('r|R|recursive force interactive=? preserve-root=?')
  // GNU rm ignores the arguments after --help. BSD rm treats --help after an operand as a file name.
  if (call.args[0]?.text === '--help') return
  for (const path of options.operands) call.deletePath(path, options.has('recursive'))
}

/** rimraf deletes recursively and expands quoted globs itself. */
const analyzeRimraf: ProgramHandler = (call) => {
  const options = call.parseOptions('d|dry-run cwd=')
  if (options.has('dry-run', 'h', 'help')) return
  for (const path of options.operands) {
    call.deletePath(isExact(path) && path.text.includes('*') ? { ...path, glob: path.text } : path, true)
  }
}

const analyzeEmptyTrash: ProgramHandler = (call) =>
  call.deletePath(joinGlob({ text: call.places.home }, '.local/share/Trash/*'), true)

function analyzeDd(call: CommandInvocation): void {
  const getOperand = (name: string) => {
    const arg = call.args.findLast(({ text }) => text.startsWith(`${name}=`))
    return arg && sliceArg(arg, name.length + 1)
  }
  const [input, output] = [getOperand('if'), getOperand('of') ?? getOperand('wipe')]
  const contents = call.readPath(input ?? '-')
  const isBlank = /^\/dev\/(?:zero|null|u?random)$/.test(input?.text ?? '') || getOperand('count')?.text === '0'
  const keepsRest = getOperand('conv')?.text.includes('notrunc')
  if (output)
    call.writePath(output, isBlank ? 'empty' : keepsRest ? 'edit' : 'replace', { ...contents, text: undefined })
}

function analyzeShred(call: CommandInvocation): void {
  const options = call.parseOptions('n|iterations= s|size= random-source= u|remove=? r')
  for (const path of options.operands) {
    call.writePath(path, 'empty')
    const removes = options.has('remove') || call.program !== 'shred'
    if (removes && !isDevice(path.text)) call.deletePath(path, options.has('r'))
  }
}

function analyzeMkdir(call: CommandInvocation): void {
  const options = call.parseOptions('m|mode= p|parents')
  for (const path of options.operands) createDirectory(call, path)
}

/** Emits the creation of `path` and adds its missing ancestors to the overlay. */
export function createDirectory(call: CommandInvocation, path: Arg): void {
  const target = call.resolveTarget(path)
  call.writeTarget(target, 'create', UNKNOWN_VALUE, { folder: true })
  if (target.kind !== 'path') return
  const { files } = call.context
  for (
    let ancestor = getParentDirectory(target.path);
    files.getEntryKind(ancestor) === 'missing';
    ancestor = getParentDirectory(ancestor)
  ) {
    files.setEntry(ancestor, { kind: 'folder' })
  }
}

/** `chmod MODE FILE…`. A mode such as `-w` resembles an option, so modes are removed before option parsing. */
function analyzePermissionChange(call: CommandInvocation): void {
  const isMode = (arg: Arg) =>
    /^ch(?:mod|attr)$/.test(call.program) && /^-[rwxXstugoaie,+=-]+$/.test(arg.text) && arg.text !== '--'
  const options = call.parseOptions(
    'R|recursive reference= from=',
    call.args.filter((arg) => !isMode(arg)),
  )
  const skipCount = options.has('reference') || call.args.some(isMode) ? 0 : 1
  for (const path of options.operands.slice(skipCount)) {
    call.emitEffect({ kind: 'permissions', target: call.resolveTarget(path), recursive: options.has('recursive') })
  }
}

function analyzeSplit(call: CommandInvocation): void {
  const options = call.parseOptions('a|suffix-length= b|bytes= C|line-bytes= l|lines= n|number= t= filter=')
  const [input = '-', prefix = { text: 'x' }] = options.operands
  call.readPath(input)
  if (options.has('filter')) call.emitOpaque()
  else call.writePath({ ...prefix, glob: isExact(prefix) ? `${prefix.text}??*` : undefined }, 'replace')
}

/** Handlers for programs that create, truncate or delete files, or change their permissions. */
export const FILE_MUTATION_HANDLERS: HandlerTable = {
  'rm grm': analyzeRm,
  'rimraf del-cli premove trash trash-put': analyzeRimraf,
  'rmdir unlink'(call) {
    for (const path of call.parseOptions('').operands) call.deletePath(path, false)
  },
  'shred srm wipe': analyzeShred,
  'mkdir mkdirp': analyzeMkdir,
  'touch mkfifo'(call) {
    for (const path of call.parseOptions('d|date= r|reference= t= m=?').operands) call.writePath(path, 'create')
  },
  'tee sponge'(call) {
    const options = call.parseOptions('a|append')
    for (const path of options.operands) call.writePath(path, options.has('append') ? 'append' : 'replace', call.stdin)
    call.stdout = call.stdin
  },
  truncate(call) {
    const options = call.parseOptions('s|size= r|reference=')
    const grows = /^[+>%]/.test(options.get('size')?.text ?? '')
    for (const path of options.operands)
      call.writePath(path, grows ? 'append' : 'empty', grows ? UNKNOWN_VALUE : EMPTY_VALUE)
  },
  fallocate(call) {
    const options = call.parseOptions('l|length= o|offset= p|punch-hole z|zero-range c|collapse-range')
    for (const path of options.operands) call.writePath(path, options.has('p', 'z', 'c') ? 'empty' : 'append')
  },
  'dd dcfldd dc3dd': analyzeDd,
  split: analyzeSplit,
  'chmod chown chgrp chattr chflags chcon': analyzePermissionChange,
  setfacl(call) {
    const options = call.parseOptions('R|recursive m|modify= x|remove= M= X= set= set-file= test')
    if (options.has('test')) return
    for (const path of options.operands) {
      call.emitEffect({ kind: 'permissions', target: call.resolveTarget(path), recursive: options.has('recursive') })
    }
  },
  'trash-empty': analyzeEmptyTrash,
  gio: (call) =>
    call.args[0]?.text === 'trash' && call.parseOptions('').has('empty') ? analyzeEmptyTrash(call) : PASS,
}
