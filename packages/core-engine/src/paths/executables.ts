import { accessSync, constants, statSync } from 'node:fs'
import { delimiter, isAbsolute, join } from 'node:path'

/**
 * Returns the absolute path of the program `name` on `searchPath`. Spawning a bare name would also search the working
 * directory (always on Windows, and elsewhere for a relative entry), where a repository can put its own program.
 */
export function findExecutable(name: string, searchPath = process.env.PATH ?? ''): string | undefined {
  const fileName = process.platform === 'win32' ? `${name}.exe` : name
  return searchPath
    .split(delimiter)
    .map((directory) => directory.replace(/^"(.*)"$/, '$1'))
    .filter((directory) => isAbsolute(directory))
    .map((directory) => join(directory, fileName))
    .find(isExecutableFile)
}

function isExecutableFile(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false
    accessSync(path, constants.X_OK)
    return true
  } catch {
    return false
  }
}
