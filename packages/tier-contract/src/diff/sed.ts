import { existsSync } from 'node:fs'
import { MAX_FILE_BYTES } from './content.ts'

/** sed is never resolved from PATH, where a project could add its own executable. */
const SYSTEM_SED_PATHS = ['/usr/bin/sed', '/bin/sed']
const TIMEOUT_MS = 1000

/**
 * Returns the output of sed with `args` for `text`, or `undefined` on failure. With `--sandbox`, GNU sed rejects any
 * script that could read or write a file or run a command; other implementations reject the option.
 */
export function runSandboxedSed(text: string, args: readonly string[]): Promise<Buffer | undefined> {
  const { execFile } = process.getBuiltinModule('node:child_process')
  const sedPath = SYSTEM_SED_PATHS.find((path) => existsSync(path))
  if (!sedPath || args.some((arg) => arg.includes('\0'))) return Promise.resolve(undefined)
  const options = { encoding: 'buffer', timeout: TIMEOUT_MS, maxBuffer: MAX_FILE_BYTES } as const
  return new Promise((resolve) => {
    const child = execFile(sedPath, ['--sandbox', ...args], options, (error, output) =>
      resolve(error ? undefined : output),
    )
    // Ignore EPIPE: a script may exit before it has read all input.
    child.stdin?.on('error', () => {}).end(text)
  })
}
