import { homedir, tmpdir } from 'node:os'
import { resolve } from 'node:path'
import type { SessionDirectories } from '../model/session.ts'
import { expandHome, isWithin, resolvePath, resolveRealPath } from './paths.ts'
import { isSystemDirectory } from './system-directories.ts'

export type PathZone = 'store' | 'workspace' | 'temp' | 'outside'

const GIT_DIRECTORY = /\/\.git(?:\/|$)/

const canonicalizePath = (path: string) => resolveRealPath(resolvePath('/', resolve(path)))

/** Resolves `$DSH_HOME` in the same way as DSH. */
export function resolveDshHome(): string {
  const configured = process.env.DSH_HOME?.trim() ? process.env.DSH_HOME : '~/.dsh'
  return canonicalizePath(expandHome(configured, homedir()))
}

export function resolveSessionDirectories(
  workspace: string,
  { project = workspace, additional = [] }: Pick<SessionDirectories, 'project' | 'additional'> = {},
): SessionDirectories {
  const hostHome = resolveDshHome()
  const tempDirectories = [tmpdir(), '/tmp', '/var/tmp', '/dev/shm'].map(canonicalizePath)
  const directories = {
    workspace: canonicalizePath(workspace),
    project: canonicalizePath(project) === canonicalizePath(workspace) ? undefined : canonicalizePath(project),
    home: canonicalizePath(homedir()),
    dshHome: hostHome,
    store: resolveRealPath(`${hostHome}/belay`),
    temps: [...new Set([...tempDirectories, '/tmp', '/var/tmp'])],
  }
  // A writable home, system, temp or git directory keeps its own rules.
  const isWorkDirectory = (path: string) =>
    !isSystemDirectory(path, directories) && !directories.temps.includes(path) && !GIT_DIRECTORY.test(path)
  return { ...directories, additional: additional.map(canonicalizePath).filter(isWorkDirectory) }
}

/** The workspace and the additional directories. */
export function listWorkspaceRoots({ workspace, additional = [] }: SessionDirectories): string[] {
  return [workspace, ...additional]
}

/** Returns one copy of `directories` per base of a restriction's relative glob, with that base as `workspace`. */
export function listGlobBases(directories: SessionDirectories): SessionDirectories[] {
  return directories.project ? [directories, { ...directories, workspace: directories.project }] : [directories]
}

/**
 * A workspace or home directory inside a temp directory is not `temp`, and neither are its ancestors there.
 * Other git repositories there can only be detected on disk: see the `scratch` recovery status.
 */
export function getPathZone(path: string, directories: SessionDirectories): PathZone {
  if (isWithin(path, directories.store)) return 'store'
  if (listWorkspaceRoots(directories).some((root) => isWithin(path, root))) return 'workspace'
  const tempDirectory = directories.temps.find((directory) => isWithin(path, directory))
  if (tempDirectory === undefined) return 'outside'
  const overlapsPath = (directory: string) =>
    isWithin(directory, tempDirectory) && (isWithin(path, directory) || isWithin(directory, path))
  return path !== tempDirectory &&
    [
      ...listWorkspaceRoots(directories),
      directories.project ?? directories.workspace,
      directories.home,
      directories.dshHome,
    ].some(overlapsPath)
    ? 'outside'
    : 'temp'
}
