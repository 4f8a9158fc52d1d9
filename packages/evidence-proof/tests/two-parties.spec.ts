import { belay, buildPackages, requireProgram, scratchDir, scratchHome, scratchRepo } from '@dsh-belay/testkit'
import { beforeAll, beforeEach, describe, expect, it } from 'vitest'
import { readPublicKey } from '../src/case/keys.ts'
import { exportCase } from '../src/delivery/export.ts'
import { FIX_STEP, PASSPHRASE } from './cli-case.ts'
import { createLocalCase } from './local-case.ts'

beforeEach((test) => void requireProgram(test, 'bwrap'))

describe("a case with the client's acceptor key", () => {
  let client
  let contractor
  let delivery
  let proof
  let trustArgs
  beforeAll(async () => {
    await buildPackages(['cli'])
    const home = scratchHome()
    client = scratchDir()
    proof = (...args) => belay(['proof', ...args], { home, cwd: client, stdin: PASSPHRASE })
    await proof('keygen', client.path('keys'))
    contractor = await createLocalCase({ acceptorKey: readPublicKey(client.path('keys/acceptor.pub')) })
    await contractor.apply(FIX_STEP, {
      op: 'write',
      path: 'test/tax.test.js',
      content: "import test from 'node:test'\ntest('tax', () => {})\n",
    })
    await contractor.verify()
    delivery = (await exportCase(contractor.proofCase)).delivery
    trustArgs = ['--key', contractor.tempDir.path('keys/manager.pub')]
    contractor.repo.git('clone', '-q', '.', client.path('clone'))
  }, 180_000)

  it.each([
    'test/cart.test.js',
    'test/CART.test.js',
    'test/helper.js',
    'test/conftest.py',
    'test/__snapshots__/cart.test.js.snap',
  ])('%s stays frozen', async (path) => {
    await expect(contractor.apply({ op: 'write', path, content: '' })).rejects.toThrow('belongs to the frozen tests')
  })

  it('the contractor cannot accept the delivery', async () => {
    const { exitCode, stderr } = await proof('accept', delivery, '--keys', contractor.tempDir.path('keys'))

    expect([exitCode, stderr]).toEqual([2, expect.stringContaining('acceptor.key does not exist')])
  })

  it("`rerun` runs the frozen and the new tests in the client's clone", async () => {
    expect(await proof('rerun', delivery, ...trustArgs, '--cwd', client.path('clone'))).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining('VERIFIED: 3 tests passed'),
    })
  })

  it('`rerun` names a missing base commit', async () => {
    expect((await proof('rerun', delivery, ...trustArgs, '--cwd', scratchRepo({ a: '' }).dir)).stderr).toContain(
      'does not have the base commit',
    )
  })

  it("the client accepts with the manager's public key, and `verify` checks the acceptor", async () => {
    const keysArgs = ['--keys', client.path('keys')]
    const verifyAcceptor = (key) => proof('verify', delivery, ...trustArgs, '--accepted', '--acceptor', key)

    expect((await proof('accept', delivery, ...keysArgs)).stderr).toContain("give the manager's public key with --key")
    expect((await proof('accept', delivery, ...keysArgs, ...trustArgs)).exitCode).toBe(0)
    expect((await verifyAcceptor(client.path('keys/acceptor.pub'))).exitCode).toBe(0)
    expect((await verifyAcceptor(trustArgs[1])).stdout).toContain('INVALID: the work order names another acceptor')
  })
})

it('the verdict is UNKNOWN if every Go test is skipped', async (test) => {
  requireProgram(test, 'go')
  const { apply, verify } = await createLocalCase(
    { tests: { command: ['go', 'test', '-vet=off', './...'], timeoutSeconds: 120, minPassed: 1 } },
    {
      'go.mod': 'module shop\n',
      'cart_test.go': 'package shop\nimport "testing"\nfunc TestAdds(t *testing.T) { t.Skip() }\n',
    },
  )
  await apply({ op: 'write', path: 'src/notes', content: '' })

  expect(await verify()).toMatchObject({ verdict: 'UNKNOWN', reason: 'no tests ran', tests: { skipped: 1 } })
}, 150_000)
