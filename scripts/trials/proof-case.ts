import assert from 'node:assert/strict'
import { type belay, type Home, runHeadless, say, spawnProcess, toDirectoryPath, write } from '@dsh-belay/testkit'
import {
  createCliCase,
  createPatchCall,
  createRunTestsCall,
  FIX_STEP,
} from '../../packages/evidence-proof/tests/cli-case.ts'

/**
 * Creates, verifies and accepts a signed delivery with the installed `bin` and the profile in `home`. Requires
 * bubblewrap.
 */
export async function runProofCase(home: Home, bin: string): Promise<void> {
  const run: typeof belay = (args, { cwd = home, stdin } = {}) =>
    spawnProcess(bin, args, { cwd: toDirectoryPath(cwd), env: home.env, stdin }).exited
  const { tempDir, caseDirectory, enforce, proof, verify, startVerifier } = await createCliCase({ home, run, bin })
  await startVerifier()

  const script = [
    write('src/new.js', ''),
    createRunTestsCall(),
    createPatchCall(FIX_STEP),
    createRunTestsCall(),
    say('All 2 tests pass.'),
  ]
  const session = await runHeadless(script, { ...enforce, keepProfile: true })
  assert.match(session.result(0), /\[belay:proof-enforced]/)
  assert.match(session.result(1), /REFUTED/)
  assert.match(session.result(3), /VERIFIED: 2 tests passed/)

  const delivery = tempDir.path('delivery')
  await proof('export', caseDirectory, delivery)
  assert.equal((await verify(delivery, '--accepted')).exitCode, 1)
  await proof('accept', delivery)
  const { exitCode, stdout, stderr } = await verify(delivery, '--accepted')
  assert.equal(exitCode, 0, stdout + stderr)
}
