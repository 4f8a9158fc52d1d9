import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join, win32 } from 'node:path'
import * as fc from 'fast-check'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { NODE_FILE_SYSTEM, NULL_FILE_SYSTEM } from '../../src/analysis/file-system.ts'
import { PathGlob } from '../../src/paths/globs.ts'
import { isWithin, resolvePath } from '../../src/paths/paths.ts'
import { resolveSessionDirectories } from '../../src/paths/session-directories.ts'
import { isSystemDirectory } from '../../src/paths/system-directories.ts'
import { Database } from '../../src/storage/database.ts'
import { runGit } from '../../src/workspace/git/run-git.ts'
import { analyzeCommand, PLACES, testEffectTable } from '../analysis/effect-table.ts'

// The Windows and macOS jobs run this file too, so it uses no POSIX-only fixture.

function createDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'belay-platform-'))
  onTestFinished(() => rmSync(directory, { recursive: true, force: true, maxRetries: 3 }))
  return directory
}

describe('a network share', () => {
  const WSL = '//wsl.localhost/Ubuntu/home/me/app'

  test.each([
    ['/', String.raw`\\wsl.localhost\Ubuntu\home\me\app`, WSL],
    ['/', String.raw`\\WSL$\Ubuntu\home\me\app`, WSL],
    ['/', String.raw`\\?\UNC\NAS\data\a`, '//nas/data/a'],
    ['/', String.raw`\\?\c:\a`, 'C:/a'],
    ['C:/app', '//nas/data/a/', '//nas/data/a'],
    ['//nas/data/app', String.raw`src\a.ts`, '//nas/data/app/src/a.ts'],
    ['//nas/data/app', '../../..', '//nas/data'],
    ['//nas/data/app', String.raw`\other`, '//nas/data/other'],
    ['//nas/data/app', 'd:/a', 'D:/a'],
    ['/ws', '//etc/passwd', '/etc/passwd'],
  ])('resolvePath(%s, %s) is %s', (base, path, expected) => {
    expect(resolvePath(base, path)).toBe(expected)
  })

  test("resolvePath agrees with Node's Windows implementation", async () => {
    const segments = fc.array(fc.constantFrom('a', 'B', '..', '.', '文档'), { minLength: 1, maxLength: 6 })
    const roots = fc.constantFrom('', '\\', 'D:\\', '\\\\host\\share\\')
    const path = fc
      .tuple(roots, segments, fc.constantFrom('/', '\\'))
      .map(([root, names, slash]) => root + names.join(slash))
    await fc.assert(
      fc.property(fc.constantFrom('C:/app', '//nas/data/app'), path, (base, text) => {
        const expected = win32
          .resolve(base, text)
          .replaceAll('\\', '/')
          .replace(/(?<!:)\/$/, '')
        expect(resolvePath(base, text)).toBe(expected)
      }),
      { seed: 7, numRuns: 500 },
    )
  })

  test('a share ignores case, and a WSL distribution does not', () => {
    expect(isWithin('//nas/Data/APP/a', '//nas/data/app')).toBe(true)
    expect(isWithin(`${WSL.replace('app', 'APP')}/a`, WSL)).toBe(false)
  })

  test('globs and system directories apply in a WSL distribution', () => {
    const directories = { workspace: WSL, home: 'C:/Users/me' }
    expect(new PathGlob(String.raw`secrets\*.pem`, directories).coversPath(`${WSL}/secrets/a.pem`)).toBe(true)
    expect(isSystemDirectory('//wsl.localhost/Ubuntu/etc', directories)).toBe(true)
    expect(isSystemDirectory(WSL, directories)).toBe(false)
  })

  describe.each([NULL_FILE_SYSTEM, { ...NULL_FILE_SYSTEM }])('as the workspace', (fileSystem) => {
    testEffectTable(
      {
        'Remove-Item src\\a.ts': 'delete src/a.ts',
        'cd src; Remove-Item ..\\a.ts': 'delete a.ts',
        'Remove-Item \\\\wsl$\\Ubuntu\\home\\me\\app\\a.ts': 'delete a.ts',
        'Remove-Item \\\\nas\\data\\a.ts': 'delete /data/a.ts on nas',
      },
      { tool: 'pwsh', places: { ...PLACES, workspace: WSL, home: 'C:/Users/me' }, fileSystem },
    )
  })
})

describe('a disk that ignores case', () => {
  const ROWS = {
    'cd SRC && git checkout -- a.ts': 'git-discard edits a.ts in src',
    'rm Src/A.TS': 'delete src/a.ts',
    'touch SRC/New.ts': 'create src/New.ts',
  }
  const entries = new Map([
    ['/ws/src', 'folder'],
    ['/ws/src/a.ts', 'file'],
  ])
  const fileSystem = {
    ...NULL_FILE_SYSTEM,
    getEntryKind: (path) => entries.get(path.toLowerCase()) ?? 'missing',
    getStoredName: (path) => (entries.has(path.toLowerCase()) ? path.toLowerCase().split('/').at(-1) : undefined),
  }
  testEffectTable(ROWS, { fileSystem })

  test("this machine's disk decides whether two names are the same file", () => {
    const directory = createDirectory()
    mkdirSync(join(directory, 'src'))
    writeFileSync(join(directory, 'src/a.ts'), '')
    const expected = existsSync(join(directory, 'SRC')) ? 'delete src/a.ts' : 'delete Src/A.TS'
    const places = resolveSessionDirectories(directory)
    expect(analyzeCommand('rm Src/A.TS', { places, fileSystem: NODE_FILE_SYSTEM })).toEqual([expected])
  })
})

test("runGit never starts a repository's own git program", async () => {
  const directory = createDirectory()
  for (const name of ['git', 'git.exe']) {
    writeFileSync(join(directory, name), '#!/bin/sh\necho impostor\n')
    chmodSync(join(directory, name), 0o755)
  }
  // Windows searches the working directory even without this entry.
  vi.stubEnv('PATH', `.${delimiter}${process.env.PATH}`)
  onTestFinished(() => void vi.unstubAllEnvs())
  expect(String(await runGit(directory, ['--version']))).toMatch(/^git version/)
})

test("a database asks macOS to flush the drive's cache", () => {
  const database = new Database(join(createDirectory(), 'a.db'), { name: 'a', migrations: [] })
  const setting = database.get('PRAGMA fullfsync')
  database.close()
  expect(setting).toEqual({ fullfsync: 1 })
})
