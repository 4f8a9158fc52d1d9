import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import {
  belay,
  type Home,
  REPO_ROOT,
  type ScratchRepo,
  scratchDir,
  scratchHome,
  scratchRepo,
  spawnProcess,
  tool,
} from '@dsh-belay/testkit'
import { parse } from 'yaml'

/** Fixtures that drive a case through the CLI non-interactively. They do not depend on a test runner. */

export const PASSPHRASE = 'correct horse 电池'
export const PLUGINS = ['core-engine', 'evidence-proof']

/** A project in which one of two tests fails until `FIX_STEP` is applied. */
export const SHOP_FILES = {
  'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }\n',
  'README.md': '# Shop\n',
  'src/cart.js': 'export const total = (a, b) => a - b\n',
  'src/old name.js': 'export const 税率 = 0.2\n',
  'src/unused.js': 'export {}\n',
  'test/cart.test.js': `import assert from 'node:assert'
import test from 'node:test'
import { total } from '../src/cart.js'

test('adds', () => assert.equal(total(2, 3), 5))
test('keeps zero', () => assert.equal(total(2, 0), 2))
`,
}
export const FIX_STEP = { op: 'edit', path: 'src/cart.js', old: 'a - b', new: 'a + b' }

export const createPatchCall = (...changes: object[]) => tool('proof_apply_patch', { changes })
export const createRunTestsCall = () => tool('proof_run_tests')

export interface CaseOptions {
  repo?: ScratchRepo
  home?: Home
  /** Runs the `belay` command. Default: this repository's build. */
  run?: typeof belay
  /** The path of the `belay` script, used to start the long-running verifier. */
  bin?: string
}

export async function createCliCase({
  repo = scratchRepo(SHOP_FILES),
  home = scratchHome(),
  run = belay,
  bin = join(REPO_ROOT, 'packages/cli/dist/bin.js'),
}: CaseOptions = {}) {
  const tempDir = scratchDir({ passphrase: `${PASSPHRASE}\n` })
  const caseDirectory = tempDir.path('the case')
  const proof = (...args: string[]) => run(['proof', ...args], { home, cwd: repo, stdin: PASSPHRASE })
  const initResult = await proof(
    'init',
    caseDirectory,
    '--json',
    '--goal',
    'Fix the <b>total</b>',
    '--writable',
    'src',
    '--',
    'npm',
    'test',
  )
  if (initResult.exitCode !== 0) throw new Error(`belay proof init failed: ${initResult.stderr}`)
  const { keys, patch: patchFile } = JSON.parse(initResult.stdout) as { keys: string; patch: string }
  const audit = { plugins: PLUGINS, workspace: repo, home, env: { BELAY_CASE: caseDirectory } }
  return {
    repo,
    home,
    tempDir,
    caseDirectory,
    keys,
    proof,
    /** Options for `startHost` and `runHeadless`. */
    audit,
    enforce: { ...audit, patch: parse(readFileSync(patchFile, 'utf8')) as object[] },
    verify: (delivery: string, ...args: string[]) =>
      proof('verify', delivery, '--key', join(keys, 'manager.pub'), ...args),
    async startVerifier() {
      const args = [
        bin,
        'proof',
        'run-tests',
        '--watch',
        caseDirectory,
        '--passphrase-file',
        tempDir.path('passphrase'),
      ]
      const verifier = spawnProcess(process.execPath, args, { cwd: tempDir.dir, env: home.env })
      const exit = await Promise.race([
        once(verifier.child.stdout as NodeJS.ReadableStream, 'data').then(() => undefined),
        verifier.exited,
      ])
      if (exit) throw new Error(`the verifier did not start: ${exit.stderr}`)
      return verifier
    },
  }
}
