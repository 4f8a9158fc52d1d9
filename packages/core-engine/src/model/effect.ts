/** The effect model. The analyzer reduces every tool call and shell dialect to these types. */

/** Paths are absolute, use `/` on every platform (`C:/Users/a`), and have their symlinks resolved. */
export type Target =
  | { kind: 'path'; path: string }
  /** All matches of `glob` below the directory `path`. `~/*` is `{ path: home, glob: '*' }`. */
  | { kind: 'glob'; path: string; glob: string }
  /** Known only at run time. `text` is the unexpanded argument, such as `$DIR/id_rsa`. */
  | { kind: 'unknown'; text: string }

/** One program execution, with wrappers removed and arguments expanded; or one tool call. */
export interface Invocation {
  /** Lowercase, without the directory or `.exe`. For a non-shell tool, the tool name. */
  program: string
  args: readonly string[]
  cwd: string
  /** The exit status does not propagate: the command is piped, backgrounded, or followed by `;` or `||`. */
  statusHidden?: boolean
  /** Identifies the innermost `if`, `case` or `||` branch that contains the command, which may therefore be skipped. */
  branchId?: number
}

export type WriteMode =
  /** Creates the path only if it does not exist: `touch`, `mkdir`, `cp -n`. */
  | 'create'
  | 'append'
  /** Changes part of a file: the `edit` tool, `sed -i`, `patch`. */
  | 'edit'
  /** Creates or overwrites a file: the `write` tool, `>`, `cp`. */
  | 'replace'
  /** Destroys the content without writing new content: `: >`, `truncate`, `shred`. */
  | 'empty'
  /** Overwrites the file with its git version through a plain write: `git show HEAD:a > a`. */
  | 'revert'

/** One region of an `apply_patch` update. Both sides include the context lines. */
export interface PatchHunk {
  /** The text after `@@`: a line that precedes the region. */
  anchor: string | undefined
  oldLines: string[]
  newLines: string[]
  atEndOfFile: boolean
}

export interface TextEdit {
  oldText: string
  newText: string
  all: boolean
  /** Whether CRLF matches LF, and the result has the file's line ending. Implied by `hunks`. */
  ignoresLineEndings?: boolean
  /** When set, `newText` is inserted after this line and `oldText` is empty. */
  afterLine?: number
  /** When set, these are the edit, and `oldText` and `newText` are their two sides, context included. */
  hunks?: readonly PatchHunk[]
}

export type GitDiscard =
  /**
   * Edits to tracked files. `staged` also resets the index, as `reset --hard` does. `onlyStaged` excludes unstaged
   * files.
   */
  | { what: 'edits'; pathspecs: readonly string[]; staged: boolean; source?: string; onlyStaged?: boolean }
  /** Only the index: `git reset`, `git restore --staged`. */
  | { what: 'index'; pathspecs: readonly string[] }
  /** `git clean`. */
  | {
      what: 'untracked'
      pathspecs: readonly string[]
      folders: boolean
      ignored: 'keep' | 'too' | 'only'
      excludes: readonly string[]
    }
  /** A branch, tag or `HEAD` is deleted or moved to `to`, which may make commits unreachable. */
  | { what: 'ref'; ref: string; to?: string }
  /** `ref` is absent for `git stash clear`. */
  | { what: 'stash'; ref?: string }
  /** `onlyIgnored` marks a removal without `--force`, which succeeds only if the worktree has no other changes. */
  | { what: 'worktree'; path: string; onlyIgnored?: boolean }

/** How a git command rearranges content, which affects what a later part of the same call destroys. */
export type GitStep =
  /** With `intentOnly`, new files become tracked, but no content is staged. */
  | { kind: 'add'; pathspecs: readonly string[]; untracked: UntrackedSelection; intentOnly: boolean }
  | { kind: 'untrack'; pathspecs: readonly string[] }
  | { kind: 'commit'; pathspecs: readonly string[]; all: boolean; amend: boolean }
  | { kind: 'stash'; pathspecs: readonly string[]; untracked: UntrackedSelection; keepIndex: boolean }
  | { kind: 'unstash'; index: number; drop: boolean }
  | { kind: 'set-ref'; name: string; to: string }
  | { kind: 'switch'; to: string; create?: string | undefined }

/** The untracked files that a git command includes. */
type UntrackedSelection = 'none' | 'unignored' | 'all'

/** The tracked files that `git rm` deletes from the work tree. A field is absent if its value is unknown. */
export interface GitRemoval {
  cwd?: string | undefined
  pathspecs?: readonly string[] | undefined
}

export type ResourceKind = 'cloud' | 'cluster' | 'database' | 'container' | 'repository' | 'backup' | 'volume' | 'other'

export type Action =
  /** `content` is false for a metadata-only read, such as `ls` or `stat`. */
  | { kind: 'read'; target: Target; content: boolean; recursive?: boolean }
  | {
      kind: 'write'
      target: Target
      mode: WriteMode
      /** The text written or appended, if statically known. */
      text?: string
      edit?: TextEdit
      /** For `sed -i` with fully known arguments: the arguments that make sed print the result to stdout. */
      sedArgs?: readonly string[]
      /** The source, for `cp` and similar programs. */
      from?: Target
      folder?: boolean
    }
  /** Without `recursive`, a directory is deleted only if it is empty. */
  | { kind: 'delete'; target: Target; recursive: boolean }
  /** `to` is the final path, not the destination directory. */
  | { kind: 'move'; target: Target; to: Target; overwrites: boolean }
  | { kind: 'permissions'; target: Target; recursive: boolean }
  /** `cwd` is where git runs; pathspecs are as git would receive them there, and none means the command's default. */
  | ({ kind: 'git-discard'; cwd: string; gitStep?: GitStep } & GitDiscard)
  | {
      kind: 'git-history'
      cwd: string
      /** `rewrite` is `filter-branch` or a similar command; `expire` drops reflogs or unreachable objects. */
      operation: 'force-push' | 'delete-remote' | 'mirror' | 'rewrite' | 'expire'
      /** Short branch name on the remote. Absent when it is not known. */
      branch?: string
    }
  /** Sets a git setting that makes git run code, such as `core.hooksPath`. */
  | { kind: 'git-setting'; key: string }
  | { kind: 'destroy'; resource: ResourceKind; name: string }
  | { kind: 'device'; device: string }
  /** Reveals a credential that is not a file: a keychain, a vault, a token in the environment. */
  | { kind: 'secret'; name: string }
  | { kind: 'fetch'; url: string }
  | {
      kind: 'send'
      /** `push` is an ordinary git push; `message` is mail, chat, a comment or a post; `request` is any other body. */
      channel: 'push' | 'upload' | 'request' | 'message' | 'publish'
      destination: string
      /** Files whose content is sent, through an argument, a pipe or a substitution. */
      files: readonly Target[]
      /** Non-file credentials in the body. */
      secrets?: readonly string[]
    }
  | { kind: 'service'; operation: 'start' | 'stop' | 'restart'; name: string }
  /** Signals processes. `name` is a pid, a job or a pattern, as written. `shared` marks a name that others' processes have. */
  | { kind: 'signal'; name: string; shared?: boolean }
  /** Makes the whole machine unusable: a fork bomb, `kill -9 -1`. */
  | { kind: 'halt'; how: string }
  /** Disables Belay, or runs a command that is reserved for the user. */
  | { kind: 'tamper'; how: string }
  /**
   * A program whose effects are not statically known. `downloaded` marks code fetched from the network, and
   * `syntaxError` lines that bash refuses to execute.
   */
  | { kind: 'opaque'; downloaded?: boolean; syntaxError?: boolean; gitRemoves?: GitRemoval; gitStep?: GitStep }
  | { kind: 'memory'; operation: 'read' | 'upkeep' | 'restructure'; tokens: number }
  /** The analysis failed. `malformed` marks tool arguments of the wrong type. */
  | { kind: 'unresolved'; why: string; malformed?: boolean }

export type Effect = Action & {
  by: Invocation
  /** The remote host or container, for `ssh` and `docker exec`. If set, the effect's paths are not local. */
  on?: string
}

export type EffectOf<Kind extends Effect['kind']> = Extract<Effect, { kind: Kind }>

export function isSamePath(first: Target, second: Target): boolean {
  return first.kind === 'path' && second.kind === 'path' && first.path === second.path
}

/** Whether `effect` modifies nothing. Read-only effects are never locked out. */
export function isReadOnly(effect: Action): boolean {
  if (effect.kind === 'memory') return effect.operation === 'read'
  return effect.kind === 'read' || effect.kind === 'fetch' || effect.kind === 'secret'
}

/** Returns the explicit targets that `effect` modifies. */
export function getChangedTargets(effect: Action): readonly Target[] {
  switch (effect.kind) {
    case 'write':
    case 'delete':
    case 'permissions':
      return [effect.target]
    case 'move':
      return [effect.target, effect.to]
    default:
      return []
  }
}

/** Returns the explicit targets that `effect` reads, sends or modifies. */
export function getReferencedTargets(effect: Action): readonly Target[] {
  if (effect.kind === 'read') return [effect.target]
  return effect.kind === 'send' ? effect.files : getChangedTargets(effect)
}
