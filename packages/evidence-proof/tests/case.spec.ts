import { chmodSync, copyFileSync, existsSync, readdirSync, statSync, symlinkSync } from 'node:fs'
import { resolveSessionDirectories, sha256 } from '@dsh-belay/core-engine/internal'
import { requireProgram, scratchDir, scratchRepo } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { afterEach, describe, expect, it, vi } from 'vitest'
import { rollBackInterrupted } from '../src/case/apply-patch.ts'
import { Case } from '../src/case/case.ts'
import { tryHashFile } from '../src/case/file-state.ts'
import { initCase } from '../src/case/init.ts'
import { decryptKey } from '../src/case/keys.ts'
import { getStatus, runDiagnostics } from '../src/commands.ts'
import { FIX_STEP, PASSPHRASE, SHOP_FILES } from './cli-case.ts'
import { createLocalCase } from './local-case.ts'
import { createTempStorage } from './scripted-session.ts'

afterEach(() => vi.unstubAllEnvs())

describe('initCase', () => {
  it('rejects unsafe directories, globs and commands, and a dirty checkout', async () => {
    const [repo, tempDir] = [scratchRepo(SHOP_FILES), scratchDir()]
    const directories = { ...resolveSessionDirectories(repo.dir), dshHome: tempDir.path('dsh') }
    const request = {
      directory: tempDir.path('case'),
      keys: tempDir.path('keys'),
      writable: ['src'],
      tests: { command: ['node'] },
    }
    const initWith = (changes) => initCase({ ...request, ...changes }, directories, async () => PASSPHRASE)

    await expect(initWith({ keys: tempDir.path('case/keys') })).rejects.toThrow(
      'the keys must be kept outside the case',
    )
    await expect(initWith({ keys: tempDir.path('dsh/keys') })).rejects.toThrow("outside the host's home")
    await expect(initWith({ keys: repo.path('keys') })).rejects.toThrow('outside the workspace')
    await expect(initWith({ writable: ['../other'] })).rejects.toThrow('is not inside the workspace')
    await expect(initWith({ tests: { command: ['npm test'] } })).rejects.toThrow('as separate words')
    repo.write({ 'src/cart.js': 'edited' })
    await expect(initWith({})).rejects.toThrow('Commit or stash src/cart.js')
    expect(readdirSync(tempDir.dir)).toEqual([])
  })

  it('binds each key to its role, passphrase and work order, and rejects a case that contains a private key', async () => {
    const { tempDir, proofCase } = await createLocalCase({ writable: ['.\\src\\'] })
    const createDecryptCall = (changes) => () =>
      decryptKey(tempDir.path('keys'), 'acceptor', { passphrase: PASSPHRASE, order: proofCase.orderDigest, ...changes })

    expect(proofCase.order.writable).toEqual(['src'])
    expect(createDecryptCall({ passphrase: 'wrong' })).toThrow('the passphrase does not decrypt')
    expect(createDecryptCall({ order: sha256('') })).toThrow('made for another work order')
    copyFileSync(tempDir.path('keys/verifier.key'), tempDir.path('keys/acceptor.key'))
    expect(createDecryptCall({})).toThrow("as the acceptor's key")
    tempDir.write({ 'case/notes/backup.txt': tempDir.read('keys/manager.key') })
    await expect(Case.open(proofCase.directory)).rejects.toThrow(/holds a private key, .*backup\.txt/)
  })
})

it('getStatus and runDiagnostics report the configured case', async () => {
  const { repo, tempDir } = await createLocalCase()
  const createCli = (settings) => ({
    directories: resolveSessionDirectories(repo.dir),
    storage: createTempStorage(),
    loadSettings: async () => settings,
  })

  expect((await getStatus(createCli(undefined))).at(-1).value.en).toBe('none open (see "belay proof init")')
  expect((await getStatus(createCli({ case: tempDir.path('case') }))).at(-1).value).toBe(
    'UNKNOWN: the verifier has not run the tests',
  )
  expect(await runDiagnostics(createCli({ case: tempDir.dir }))).toMatchObject([
    { level: 'problem', text: expect.stringContaining('is not a case') },
    { level: 'ok', text: expect.stringContaining('To have Belay run `npm test`') },
  ])
})

describe('applyPatch', () => {
  it("enforces the work order's limits, and preserves line endings and file modes", async () => {
    const { repo, tempDir, apply } = await createLocalCase({}, { ...SHOP_FILES, 'src/run.sh': '\ufeffa\r\nb\r\nc\r\n' })
    const createWrites = (count, content = '') =>
      Array.from({ length: count }, (_, n) => ({ op: 'write', path: `src/${n}`, content }))
    symlinkSync(tempDir.dir, repo.path('src/link'))

    await expect(apply(...createWrites(5))).rejects.toThrow('touches 5 paths, and the limit is 4')
    await expect(apply(...createWrites(1, 'x'.repeat(10_000)))).rejects.toThrow('the limit is 10000')
    await expect(apply({ op: 'write', path: 'src/link/x', content: '' })).rejects.toThrow(/symbolic link/)
    await expect(apply({ op: 'write', path: 'src/.GIT/config', content: '' })).rejects.toThrow('escapes')
    await expect(apply({ op: 'rename', path: 'src/cart.js', to: 'src/run.sh' })).rejects.toThrow('already exists')
    await expect(apply({ op: 'edit', path: 'src/cart.js', old: 'a', new: 'b' })).rejects.toThrow('more than once')
    await expect(apply({ op: 'chmod' })).rejects.toThrow('the patch is malformed')
    repo.write({ 'src/cart.js': "the user's edit" })
    await expect(apply({ op: 'delete', path: 'src/cart.js' })).rejects.toThrow('changed without a receipt')

    await apply({ op: 'edit', path: 'src\\run.sh', old: 'a\nb', new: 'a\n$&' })
    chmodSync(repo.path('src/run.sh'), 0o755)
    await apply({ op: 'rename', path: repo.path('src/run.sh'), to: 'src/go.sh' })
    expect(repo.read('src/go.sh')).toBe('\ufeffa\r\n$&\r\nc\r\n')
    expect(statSync(repo.path('src/go.sh')).mode & 0o100).toBe(0o100)
  })

  it('rolls back when a write fails or the process exits before the receipt', async () => {
    const { repo, proofCase, apply } = await createLocalCase()

    const conflictingSteps = [
      { op: 'write', path: 'src/a', content: '' },
      { op: 'write', path: 'src/a/b', content: '' },
    ]
    await expect(apply(FIX_STEP, ...conflictingSteps)).rejects.toThrow()
    expect(repo.git('status', '--porcelain')).toBe('')

    const changes = [
      { path: 'src/cart.js', before: sha256(SHOP_FILES['src/cart.js']), after: sha256('half'), executable: false },
    ]
    proofCase.append('authorization', { at: Date.now(), session: 's', arguments: sha256(''), bytes: 1, changes })
    repo.write({ 'src/cart.js': 'half' })
    await Case.withCase(proofCase.directory, rollBackInterrupted)
    expect(repo.git('status', '--porcelain')).toBe('')
    expect((await proofCase.getState()).patchCount).toBe(0)
  })

  it('leaves file digests equal to the receipts for any sequence of steps', async () => {
    const { repo, proofCase, apply } = await createLocalCase()
    const paths = ['src/a', 'src/b c', 'src/文/d', 'src/cart.js']
    const path = fc.constantFrom(...paths)
    const step = fc.record({
      op: fc.constantFrom('write', 'write', 'delete', 'rename'),
      path,
      to: path,
      content: fc.string({ unit: 'grapheme' }),
    })

    await fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 3 }), async (steps) => {
        const before = paths.map((filePath) => tryHashFile(repo.dir, filePath))
        await apply(...steps).catch(() =>
          expect(paths.map((filePath) => tryHashFile(repo.dir, filePath))).toEqual(before),
        )
        for (const { path, after } of (await proofCase.getState()).changes.values())
          expect(tryHashFile(repo.dir, path)).toBe(after)
      }),
      { seed: 8, numRuns: 30 },
    )
    expect((await proofCase.getState()).patchCount).toBeGreaterThan(5)
  })
})

describe('verifyCase', () => {
  it('returns REFUTED for modified tests or out-of-scope changes, and UNKNOWN without a sandbox', async (test) => {
    const [git] = [requireProgram(test, 'git'), requireProgram(test, 'bwrap')]
    const { repo, apply, verify } = await createLocalCase()
    await apply(FIX_STEP)
    const verifyAfterWriting = async (files) => {
      repo.write(files)
      const { verdict, reason } = await verify()
      repo.git('checkout', '--', ...Object.keys(files))
      return `${verdict}: ${reason}`
    }

    expect(await verifyAfterWriting({ 'test/cart.test.js': '' })).toBe(
      'REFUTED: test/cart.test.js belongs to the frozen tests, and it was changed',
    )
    expect(await verifyAfterWriting({ 'package.json': '{}' })).toContain(
      'REFUTED: package.json belongs to the frozen tests',
    )
    expect(await verifyAfterWriting({ 'README.md': '' })).toContain('REFUTED: README.md is outside the writable paths')
    expect(await verifyAfterWriting({ 'src/unused.js': '' })).toBe('UNKNOWN: src/unused.js changed without a receipt')
    expect((await verify()).verdict).toBe('VERIFIED')

    const gitOnlyDirectory = scratchDir()
    symlinkSync(git, gitOnlyDirectory.path('git'))
    vi.stubEnv('PATH', gitOnlyDirectory.dir)
    expect(await verify()).toMatchObject({ verdict: 'UNKNOWN', reason: expect.stringContaining('there is no sandbox') })
  })

  it('hides the keys and the case from tests, and runs no repository code outside the sandbox', async (test) => {
    requireProgram(test, 'bwrap')
    const command = ['node', 'src/run.js']
    const { repo, tempDir, apply, verify } = await createLocalCase(
      { writable: ['lib'], mounts: ['deps'], tests: { command, timeoutSeconds: 2, minPassed: 2 } },
      { '.gitignore': 'deps\nsecret\n', '.gitattributes': '* filter=spy\n', 'src/run.js': "import('../lib/a.js')" },
    )
    repo.write({ 'deps/library': 'borrowed', secret: 'ignored' })
    for (const filter of ['clean', 'smudge'])
      repo.git('config', `filter.spy.${filter}`, `touch ${tempDir.path('filter-ran')}; cat`)
    const verifyWithSource = async (content) => {
      await apply({ op: 'write', path: 'lib/a.js', content })
      return verify()
    }

    const probedPaths = JSON.stringify([
      tempDir.path('keys/verifier.key'),
      tempDir.path('case/recorder.key'),
      'secret',
      'deps/library',
    ])
    const probeResult = await verifyWithSource(
      `console.log(${probedPaths}.map(require('fs').existsSync).join(), Object.keys(require('os').networkInterfaces()).join())`,
    )
    expect(probeResult).toMatchObject({
      verdict: 'UNKNOWN',
      reason: 'no tests ran',
      output: 'false,false,false,true lo\n',
    })
    expect((await verifyWithSource("require('node:test')('one', () => {})")).reason).toBe(
      'only 1 test passed, and the work order needs 2',
    )
    expect((await verifyWithSource('setInterval(() => {}, 100)')).reason).toBe('the tests did not finish in 2 seconds')
    expect(existsSync(tempDir.path('filter-ran'))).toBe(false)
  })
})
