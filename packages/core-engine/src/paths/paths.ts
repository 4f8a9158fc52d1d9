import { realpathSync } from 'node:fs'
import { posix } from 'node:path'

/**
 * Belay's paths are absolute and use `/` on every platform. On Windows they start with an upper-case drive letter
 * (`C:/Users`), or with a network share whose host is in lower case (`//wsl.localhost/Ubuntu/home`).
 */

const DRIVE_PATTERN = /^[A-Za-z]:(?:[\\/]|$)/
const SHARE_PATTERN = /^\/\/([^/]+)\/([^/]+)/
/** `\\?\C:\` and `\\?\UNC\host`, once their separators are converted. */
const NAMESPACE_PREFIX = /^\/\/[?.]\/(?:(?=[a-z]:)|(UNC\/))/i
const WSL_ROOT = /^\/\/wsl\.localhost\/[^/]+/
const NEEDS_NORMALIZATION = /\/\/|(?:^|\/)\.\.?(?:\/|$)|\/$/

export function hasDrive(path: string): boolean {
  return path.charCodeAt(1) === 58 && DRIVE_PATTERN.test(path)
}

function normalizePath(path: string): string {
  if (!NEEDS_NORMALIZATION.test(path)) return path
  const normalized = posix.normalize(path)
  return normalized.length > 1 && normalized.endsWith('/') ? normalized.slice(0, -1) : normalized
}

/** Returns the drive (`C:`) or the share (`//host/share`) of a resolved path, or `''` for a POSIX path. */
export function getWindowsRoot(path: string): string {
  if (path.charCodeAt(1) === 47) return SHARE_PATTERN.exec(path)?.[0] ?? ''
  return hasDrive(path) ? path.slice(0, 2) : ''
}

/** Whether `path` is on a drive or share that ignores case. For other file systems, only the disk can tell. */
export function ignoresCase(path: string): boolean {
  return getWindowsRoot(path) !== '' && !WSL_ROOT.test(path)
}

/** Returns `path` as Linux sees it, if it is in a WSL distribution. */
export function stripWslRoot(path: string): string {
  return path.replace(WSL_ROOT, '') || '/'
}

/** Resolves `path` against the absolute `base`. A backslash is a separator only in a Windows path. */
export function resolvePath(base: string, path: string): string {
  const isWindowsPath =
    hasDrive(path) ||
    getWindowsRoot(base) !== '' ||
    (base === '/' && (path.startsWith('\\\\') || (process.platform === 'win32' && path.startsWith('//'))))
  if (isWindowsPath) return resolveWindowsPath(base, path)
  return normalizePath(path.startsWith('/') ? path : `${base}/${path}`)
}

function resolveWindowsPath(base: string, path: string): string {
  const text = path.replaceAll('\\', '/').replace(NAMESPACE_PREFIX, (_, unc) => (unc ? '//' : ''))
  const fullPath = getWindowsRoot(text) ? text : text.startsWith('/') ? getWindowsRoot(base) + text : `${base}/${text}`
  const root = getWindowsRoot(fullPath)
  const rest = normalizePath(fullPath.slice(root.length) || '/')
  if (!root.startsWith('//')) return root.toUpperCase() + rest
  const share = root.replace(/^\/\/[^/]+/, (host) => host.toLowerCase().replace('//wsl$', '//wsl.localhost'))
  return rest === '/' ? share : share + rest
}

/** Replaces a leading `~` of `path` with `home`, if a separator or the end follows it. `~user` is unchanged. */
export function expandHome(path: string, home: string): string {
  return path.replace(/^~(?=$|[\\/])/, () => home)
}

/** Whether `path` is `directory` or a descendant of it. Case-insensitive on Windows drives and shares. */
export function isWithin(path: string, directory: string): boolean {
  const start = path.slice(0, directory.length)
  if (start !== directory && !(ignoresCase(directory) && start.toLowerCase() === directory.toLowerCase())) return false
  return path.length === directory.length || directory.endsWith('/') || path[directory.length] === '/'
}

/** Returns `path` relative to `directory`, or unchanged if it is outside `directory`. */
export function toRelativePath(directory: string, path: string): string {
  if (!isWithin(path, directory)) return path
  return path.slice(directory.endsWith('/') ? directory.length : directory.length + 1) || '.'
}

/** Resolves the symlinks of the part of `path` that exists. */
export function resolveRealPath(path: string): string {
  try {
    return resolvePath('/', realpathSync.native(path))
  } catch {
    const parent = posix.dirname(path)
    return parent === path || parent === '.' || path === getWindowsRoot(path)
      ? path
      : resolvePath(resolveRealPath(parent), posix.basename(path))
  }
}

/** Returns `path` and its ancestors, nearest first, excluding the root. */
export function listPathAndAncestors(path: string): string[] {
  const paths: string[] = []
  for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) paths.push(path.slice(0, end))
  return paths
}
