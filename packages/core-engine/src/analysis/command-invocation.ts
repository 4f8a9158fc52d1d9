import {
  type Action,
  type Effect,
  type EffectOf,
  type Invocation,
  isSamePath,
  type Target,
  type WriteMode,
} from '../model/effect.ts'
import type { SessionDirectories } from '../model/session.ts'
import { hasDrive } from '../paths/paths.ts'
import type { AnalysisContext, DialectName } from './context.ts'
import { isDevice, isSink, isStdin, parseSocketAddress } from './devices.ts'
import { type EntryKind, NULL_FILE_SYSTEM } from './file-system.ts'
import { LimitError, MAX_PATH_CHARS, MAX_SOURCE_CHARS } from './limits.ts'
import { ParsedOptions } from './options.ts'
import { OverlayFileSystem } from './overlay-file-system.ts'
import {
  type AbstractValue,
  type Arg,
  concatValues,
  getTaint,
  mergeAllTaint,
  mergeTaint,
  toArg,
  UNKNOWN_VALUE,
} from './values.ts'
import { hasWildcard, unescapeGlob } from './wildcards.ts'

type Path = Arg | string

/** Context overrides for a child program or script. */
export interface SubprocessOptions {
  cwd?: Path | undefined
  /** A remote host or container. Its working directory is unknown unless `cwd` is absolute. */
  remoteHost?: string | undefined
  stdin?: AbstractValue | undefined
  env?: Iterable<readonly [string, Arg]> | undefined
  /** A script's `$0`, `$1` and so on. */
  args?: readonly Arg[] | undefined
  /** Set if a script is run by this machine's bash, which stops at a syntax error. */
  skipsRejectedLines?: boolean | undefined
}

function normalizeProgramName(text: string): string {
  const name = text.slice(Math.max(text.lastIndexOf('/'), text.lastIndexOf('\\')) + 1).toLowerCase()
  return name.includes('.') ? name.replace(/\.(?:exe|cmd|com)$/, '') : name
}

/**
 * Returns the write mode of an overwrite. Writing blank text, or git's version of `target`, discards the file's
 * content.
 */
function classifyOverwrite(target: Target, { text, gitBlobPath }: AbstractValue): WriteMode {
  if (text?.trim() === '') return 'empty'
  return gitBlobPath && isSamePath(gitBlobPath, target) ? 'revert' : 'replace'
}

/** One program under analysis, in any shell dialect. Its handler parses `args` and emits effects. */
export class CommandInvocation {
  /** Lowercase, without the directory or `.exe`. */
  readonly program: string
  /** `argv[0]`, not normalized. */
  readonly name: Arg
  readonly args: readonly Arg[]
  readonly context: AnalysisContext
  readonly invocation: Invocation
  /**
   * Set by the handler if the output is known. Otherwise the output has the taint of stdin, `args` and the files read.
   */
  stdout: AbstractValue | undefined
  readonly #inputs: AbstractValue[] = []

  constructor(argv: readonly Arg[], context: AnalysisContext) {
    this.name = argv[0] ?? { text: '' }
    this.program = normalizeProgramName(this.name.text)
    this.args = argv.slice(1)
    this.context = context
    const cwd = context.cwd ?? context.collector.places.workspace
    this.invocation = { program: this.program, args: this.args.map((arg) => arg.text), cwd }
    if (context.statusHidden) this.invocation.statusHidden = true
  }

  get stdin(): AbstractValue {
    return this.context.stdin
  }

  get places(): SessionDirectories {
    return this.context.collector.places
  }

  /** Records the invocation, runs the handlers registered for `program`, and returns its stdout. */
  analyzeProgram(): AbstractValue {
    const { collector } = this.context
    collector.consumeSteps()
    collector.enterNesting()
    collector.invocations.push(this.invocation)
    collector.registry.runHandlers(this)
    collector.leaveNesting()
    return this.stdout ?? mergeTaint(mergeTaint(this.stdin, mergeAllTaint(this.#inputs)), getTaint(this.args))
  }

  /** See `options.ts` for the syntax of `spec`. Pass `args` to parse a subcommand's arguments. */
  parseOptions(spec: string, args: readonly Arg[] = this.args): ParsedOptions {
    return new ParsedOptions(args, spec)
  }

  emitEffect(action: Action): void {
    const { collector, remoteHost } = this.context
    const effect = action as Effect
    effect.by = this.invocation
    if (remoteHost !== undefined) effect.on = remoteHost
    collector.consumeSteps()
    collector.effects.push(effect)
  }

  emitOpaque(code: AbstractValue = UNKNOWN_VALUE): void {
    this.emitEffect(code.downloaded ? { kind: 'opaque', downloaded: true } : { kind: 'opaque' })
  }

  /**
   * Resolves `path` against the working directory. If `followSymlink` is false, a final symlink is not dereferenced.
   */
  resolveTarget(path: Path, followSymlink = true): Target {
    const { text, unknown, glob } = toArg(path)
    const { cwd } = this.context
    // On Windows too, `/dev/null` is not on the current drive.
    const baseDirectory = text.startsWith('/dev/')
      ? '/'
      : (cwd ?? (text.startsWith('/') || hasDrive(text) ? '/' : undefined))
    if (baseDirectory === undefined || text.length > MAX_PATH_CHARS || (unknown && glob === undefined))
      return { kind: 'unknown', text }
    const segments = glob?.split('/') ?? []
    const wildcardIndex = segments.findIndex(hasWildcard)
    if (wildcardIndex < 0) return { kind: 'path', path: this.#resolvePath(baseDirectory, text, followSymlink) }
    const rest = segments.splice(wildcardIndex).filter((segment) => segment !== '' && segment !== '.')
    if (rest.includes('..')) return { kind: 'unknown', text }
    const directory = unescapeGlob(segments.map((segment) => `${segment}/`).join(''))
    return { kind: 'glob', path: this.#resolvePath(baseDirectory, directory, true), glob: rest.join('/') }
  }

  /** Returns the entry kind at `path`, following symlinks, or `undefined` if it is unknown. */
  getEntryKind(path: Path): EntryKind | undefined {
    const target = this.resolveTarget(path)
    return target.kind === 'path' ? this.context.files.getEntryKind(target.path) : undefined
  }

  /** Emits a read of `path` and returns its contents. `-` is stdin. */
  readPath(path: Path, recursive = false): AbstractValue {
    const arg = toArg(path)
    const value = arg.pipe ?? (isStdin(arg.text) ? this.stdin : this.#readTarget(this.resolveTarget(arg), recursive))
    this.#inputs.push(value)
    return value
  }

  /** Emits a metadata-only read of `path`. */
  listPath(path: Path, recursive = false): void {
    this.emitEffect({ kind: 'read', target: this.resolveTarget(path, false), content: false, recursive })
  }

  /** Loads a script or config file, from pending writes or from disk, without emitting a read effect. */
  loadFile(path: Path): AbstractValue {
    const arg = toArg(path)
    if (arg.pipe || isStdin(arg.text)) return arg.pipe ?? this.stdin
    const target = this.resolveTarget(arg)
    return target.kind === 'path' ? this.#getContents(target.path, true) : mergeTaint(arg.taint ?? UNKNOWN_VALUE)
  }

  /** Emits a write of `contents` to `path`, following symlinks. Handles device paths and `/dev/null`. */
  writePath(path: Path, mode: WriteMode, contents: AbstractValue = UNKNOWN_VALUE): void {
    const { text, pipe, glob, unknown } = toArg(path)
    if (pipe) return
    this.writeTarget(this.resolveTarget(path), mode, contents)
    // An unmatched glob is used as a literal file name, and the pattern `[ab]` does not match the name `[ab]`.
    if (glob && !unknown && text.includes('[')) this.writeTarget(this.resolveTarget(text), 'create', contents)
  }

  writeTarget(target: Target, mode: WriteMode, contents: AbstractValue, details?: Partial<EffectOf<'write'>>): void {
    const path = target.kind === 'unknown' ? target.text : target.path
    if (isDevice(target.kind === 'glob' ? `${path}/${target.glob}` : path)) {
      const destination = parseSocketAddress(path)
      if (destination !== undefined) this.emitSend('request', destination, contents)
      else if (!isSink(path) && mode !== 'create') this.emitEffect({ kind: 'device', device: path })
      return
    }
    if (path === '/proc/sysrq-trigger') this.emitEffect({ kind: 'halt', how: `a write to ${path}` })
    const write: Action = {
      kind: 'write',
      target,
      mode: mode === 'replace' ? classifyOverwrite(target, contents) : mode,
      ...details,
    }
    if (contents.text) write.text = contents.text
    this.emitEffect(write)
    if (target.kind !== 'path') return
    const { files } = this.context
    files.markRecreated(path)
    if (mode === 'create') {
      const kind = files.getEntryKind(path) ?? 'missing'
      if (kind === 'missing')
        files.setEntry(path, { kind: details?.folder ? 'folder' : 'file', contents: mergeTaint(contents) })
      return
    }
    const before = mode === 'append' || mode === 'edit' ? files.getContents(path, false) : undefined
    files.setEntry(path, {
      kind: details?.folder ? 'folder' : 'file',
      contents: before ? concatValues([before, contents]) : contents,
    })
  }

  /** Emits the deletion of a file or symlink, or of a directory tree if `recursive` is set. */
  deletePath(path: Path, recursive: boolean): void {
    if (toArg(path).text === '') return
    const target = this.resolveTarget(path, false)
    this.emitEffect({ kind: 'delete', target, recursive })
    this.context.files.markRemoved(target)
  }

  emitSend(channel: EffectOf<'send'>['channel'], destination: string, body: AbstractValue = UNKNOWN_VALUE): void {
    const { files = [], secrets } = body
    this.emitEffect({ kind: 'send', channel, destination, files, ...(secrets && { secrets }) })
  }

  /** Analyzes `argv` as a child program and assigns its output to `stdout`. */
  runProgram(argv: readonly Path[], subprocessOptions?: SubprocessOptions): AbstractValue {
    if (argv.length === 0) return UNKNOWN_VALUE
    this.stdout = new CommandInvocation(argv.map(toArg), this.createChildContext(subprocessOptions)).analyzeProgram()
    return this.stdout
  }

  /**
   * Analyzes `code` as a `dialect` script. `code` is an argument, as for `sh -c`, or a value from `loadFile` or
   * `stdin`.
   * Unknown code emits an opaque effect; its known parts are still analyzed.
   */
  runScript(dialect: DialectName, code: Path | AbstractValue, subprocessOptions?: SubprocessOptions): AbstractValue {
    const walk = this.context.collector.registry.dialects[dialect]
    this.stdout = UNKNOWN_VALUE
    this.interpretSource(code, (source) => {
      if (!walk) throw new LimitError(`the shell dialect "${dialect}" is not supported`)
      const { args = [], skipsRejectedLines = false } = subprocessOptions ?? {}
      this.stdout = walk(source, this.createChildContext(subprocessOptions), args, { skipsRejectedLines }).stdout
    })
    return this.stdout
  }

  /** Passes the known text of `code` to `walk`. Shared by `runScript` and the `eval` and `source` builtins. */
  interpretSource(code: Path | AbstractValue, walk: (source: string) => void): void {
    const input: Omit<Arg, 'text'> & AbstractValue = typeof code === 'string' ? { text: code } : code
    const { template, text = template, unknown, taint, downloaded, onDisk } = input
    const { collector } = this.context
    if (input.text === undefined || unknown || downloaded)
      this.emitOpaque({ downloaded: downloaded || taint?.downloaded })
    if (text === undefined) return
    const walkWithinLimits = () => {
      if (text.length > MAX_SOURCE_CHARS)
        throw new LimitError(`a nested script has ${text.length} characters; the maximum is ${MAX_SOURCE_CHARS}`)
      collector.consumeSteps(text.length >> 5)
      walk(text)
    }
    if (onDisk) collector.analyzeBestEffort(this, walkWithinLimits)
    else walkWithinLimits()
  }

  /** Returns a copy of this invocation with another working directory or host, as for `git -C` and `tar -C`. */
  withSubprocessOptions(subprocessOptions: SubprocessOptions): CommandInvocation {
    return new CommandInvocation([this.name, ...this.args], this.createChildContext(subprocessOptions))
  }

  createChildContext(subprocessOptions: SubprocessOptions | undefined): AnalysisContext {
    if (!subprocessOptions) return this.context
    const { cwd, remoteHost, stdin = this.stdin, env } = subprocessOptions
    if (remoteHost !== undefined) {
      const remote = {
        ...this.context,
        remoteHost,
        files: new OverlayFileSystem(NULL_FILE_SYSTEM),
        cwd: undefined,
        env: new Map(),
      }
      return new CommandInvocation([], remote).createChildContext({ ...subprocessOptions, remoteHost: undefined })
    }
    const directory = cwd === undefined ? undefined : this.resolveTarget(cwd)
    return {
      ...this.context,
      stdin,
      env: env ? new Map([...this.context.env, ...env]) : this.context.env,
      cwd: directory ? (directory.kind === 'path' ? directory.path : undefined) : this.context.cwd,
    }
  }

  #resolvePath(baseDirectory: string, path: string, followSymlink: boolean): string {
    const { files } = this.context
    const resolved = files.resolveRealPath(baseDirectory, path, followSymlink)
    if (files.consumeApproximationFlag()) this.emitOpaque()
    return resolved
  }

  #getContents(path: string, readFromDisk: boolean): AbstractValue {
    const { files } = this.context
    const contents = files.getContents(path, readFromDisk)
    if (contents.text !== undefined && files.isPossiblyStale(path)) this.emitOpaque()
    return contents
  }

  #readTarget(target: Target, recursive: boolean): AbstractValue {
    if (target.kind === 'path' && target.path.startsWith('/dev/')) {
      if (target.path === '/dev/null') return { text: '' }
      if (isSink(target.path)) return UNKNOWN_VALUE
      const url = parseSocketAddress(target.path)
      if (url !== undefined) {
        this.emitEffect({ kind: 'fetch', url })
        return { downloaded: true }
      }
    }
    this.emitEffect({ kind: 'read', target, content: true, recursive })
    const contents = target.kind === 'path' ? this.#getContents(target.path, false) : UNKNOWN_VALUE
    return contents === UNKNOWN_VALUE
      ? { files: [target] }
      : { ...contents, files: [target, ...(contents.files ?? [])] }
  }
}
