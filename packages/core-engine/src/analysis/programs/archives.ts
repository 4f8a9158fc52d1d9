import type { CommandInvocation } from '../command-invocation.ts'
import { type Arg, isExact, mergeAllTaint, UNKNOWN_VALUE } from '../values.ts'
import { movePath } from './file-copy.ts'
import { CURRENT_DIRECTORY_ARGS, defaultToStdin } from './file-read.ts'
import type { HandlerTable, ProgramHandler } from './handler.ts'

/** The archive's members are unknown, so this emits a write to `directory` and an opaque effect. */
function emitExtraction(call: CommandInvocation, directory: Arg | undefined): void {
  if (directory) call.writeTarget(call.resolveTarget(directory), 'edit', UNKNOWN_VALUE, { folder: true })
  call.emitOpaque()
}

const TAR_OPTIONS = `f|file= C|directory= T|files-from= X|exclude-from= exclude= I|use-compress-program= b= g= H|format= owner= group=
  strip-components= transform= mode= mtime= c|create x|extract|get t|list r|u|append|update|delete O|to-stdout remove-files
  to-command= checkpoint-action= recursive-unlink`

/** tar treats `link/` as the symlink itself. */
const stripTrailingSlash = (path: Arg) => (isExact(path) ? { text: path.text.replace(/(?<=[^/])\/$/, '') } : path)

function analyzeTar(call: CommandInvocation): void {
  // In `tar czf out.tgz`, the letters come without a dash and their values follow in order.
  const [first, ...rest] = call.args
  const letters = first && first.text[0] !== '-' ? [...first.text] : undefined
  const expandedOptions = letters?.flatMap((letter) => [
    { text: `-${letter}` },
    ...rest.splice(0, 'fCTXbg'.includes(letter) ? 1 : 0),
  ])
  const options = call.parseOptions(TAR_OPTIONS, expandedOptions ? [...expandedOptions, ...rest] : call.args)
  const archive = options.get('file') ?? { text: '-' }
  const directory = options.get('directory')
  for (const command of options.getAll('to-command', 'use-compress-program')) call.runScript('bash', command)
  for (const { text } of options.getAll('checkpoint-action'))
    if (text.startsWith('exec=')) call.runScript('bash', text.slice(5))
  if (options.has('create', 'append')) {
    const directoryCall = call.withSubprocessOptions({ cwd: directory })
    const listedPaths = options
      .getAll('files-from')
      .flatMap((list) => call.readPath(list).paths ?? { text: '$FILES', unknown: true })
    const members = [...options.operands, ...listedPaths]
    call.stdout = mergeAllTaint(members.map((path) => directoryCall.readPath(path, true)))
    if (archive.text !== '-') call.writePath(archive, options.has('create') ? 'replace' : 'edit', call.stdout)
    if (options.has('remove-files'))
      for (const path of members) directoryCall.deletePath(stripTrailingSlash(path), true)
  } else if (options.has('to-stdout')) call.readPath(archive)
  else if (options.has('extract')) emitExtraction(call, directory)
  else if (archive.text !== '-') call.listPath(archive)
}

function analyzeZip(call: CommandInvocation): void {
  const filterIndex = call.args.findIndex(({ text }) => /^(?:-x|--exclude|-i|--include)$/.test(text))
  const options = call.parseOptions(
    'r|R|recurse-paths m|move P|password= b= n= t= d|delete',
    call.args.slice(0, filterIndex < 0 ? undefined : filterIndex),
  )
  const [archive, ...members] = options.operands
  const recursive = options.has('recurse-paths')
  call.stdout = mergeAllTaint(options.has('delete') ? [] : members.map((path) => call.readPath(path, recursive)))
  if (archive && archive.text !== '-') {
    call.writePath(archive.text.includes('.') || archive.unknown ? archive : `${archive.text}.zip`, 'edit', call.stdout)
  }
  if (options.has('move')) for (const path of members) call.deletePath(path, recursive)
}

function analyzeSevenZip(call: CommandInvocation): void {
  const options = call.parseOptions('[one-dash] [exact]')
  const [command, archive, ...members] = options.operands
  if (!command || !archive || /^[ltih]$/.test(command.text)) return
  if (/^[xe]$/.test(command.text)) {
    const directory = call.args.find(({ text }) => text.startsWith('-o'))
    emitExtraction(call, directory && { ...directory, text: directory.text.slice(2) })
    return
  }
  call.writePath(
    archive,
    'edit',
    mergeAllTaint((members.length > 0 ? members : CURRENT_DIRECTORY_ARGS).map((path) => call.readPath(path, true))),
  )
  if (options.has('sdel')) for (const path of members) call.deletePath(path, true)
}

/** Compression is lossless, so it is modeled as a move to the path with `suffix` appended. */
function createCompressorHandler(suffix: string, decompresses = false): ProgramHandler {
  return (call) => {
    const options = call.parseOptions(
      'c|stdout|to-stdout d|decompress|uncompress k|keep f|force l|list t|test r|recursive S|suffix= T= o=',
    )
    if (options.has('list', 'test')) return
    for (const path of defaultToStdin(options.operands)) {
      if (options.has('stdout') || path.text === '-') call.readPath(path)
      else if (options.has('recursive', 'suffix', 'o') || path.glob || path.unknown) call.emitOpaque()
      else {
        const uncompressedPath = path.text.replace(/\.t(?:gz|xz|bz2?)$/, '.tar.gz').replace(/\.\w+$/, '')
        const to = { text: decompresses || options.has('decompress') ? uncompressedPath : path.text + suffix }
        const overwrites = options.has('force')
        const keepsSource = options.has('keep') || suffix === '.zst'
        if (keepsSource)
          call.writeTarget(call.resolveTarget(to, false), overwrites ? 'replace' : 'create', call.readPath(path))
        else movePath(call, [path, to], overwrites)
      }
    }
  }
}

export const ARCHIVE_HANDLERS: HandlerTable = {
  'tar gtar bsdtar': analyzeTar,
  zip: analyzeZip,
  unzip(call) {
    const options = call.parseOptions('d= P= x')
    const [archive] = options.operands
    if (!archive || options.has('l', 't', 'v', 'z', 'Z')) return
    if (options.has('p', 'c')) call.readPath(archive)
    else emitExtraction(call, options.get('d'))
  },
  '7z 7za 7zr 7zz': analyzeSevenZip,
  'gzip pigz': createCompressorHandler('.gz'),
  bzip2: createCompressorHandler('.bz2'),
  xz: createCompressorHandler('.xz'),
  zstd: createCompressorHandler('.zst'),
  unzstd: createCompressorHandler('.zst', true),
  'gunzip bunzip2 unxz unpigz': createCompressorHandler('', true),
}
