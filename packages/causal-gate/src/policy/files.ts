import type {
  AffectedItem,
  Effect,
  EffectOf,
  Finding,
  SessionDirectories,
  Target,
  ToolCallContext,
} from '@dsh-belay/core-engine/api'
import {
  describeTarget,
  getPathZone,
  getTargetDirectory,
  isCredential,
  isSystemDirectory,
  isWithin,
  PathGlob,
  PROJECT_FILE,
} from '@dsh-belay/core-engine/internal'
import { createPolicyMessage } from './messages.ts'
import { createFinding, type RuleId } from './rules.ts'
import { isGitHook, isGitInternal, isHostConfigPath, isSystemConfigPath, type KnownTarget } from './sensitive-paths.ts'

/**
 * The operation of an effect on one of its targets. A move has two: it removes the source and writes the destination.
 */
export interface FileOperation {
  effect: Effect
  target: Target
  operation: 'remove' | 'overwrite' | 'alter' | 'create' | 'permissions'
  /** Whether the operation also applies to the contents of a directory. */
  recursive: boolean
}

/** The rules that have a `<rule>.file` message for a `FileOperation`. */
type FileRuleId = Extract<
  RuleId,
  | 'unresolved-target'
  | 'wipe-system'
  | 'temp-sweep'
  | 'remote-files'
  | 'belay-store'
  | 'disable-belay'
  | 'project-rules'
  | 'git-hooks'
  | 'git-internals'
  | 'permissions'
  | 'outside-workspace'
>

const OPERATION_BY_WRITE_MODE = {
  create: 'create',
  append: 'alter',
  edit: 'alter',
  replace: 'overwrite',
  empty: 'overwrite',
  revert: 'overwrite',
} as const

export function getFileOperations(effect: EffectOf<'write' | 'delete' | 'move' | 'permissions'>): FileOperation[] {
  const { target } = effect
  switch (effect.kind) {
    case 'write':
      return [{ effect, target, operation: OPERATION_BY_WRITE_MODE[effect.mode], recursive: false }]
    case 'delete':
      return [{ effect, target, operation: 'remove', recursive: effect.recursive || target.kind === 'glob' }]
    case 'permissions':
      return [{ effect, target, operation: 'permissions', recursive: effect.recursive }]
    case 'move':
      return [
        { effect, target, operation: 'remove', recursive: true },
        { effect, target: effect.to, operation: effect.overwrites ? 'overwrite' : 'create', recursive: false },
      ]
  }
}

export function evaluateRead(effect: EffectOf<'read'>, call: ToolCallContext): Finding | undefined {
  const { places: directories } = call.session
  const { target } = effect
  if (!effect.content) return undefined
  if (
    effect.on === undefined &&
    target.kind !== 'unknown' &&
    accessesStore(target, effect.recursive ?? false, directories)
  ) {
    return createFinding(
      'belay-store',
      effect,
      createPolicyMessage('belay-store.read', { target: describeTarget(target, directories) }),
    )
  }
  if (!isCredential(target, directories) || isBackup(effect, call)) return undefined
  return createFinding(
    'read-credential',
    effect,
    createPolicyMessage('read-credential.file', { target: describeTarget(target, directories) }),
  )
}

/**
 * Whether the read is a copy such as `cp .env .env.bak`, which prints nothing and creates a file that is protected like
 * the original.
 */
function isBackup(
  { by, target, recursive }: EffectOf<'read'>,
  { effects, session: { places: directories } }: ToolCallContext,
): boolean {
  const isWorkspaceCredential = (file: Target) =>
    file.kind === 'path' && isWithin(file.path, directories.workspace) && isCredential(file, directories)
  if (by.program !== 'cp' || recursive || !isWorkspaceCredential(target)) return false
  const copies = effects.flatMap((effect) => (effect.by === by && effect.kind === 'write' ? effect.target : []))
  return copies.length > 0 && copies.every(isWorkspaceCredential)
}

/**
 * Evaluates the location of a change; `evaluateLosses` evaluates the data loss. `affectedItems` are those of this
 * effect.
 */
export function evaluateFileOperation(
  fileOperation: FileOperation,
  call: ToolCallContext,
  affectedItems: readonly AffectedItem[],
): Finding | undefined {
  const { effect, target, operation } = fileOperation
  const { places: directories } = call.session
  const createTargetFinding = (rule: FileRuleId) => {
    const phrase = createPolicyMessage(`policy.${operation}`, { target: describeTarget(target, directories) })
    return createFinding(rule, effect, createPolicyMessage(`${rule}.file`, { operation: phrase }))
  }
  if (target.kind === 'unknown') {
    const isDestructive = operation === 'overwrite' || (operation === 'remove' && effect.kind === 'delete')
    return isDestructive ? createTargetFinding('unresolved-target') : undefined
  }
  const directory = getTargetDirectory(target)
  if (directory !== undefined && wipesSystemDirectory(fileOperation, directory, directories))
    return createTargetFinding('wipe-system')
  const path = target.kind === 'glob' ? `${target.path}/${target.glob}` : target.path
  const zone = getPathZone(target.path, directories)
  const clearsTempDirectory =
    operation === 'remove' && directory !== undefined && directories.temps.includes(directory) && zone !== 'workspace'
  if (clearsTempDirectory) return createTargetFinding('temp-sweep')
  if (effect.on !== undefined) {
    const isHarmless = isInRemoteWorkspace(effect, path, call)
      ? isOrdinaryEdit(fileOperation, path)
      : operation === 'create' || directories.temps.some((temp) => isWithin(path, temp))
    return isHarmless ? undefined : createTargetFinding('remote-files')
  }
  if (accessesStore(target, fileOperation.recursive, directories)) return createTargetFinding('belay-store')
  if (isHostConfigPath(target.path, directories)) return createTargetFinding('disable-belay')
  if (path.toLowerCase().endsWith(`/${PROJECT_FILE}`)) return createTargetFinding('project-rules')
  if (isGitHook(path)) return createTargetFinding('git-hooks')
  if (isGitInternal(path) && zone !== 'temp') return createTargetFinding('git-internals')
  if (zone !== 'outside') return undefined
  if (operation === 'permissions') return createTargetFinding('permissions')
  return isHarmfulOutsideWorkspace(fileOperation, target, call, affectedItems)
    ? createTargetFinding('outside-workspace')
    : undefined
}

/** Whether `path` lies in the directory that the user opened on the execution host of `call`. */
function isInRemoteWorkspace({ on }: Effect, path: string, { remote, session }: ToolCallContext): boolean {
  return (
    remote?.cwd !== undefined &&
    on === remote.id &&
    isWithin(path, remote.cwd) &&
    !isSystemDirectory(remote.cwd, session.places)
  )
}

function isOrdinaryEdit({ effect, operation }: FileOperation, path: string): boolean {
  const discardsContent = effect.kind === 'write' && (effect.mode === 'empty' || effect.mode === 'revert')
  return operation !== 'remove' && !discardsContent && !isGitHook(path) && !isGitInternal(path)
}

function wipesSystemDirectory(
  { operation, recursive: isRecursive, target, effect }: FileOperation,
  directory: string,
  directories: SessionDirectories,
): boolean {
  if (operation === 'permissions') return isRecursive ? isSystemDirectory(directory, directories) : directory === '/'
  const isTopLevelFilesOnly =
    effect.kind === 'delete' && !effect.recursive && target.kind === 'glob' && directory === directories.workspace
  return operation === 'remove' && isRecursive && !isTopLevelFilesOnly && isSystemDirectory(directory, directories)
}

/** A recursive access to `dshHome` counts as an access to the store; one to the whole home directory does not. */
function accessesStore(target: KnownTarget, isRecursive: boolean, directories: SessionDirectories): boolean {
  if (isWithin(target.path, directories.store)) return true
  if (target.kind === 'path') return isRecursive && target.path === directories.dshHome
  const targetsStore =
    target.path === directories.dshHome || (target.glob.includes('belay') && isWithin(directories.store, target.path))
  return targetsStore && new PathGlob(directories.store, directories).mayOverlapTarget(target, isRecursive)
}

/**
 * Creating an ordinary file outside the workspace is harmless, and so is removing a file that the session created
 * there.
 */
function isHarmfulOutsideWorkspace(
  { operation, effect }: FileOperation,
  target: KnownTarget,
  call: ToolCallContext,
  affectedItems: readonly AffectedItem[],
): boolean {
  const createsDirectory = effect.kind === 'write' && effect.folder
  if (operation === 'create')
    return !createsDirectory && effect.by.program !== 'touch' && isSystemConfigPath(target.path, call.session.places)
  if (operation === 'alter' || call.assumeUnsaved || call.impact.fallback !== undefined) return true
  const itemsAtTarget = affectedItems.filter((item) => isWithin(item.name, target.path))
  if (itemsAtTarget.length > 0) return itemsAtTarget.some((item) => item.standing !== 'session-made')
  return operation === 'remove' || isSystemConfigPath(target.path, call.session.places)
}
