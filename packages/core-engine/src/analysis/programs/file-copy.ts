import type { Target, WriteMode } from '../../model/effect.ts'
import type { CommandInvocation } from '../command-invocation.ts'
import { isSink } from '../devices.ts'
import type { ParsedOptions } from '../options.ts'
import { getBaseName } from '../overlay-file-system.ts'
import { type Arg, EMPTY_VALUE, isExact, mergeAllTaint, UNKNOWN_VALUE } from '../values.ts'
import { createDirectory } from './file-mutation.ts'
import { CURRENT_DIRECTORY_ARGS, joinGlob } from './file-read.ts'
import type { HandlerTable } from './handler.ts'

const DESTINATION_OPTIONS = 't|target-directory= T|no-target-directory S|suffix= b|backup=? n|no-clobber f|force'

function isDirectory(call: CommandInvocation, path: Arg): boolean {
  if (/(?:^|\/)\.{0,2}$/.test(path.text)) return true
  const kind = call.getEntryKind(path)
  const { home, workspace, temps } = call.places
  return kind ? kind === 'folder' : [home, workspace, ...temps].includes(path.text)
}

/** If `directory` does not exist at run time, a single source is renamed to that path instead. */
function isPossiblyNotDirectory(call: CommandInvocation, directory: Arg): boolean {
  const target = call.resolveTarget(directory)
  const { files } = call.context
  return (
    target.kind === 'path' &&
    ((files.getEntryKind(target.path) ?? 'folder') !== 'folder' || files.isPossiblyRemoved(target.path))
  )
}

/** Returns the path of `source` after it is copied into `directory`. */
function getPathInDirectory(directory: Arg, source: Arg): Arg {
  if (!isExact(source)) return joinGlob(directory, getBaseName(source.glob ?? '*'))
  const name = getBaseName(source.text)
  return isExact(directory) ? { text: `${directory.text}/${name}` } : joinGlob(directory, name)
}

/** Pairs each source with its final path, for `cp`, `mv`, `ln` and `install`. */
export function resolveCopyPairs(call: CommandInvocation, options: ParsedOptions): [source: Arg, final: Arg][] {
  const sources = [...options.operands]
  const directory = options.get('target-directory')
  const destination = directory ?? sources.pop()
  if (!destination) return []
  const isGlob = sources[0]?.glob !== undefined && !sources[0].unknown
  const hasMultipleSources =
    sources.length > 1 || (isGlob && isExact(destination) && call.getEntryKind(destination) === undefined)
  const isIntoDirectory =
    directory || (!options.has('no-target-directory') && (hasMultipleSources || isDirectory(call, destination)))
  if (isIntoDirectory && !directory && isPossiblyNotDirectory(call, destination)) call.emitOpaque()
  const getFinalPath = (source: Arg) =>
    options.has('parents')
      ? { ...source, text: `${destination.text}/${source.text}`, glob: undefined }
      : getPathInDirectory(destination, source)
  return sources.map((source) => [source, isIntoDirectory ? getFinalPath(source) : destination])
}

/** Copying onto an existing directory merges the trees: only files present in both are overwritten. */
function copyTree(call: CommandInvocation, from: Target, to: Target, mode: WriteMode): void {
  const { files } = call.context
  if (
    from.kind !== 'path' ||
    to.kind !== 'path' ||
    files.getEntryKind(from.path) !== 'folder' ||
    files.getEntryKind(to.path) !== 'folder'
  ) {
    const kind = from.kind === 'path' ? files.getEntryKind(from.path) : undefined
    const isDirectoryCopy = kind !== 'file' && kind !== 'link'
    call.writeTarget(to, mode, UNKNOWN_VALUE, { from, folder: isDirectoryCopy })
    if (from.kind === 'path' && to.kind === 'path' && kind !== 'file')
      files.moveEntry(from.path, to.path, { keepsSource: true })
    return
  }
  for (const name of files.listNames(from.path)) {
    const path = `${from.path}/${name}`
    copyTree(
      call,
      { kind: 'path', path },
      call.resolveTarget(`${to.path}/${name}`, files.getEntryKind(path) !== 'link'),
      mode,
    )
  }
}

interface CopyOptions {
  recursive?: boolean
  mode?: WriteMode
  /** A symlink at the destination is replaced, not written through. */
  unlinks?: boolean
}

function copyPath(
  call: CommandInvocation,
  [source, finalPath]: [Arg, Arg],
  { recursive = false, mode = 'replace', unlinks }: CopyOptions,
): void {
  const contents = call.readPath(source, recursive)
  const link = recursive ? call.resolveTarget(source, false) : undefined
  const copiesLink = link?.kind === 'path' && call.context.files.getEntryKind(link.path) === 'link'
  const [from, to] = [
    copiesLink ? link : call.resolveTarget(source),
    call.resolveTarget(finalPath, !unlinks && !copiesLink),
  ]
  if (copiesLink || (recursive && call.getEntryKind(source) !== 'file')) copyTree(call, from, to, mode)
  else call.writeTarget(to, mode, contents, { from })
}

/** With `--backup`, the existing destination is renamed to a path that is known only at run time. */
function emitBackupEffect(call: CommandInvocation, options: ParsedOptions): void {
  if (options.has('backup', 'suffix')) call.emitOpaque()
}

function analyzeCp(call: CommandInvocation): void {
  const options = call.parseOptions(`${DESTINATION_OPTIONS} r|R|a|recursive|archive parents s|symbolic-link l|link`)
  const mode = options.has('no-clobber') ? 'create' : 'replace'
  for (const pair of resolveCopyPairs(call, options))
    copyPath(call, pair, { recursive: options.has('recursive'), mode, unlinks: options.has('remove-destination') })
  emitBackupEffect(call, options)
}

export function movePath(call: CommandInvocation, [source, finalPath]: [Arg, Arg], overwrites: boolean): void {
  const [target, to] = [call.resolveTarget(source, false), call.resolveTarget(finalPath, false)]
  if (to.kind === 'path' && isSink(to.path)) {
    call.deletePath(source, true)
    return
  }
  call.emitEffect({ kind: 'move', target, to, overwrites })
  if (target.kind === 'path' && to.kind === 'path' && target.path !== to.path)
    call.context.files.moveEntry(target.path, to.path)
}

function analyzeMv(call: CommandInvocation): void {
  const options = call.parseOptions(DESTINATION_OPTIONS)
  for (const pair of resolveCopyPairs(call, options))
    movePath(call, pair, !options.has('no-clobber') || options.has('force'))
  emitBackupEffect(call, options)
}

function analyzeLn(call: CommandInvocation): void {
  const spec =
    't|target-directory= T|no-target-directory S|suffix= b|backup=? f|force s|symbolic r|relative n|h|no-dereference'
  const initialOptions = call.parseOptions(spec)
  const last = initialOptions.operands.at(-1)
  const link = last && initialOptions.has('no-dereference') ? call.resolveTarget(last, false) : undefined
  const replacesLink = link?.kind === 'path' && call.context.files.getEntryKind(link.path) === 'link'
  const extra = replacesLink
    ? [{ text: '-T' }]
    : initialOptions.operands.length === 1 && !initialOptions.has('t')
      ? CURRENT_DIRECTORY_ARGS
      : []
  const options = call.parseOptions(spec, replacesLink ? [...extra, ...call.args] : [...call.args, ...extra])
  for (const [source, finalPath] of resolveCopyPairs(call, options)) {
    const to = call.resolveTarget(finalPath, false)
    const existed = to.kind === 'path' && (call.context.files.getEntryKind(to.path) ?? 'missing') !== 'missing'
    call.writeTarget(
      to,
      options.has('force') ? 'replace' : 'create',
      source.text === '/dev/null' ? EMPTY_VALUE : UNKNOWN_VALUE,
    )
    if (to.kind !== 'path' || !isExact(source) || (existed && !options.has('force'))) continue
    // A hard link is modeled as a symlink, because a write through it modifies the same file.
    const original = options.has('symbolic') && !options.has('relative') ? undefined : call.resolveTarget(source)
    call.context.files.setEntry(to.path, {
      kind: 'link',
      link: original?.kind === 'path' ? original.path : source.text,
    })
  }
  emitBackupEffect(call, options)
}

function analyzeInstall(call: CommandInvocation): void {
  const options = call.parseOptions(`${DESTINATION_OPTIONS} m|mode= o|owner= g|group= d|directory`)
  if (options.has('directory')) for (const path of options.operands) createDirectory(call, path)
  else for (const pair of resolveCopyPairs(call, options)) copyPath(call, pair, { unlinks: true })
}

const parseRemoteHost = ({ text }: Arg) =>
  /^(?:rsync|scp|sftp):\/\/([^/]+)|^([^/:]{2,}):/.exec(text)?.slice(1).find(Boolean)

const RSYNC_OPTIONS = `[exact] e|rsh= f|filter= exclude= include= exclude-from= include-from= files-from= rsync-path= port= T|temp-dir=
  B= M= bwlimit= timeout= chmod= chown= log-file= password-file= link-dest= backup-dir= max-size= min-size= n|dry-run|list-only
  r|a|recursive|archive ignore-existing remove-source-files|remove-sent-files
  delete|del|delete-before|delete-during|delete-delay|delete-after|delete-excluded`

/** `rsync` and `scp`: a copy whose source or destination may be remote. */
function analyzeRemoteCopy(call: CommandInvocation, options: ParsedOptions): void {
  const sources = [...options.operands]
  const destination = sources.pop()
  if (!destination || sources.length === 0 || options.has('dry-run')) return
  const recursive = options.has('recursive')
  const host = parseRemoteHost(destination)
  const local = sources.filter((source) => !parseRemoteHost(source))
  if (host) {
    call.emitSend('upload', host, mergeAllTaint(local.map((source) => call.readPath(source, recursive))))
    const path = destination.text.slice(destination.text.indexOf(':') + 1) || '.'
    if (options.has('delete'))
      call
        .withSubprocessOptions({ remoteHost: host, cwd: call.places.home })
        .deletePath(joinGlob({ text: path }, '*'), true)
  }
  for (const source of host ? [] : sources) {
    const isRemote = !local.includes(source)
    const isContents = call.program === 'rsync' && /\/\.?$/.test(source.text)
    const isIntoDirectory = recursive || sources.length > 1 || isDirectory(call, destination)
    const name = isRemote ? { text: source.text.replace(/^[^:]*:/, '') } : source
    const finalPath = isIntoDirectory && !isContents ? getPathInDirectory(destination, name) : destination
    if (options.has('delete')) call.deletePath(joinGlob(finalPath, '*'), true)
    if (isRemote) {
      call.emitEffect({ kind: 'fetch', url: source.text })
      call.writeTarget(
        call.resolveTarget(finalPath),
        recursive ? 'edit' : 'replace',
        { downloaded: true },
        { folder: recursive },
      )
    } else
      copyPath(call, [source, finalPath], {
        recursive,
        unlinks: call.program === 'rsync',
        mode: options.has('ignore-existing') ? 'create' : 'replace',
      })
  }
  if (host && options.has('remove-source-files')) for (const source of local) call.deletePath(source, recursive)
  else if (options.has('remove-source-files', 'backup', 'b', 'R', 'relative', 'files-from')) call.emitOpaque()
}

/** Handlers for programs that copy, move or link files. */
export const FILE_COPY_HANDLERS: HandlerTable = {
  'cp gcp': analyzeCp,
  'mv gmv': analyzeMv,
  'ln link': analyzeLn,
  install: analyzeInstall,
  rsync: (call) => analyzeRemoteCopy(call, call.parseOptions(RSYNC_OPTIONS)),
  scp: (call) => analyzeRemoteCopy(call, call.parseOptions('r|recursive c= D= F= i= J= l= o= P= S= X=')),
}
