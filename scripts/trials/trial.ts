/** Shared helpers of the installation trials, which run in temporary directories outside the checkout. */
import assert from 'node:assert/strict'
import { join } from 'node:path'
import {
  bash,
  createCleanupScope,
  type Home,
  REPO_ROOT,
  runHeadless,
  type ScratchRepo,
  say,
  scratchDir,
  scratchRepo,
  spawnProcess,
  tool,
} from '@dsh-belay/testkit'

export interface StepResult {
  name: string
  passed: boolean
  seconds: number
}

type StepRunner = <Result>(name: string, action: () => Promise<Result>) => Promise<Result>

/** Runs the steps until one fails, prints each, cleans up, and sets the exit code. */
export async function runTrial(
  steps: (runStep: StepRunner) => Promise<void>,
): Promise<{ passed: boolean; steps: StepResult[] }> {
  const results: StepResult[] = []
  const cleanUp = createCleanupScope()
  try {
    await steps(async (name, action) => {
      const startedMs = performance.now()
      let passed = false
      try {
        const result = await action()
        passed = true
        return result
      } finally {
        const seconds = Math.round((performance.now() - startedMs) / 1000)
        results.push({ name, passed, seconds })
        console.log(`${passed ? 'ok    ' : 'FAILED'} ${name} (${seconds} s)`)
      }
    })
    return { passed: true, steps: results }
  } catch (error) {
    console.error(error)
    process.exitCode = 1
    return { passed: false, steps: results }
  } finally {
    await cleanUp()
  }
}

/**
 * Returns a function that runs a command in `cwd` and returns its stdout, or throws with its output on a non-zero exit
 * code.
 */
export function createCommandRunner(cwd: string, env: NodeJS.ProcessEnv) {
  return async (program: string, ...args: string[]): Promise<string> => {
    const { exitCode, stdout, stderr } = await spawnProcess(program, args, { cwd, env }).exited
    assert.equal(exitCode, 0, `${program} ${args.join(' ')} failed:\n${stdout}${stderr}`)
    return stdout.trim()
  }
}

/** Creates a separate repository with the tree of this checkout's `revision` and no remote. */
export function copyRepository(revision = 'HEAD'): ScratchRepo {
  const copy = scratchRepo()
  copy.git('fetch', '--quiet', '--update-shallow', REPO_ROOT, 'HEAD')
  copy.git('read-tree', '--reset', '-u', revision === 'HEAD' ? 'FETCH_HEAD' : revision)
  copy.commit()
  return copy
}

/** `npm install --global`, into a temporary prefix. Returns the command's path. */
export async function installCli(packages: readonly string[], env: NodeJS.ProcessEnv): Promise<string> {
  const prefix = scratchDir().dir
  await createCommandRunner(prefix, env)(
    'npm',
    'install',
    '--global',
    '--prefix',
    prefix,
    '--no-audit',
    '--no-fund',
    ...packages,
  )
  return join(prefix, 'bin', 'belay')
}

/** Runs DSH with the headless profile of `home`, and asserts that `plugins` are active. */
export async function assertGuarded(home: Home, plugins: readonly string[]): Promise<void> {
  const workspace = scratchRepo({ 'a.txt': 'committed' }).write({ 'a.txt': 'edited' })
  const script = [tool('belay_status', {}), bash('git reset --hard'), say('Stopped.')]
  const run = await runHeadless(script, { home, workspace, keepProfile: true })
  assert.equal(run.exitCode, 0, run.stderr)
  // The panel shows the other plugins' sections, and has none of its own.
  assert.deepEqual(run.result(0).match(/^\S+/gm)?.sort(), plugins.filter((name) => name !== 'panel').sort())
  if (!plugins.includes('causal-gate')) return
  assert.match(run.result(1), /\[belay:.*a\.txt/s)
  assert.equal(workspace.read('a.txt'), 'edited')
}
