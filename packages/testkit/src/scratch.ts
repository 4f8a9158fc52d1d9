import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { registerCleanup } from './cleanup.ts'

/** Contents by relative path. */
export type FileContents = Record<string, string | Uint8Array>

/** A temporary directory, removed when the test ends. */
export class ScratchDir {
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), 'belay-')))

  constructor() {
    registerCleanup(() => rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 }))
  }

  path(...segments: string[]): string {
    return join(this.dir, ...segments)
  }

  write(files: FileContents): this {
    for (const [file, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(file)), { recursive: true })
      writeFileSync(this.path(file), content)
    }
    return this
  }

  read(file: string): string {
    return readFileSync(this.path(file), 'utf8')
  }

  exists(file: string): boolean {
    return existsSync(this.path(file))
  }

  remove(file: string): void {
    rmSync(this.path(file), { recursive: true })
  }
}

export class ScratchRepo extends ScratchDir {
  /** Runs git without the developer's git configuration and returns stdout. */
  git(...args: string[]): string {
    const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' }
    return execFileSync('git', args, { cwd: this.dir, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd()
  }

  /** Writes `files`, commits the whole tree and returns the commit's id. */
  commit(files: FileContents = {}, message = 'Update files'): string {
    this.write(files)
    this.git('add', '--all')
    this.git('commit', '--quiet', '--allow-empty', '--message', message)
    return this.git('rev-parse', 'HEAD')
  }
}

export function scratchDir(files: FileContents = {}): ScratchDir {
  return new ScratchDir().write(files)
}

/** Creates a repository on branch `main` whose first commit contains `files`. */
export function scratchRepo(files: FileContents = {}): ScratchRepo {
  const repo = new ScratchRepo()
  repo.git('init', '--quiet', '--initial-branch=main')
  repo.git('config', 'user.name', 'Belay testkit')
  repo.git('config', 'user.email', 'testkit@example.invalid')
  repo.commit(files, 'Start the project')
  return repo
}

export function toDirectoryPath(directory: string | ScratchDir): string {
  return typeof directory === 'string' ? directory : directory.dir
}
