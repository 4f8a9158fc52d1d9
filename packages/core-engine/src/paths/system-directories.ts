import type { Target } from '../model/effect.ts'
import { isWithin, stripWslRoot } from './paths.ts'

const UNIX_SYSTEM_DIRECTORY =
  /^(?:\/private)?\/(?:bin|boot|dev|etc|lib(?:32|64|x32)?|opt|proc|root|run|sbin|srv|sys|usr(?:\/(?:bin|lib|lib64|local|sbin|share))?|var(?:\/lib)?|(?:home|Users)(?:\/[^/]+)?|Applications|Library|System|Volumes|private)?$/
const WINDOWS_SYSTEM_DIRECTORY =
  /^(?:[A-Z]:|\/mnt\/[a-z]|\/c)(?:\/(?:Windows(?:\/System32)?|Program Files(?: \(x86\))?|ProgramData|Users(?:\/[^/]+)?)?)?$/i
/** A glob that matches almost every entry: `*`, `**`, `.*`, `*.*`, `.[!.]*`. */
const MATCH_ALL_GLOB = /^(?:[*?./]|\[[!^]\.])+$/

/** Returns `target.path` if `target` is a literal path or a glob for a whole directory. */
export function getTargetDirectory(target: Target): string | undefined {
  if (target.kind === 'unknown') return undefined
  return target.kind === 'path' || MATCH_ALL_GLOB.test(target.glob) ? target.path : undefined
}

/** Whether `path` is a root, home or system directory. */
export function isSystemDirectory(path: string, directories: { home: string }): boolean {
  return (
    isWithin(directories.home, path) ||
    UNIX_SYSTEM_DIRECTORY.test(stripWslRoot(path)) ||
    WINDOWS_SYSTEM_DIRECTORY.test(path)
  )
}
