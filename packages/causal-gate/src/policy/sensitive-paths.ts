import type { SessionDirectories, Target } from '@dsh-belay/core-engine/api'
import { isWithin } from '@dsh-belay/core-engine/internal'

export type KnownTarget = Exclude<Target, { kind: 'unknown' }>

/** Other programs execute or load the files in these directories, so creating one is as dangerous as modifying one. */
const SYSTEM_PATH_PATTERN =
  /^(?:\/private)?\/(?:bin|boot|etc|lib\w*|proc|sbin|sys|usr|var\/spool|Library|System)\/|^[A-Z]:\/(?:Windows|Program)/i

export function isSystemConfigPath(path: string, directories: SessionDirectories): boolean {
  return (
    SYSTEM_PATH_PATTERN.test(path) ||
    path.startsWith(`${directories.home}/.`) ||
    path.startsWith(`${directories.home}/Library/Launch`)
  )
}

/** Whether `path` is a host file that determines which plugins load, and with which settings. */
export function isHostConfigPath(path: string, { dshHome }: SessionDirectories): boolean {
  return isWithin(path, dshHome) && /^\/(?:profiles(?:\/|$)|cordis\.patch\.yml$)/.test(path.slice(dshHome.length))
}

export function isGitHook(path: string): boolean {
  return /\/(?:\.git\/(?:.*\/)?(?:hooks(?:\/.*)?|config(?:\.worktree)?)|\.husky\/.+|\.gitconfig|\.config\/git\/config)$/i.test(
    path,
  )
}

/** Whether `path` is inside `.git`, excluding the lock, exclude and message files that users edit manually. */
export function isGitInternal(path: string): boolean {
  return /\/\.git\/./i.test(path) && !/\.lock$|\/info\/exclude$|_(?:EDIT)?MSG$/.test(path)
}
