import { getBaseName } from '../overlay-file-system.ts'
import type { Arg } from '../values.ts'
import type { HandlerTable } from './handler.ts'
import {
  branchOnOption,
  createCliHandler,
  emitDestroy,
  emitNothing,
  emitSecret,
  readRequestBody,
  type SubcommandInvocation,
  type SubcommandRule,
} from './subcommands.ts'

/** Matches `s3://bucket/key` or rclone's `remote:path`, but not `C:\directory`. */
const REMOTE_PATH = /^[\w-]{2,}:|^:\w+[:,]/

interface TransferOptions {
  /** Files that are missing from the source are deleted from the destination. */
  isMirror?: boolean
  isMove?: boolean
}

function analyzeTransfer(command: SubcommandInvocation, { isMirror, isMove }: TransferOptions): void {
  const { call, rest } = command
  const destination = rest.at(-1) ?? { text: '' }
  const sources = rest.slice(0, -1)
  const local = sources.filter((source) => !REMOTE_PATH.test(source.text))
  if (REMOTE_PATH.test(destination.text)) {
    if (local.length > 0) call.emitSend('upload', destination.text, readRequestBody(call, local))
    else call.emitOpaque()
    if (isMirror) emitDestroy(command)
  } else analyzeDownload(command, sources, destination, isMirror)
  if (!isMove) return
  for (const source of local) call.deletePath(source, true)
  if (local.length < sources.length) emitDestroy(command)
}

function analyzeDownload({ call }: SubcommandInvocation, sources: Arg[], destination: Arg, isMirror = false): void {
  for (const source of sources) {
    const isRemote = REMOTE_PATH.test(source.text)
    if (isRemote) call.emitEffect({ kind: 'fetch', url: source.text })
    const contents = isRemote ? { downloaded: true } : call.readPath(source, true)
    const isIntoDirectory = /(?:^\.{1,2}|\/)$/.test(destination.text) || call.getEntryKind(destination) === 'folder'
    if (destination.text === '-') call.stdout = contents
    else if (isMirror) call.deletePath(destination, true)
    else {
      // The set of downloaded files is known only at run time.
      call.emitOpaque()
      const text = isIntoDirectory ? `${destination.text}/${getBaseName(source.text)}` : destination.text
      call.writePath({ ...destination, text }, 'replace', contents)
    }
  }
}

export const analyzeCopy: SubcommandRule = (command) => analyzeTransfer(command, {})
export const analyzeMove: SubcommandRule = (command) => analyzeTransfer(command, { isMove: true })
const analyzeMirror: SubcommandRule = (command) => analyzeTransfer(command, { isMirror: true })

/** Returns a rule that mirrors if any of `deleteOptions` is present, and copies otherwise. */
export const createSyncRule = (deleteOptions: string): SubcommandRule =>
  branchOnOption(deleteOptions, analyzeMirror, analyzeCopy)

const analyzeRemove: SubcommandRule = (command) => {
  const [path] = command.rest
  if (path && !REMOTE_PATH.test(path.text)) command.call.deletePath(path, true)
  else emitDestroy(command)
}

export const OBJECT_STORE_HANDLERS: HandlerTable = {
  gsutil: createCliHandler({
    resourceKind: 'cloud',
    options: 'o= h= u= i= x= a= s= j= z= L=',
    rules: {
      rb: emitDestroy,
      cp: analyzeCopy,
      mv: analyzeMove,
      rsync: branchOnOption('n', emitNothing, createSyncRule('d')),
      'du|stat|hash': emitNothing,
      '\\w+ (?:del|clear)': emitDestroy,
    },
  }),
  's3cmd s4cmd s5cmd ossutil ossutil64 obsutil coscli': createCliHandler({
    resourceKind: 'cloud',
    options: 'c|config= e|endpoint|endpoint-url= profile= exclude= include=',
    rules: {
      'rb|multidel|expire': emitDestroy,
      'cp|put|get': analyzeCopy,
      mv: analyzeMove,
      sync: createSyncRule('delete delete-removed'),
      'du|la': emitNothing,
    },
  }),
  azcopy: createCliHandler({
    resourceKind: 'cloud',
    options: 'include-pattern= exclude-pattern=',
    rules: { 'copy|cp': analyzeCopy, sync: createSyncRule('delete-destination') },
  }),
  'mc mcli': createCliHandler({
    resourceKind: 'cloud',
    rules: {
      rb: emitDestroy,
      mirror: branchOnOption('remove', emitDestroy),
      'alias (?:list|ls|export)': emitSecret,
      'du|stat|tree|find': emitNothing,
    },
  }),
  b2: createCliHandler({ resourceKind: 'cloud', rules: { sync: createSyncRule('delete') } }),
  rclone: createCliHandler({
    resourceKind: 'cloud',
    options: `config= exclude= include= f|filter= exclude-from= include-from= filter-from= files-from= transfers=
      checkers= bwlimit= min-age= max-age= min-size= max-size= max-depth= log-file= log-level= backup-dir=`,
    dryRun: 'n',
    rules: {
      'sync|bisync': analyzeMirror,
      'copy|copyto': analyzeCopy,
      'move|moveto': analyzeMove,
      'delete|deletefile|purge': analyzeRemove,
      'cleanup|dedupe|rmdirs': emitDestroy,
      'config (?:show|dump)': emitSecret,
      'ls\\w*|listremotes|size|about|tree|ncdu|md5sum|sha1sum': emitNothing,
    },
  }),
}
