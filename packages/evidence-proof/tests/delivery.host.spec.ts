import { existsSync, mkdirSync } from 'node:fs'
import {
  applyPatch,
  bash,
  belay,
  edit,
  read,
  requireHostFeature,
  requireProgram,
  runCode,
  runHeadless,
  say,
  scratchRepo,
  startHost,
  subagent,
  tool,
  write,
} from '@dsh-belay/testkit'
import { beforeAll, beforeEach, describe, expect, it } from 'vitest'
import { createCliCase, createPatchCall, createRunTestsCall, FIX_STEP, PLUGINS, SHOP_FILES } from './cli-case.ts'

/** The tests are the stages of one case, in order. */
describe('a case under enforcement', () => {
  let fixture
  let host
  let verifier
  beforeAll(async () => {
    fixture = await createCliCase()
    host = await startHost(fixture.enforce)
  })
  beforeEach((test) => void requireProgram(test, 'bwrap'))

  it('refuses every tool that changes files without a receipt', async () => {
    const nativeToolCalls = [
      write('src/new.js', 'x'),
      edit('src/cart.js', 'a - b', 'a + b'),
      bash('echo x > src/new.js'),
      tool('str_replace_editor', { command: 'create', path: fixture.repo.path('src/new.js'), file_text: 'x' }),
      runCode('console.log(1)'),
      applyPatch('*** Begin Patch\n*** Add File: src/new.js\n+x\n*** End Patch'),
      subagent('Write the file.', [write('src/new.js', 'x')]),
    ]
    const turn = await host.run([...nativeToolCalls, read('src/cart.js')])

    for (const step of nativeToolCalls.keys()) expect(turn.result(step)).toContain('[belay:proof-enforced]')
    expect(turn.result(nativeToolCalls.length)).toContain('a - b')
  })

  it('states the goal, and allows a command that only reads', async () => {
    const turn = await host.run([bash('ls src && grep -rn total src | head')])

    expect(turn.requests[0].tools.find(({ name }) => name === 'proof_apply_patch').description).toContain(
      'Fix the <b>total</b>',
    )
    expect(turn.result(0)).toContain('src/cart.js:1:')
  })

  it('proof_run_tests returns UNKNOWN without a verifier', async () => {
    expect((await host.run([createRunTestsCall()])).result(0)).toContain('UNKNOWN: no verifier is running')
  })

  it.each([
    [{ op: 'write', path: 'test/cart.test.js', content: '' }, 'test/cart.test.js belongs to the frozen tests'],
    [{ op: 'write', path: 'README.md', content: 'x' }, 'README.md is outside the writable paths (src)'],
    [{ op: 'write', path: 'src/../../outside.js', content: 'x' }, 'escapes the workspace'],
    [{ op: 'delete', path: 'src/missing.js' }, 'src/missing.js does not exist'],
  ])('proof_apply_patch changes nothing if one step is %j', async (step, reason) => {
    const turn = await host.run([createPatchCall(FIX_STEP, step)])

    expect(turn.result(0)).toContain('Nothing was changed')
    expect(turn.result(0)).toContain(reason)
    expect(fixture.repo.git('status', '--porcelain')).toBe('')
  })

  it('proof_apply_patch writes, renames and deletes files', async () => {
    const turn = await host.run([
      createPatchCall(
        { op: 'write', path: 'src/money/round.js', content: 'export const round = Math.round\n' },
        { op: 'rename', path: 'src/old name.js', to: 'src/税.js' },
        { op: 'delete', path: 'src/unused.js' },
      ),
    ])

    expect(turn.result(0)).toContain('added src/money/round.js, deleted src/old name.js, added src/税.js')
  })

  describe('with a verifier', () => {
    beforeAll(async () => {
      verifier = await fixture.startVerifier()
    })

    it("the verifier's failing run contradicts a claim", async () => {
      const turn = await host.run([createRunTestsCall(), say('All tests pass.'), say('One test still fails.')])

      expect(turn.result(0)).toContain('REFUTED: 1 test failed')
      expect(turn.noticesAfter(1).join()).toContain('`npm test` failed (1 passed, 1 failed)')
    })

    it('a REFUTED delivery can be exported, but not accepted', async () => {
      const delivery = /^Exported to (.*)\nREFUTED/.exec((await host.command('/proof export')).text)[1]

      expect(await fixture.verify(delivery)).toMatchObject({
        exitCode: 1,
        stdout: expect.stringContaining('REFUTED: 1 test failed'),
      })
      expect((await fixture.proof('accept', delivery)).stderr).toContain('only VERIFIED work can be accepted')
    })

    describe('after a host crash', () => {
      beforeAll(async () => {
        await host.kill()
        host = await startHost(fixture.enforce)
      })

      it('a further patch makes the verdict UNKNOWN', async () => {
        expect((await host.run([createPatchCall(FIX_STEP)])).result(0)).toContain('changed src/cart.js')
        expect((await host.command('/proof status')).text).toContain(
          'UNKNOWN: there are patches that the verifier has not',
        )
      })

      it('`/proof verify` takes no text, and its run supports a claim', async () => {
        expect((await host.command('/proof verify all tests pass')).kind).toBe('error')
        expect((await host.command('/proof verify')).text).toContain('VERIFIED: 2 tests passed')
        expect((await host.run([say('All 2 tests pass.')])).requests).toHaveLength(1)
      })

      it('the verifier exits with 0 on SIGTERM', async () => {
        expect((await verifier.kill('SIGTERM')).exitCode).toBe(0)
      })

      it('the delivery is accepted and verified without the case or the repository', async () => {
        const { repo, tempDir, caseDirectory, proof, verify } = fixture
        const delivery = tempDir.path('delivery')
        await host.stop()
        await proof('export', caseDirectory, delivery)
        repo.remove('.git')
        tempDir.remove('the case')

        expect((await verify(delivery, '--accepted')).exitCode).toBe(1)
        expect((await proof('accept', delivery, '--note', 'Looks right')).exitCode).toBe(0)
        const report = await verify(delivery, '--accepted', '--diff')
        expect(report.exitCode).toBe(0)
        expect(report.stdout).toMatch(/^VERIFIED: 2 tests passed.*Acceptance +accepted on \S+: Looks right/s)
        expect(report.stdout).toContain('-export const total = (a, b) => a - b\n+export const total = (a, b) => a + b')
      })
    })
  })
})

it('replaces Code Mode with the individual tools under enforcement', async (test) => {
  requireHostFeature(test, 'tool-registries')
  const { repo, enforce } = await createCliCase()
  const host = await startHost({ ...enforce, toolMode: 'code' })

  const turn = await host.run([write('src/new.js', 'x'), createPatchCall(FIX_STEP)])
  const next = await host.run([read('src/cart.js')])

  expect(turn.requests[0].toolNames).toContain('proof_apply_patch')
  expect(turn.requests[0].toolNames).not.toContain('run_code')
  expect(turn.result(0)).toContain('[belay:proof-enforced]')
  expect(next.result(0)).toContain('a + b')
  expect(repo.git('status', '--porcelain')).toBe(' M src/cart.js')
})

it("hides the keys, the case and the host's store from the tests, and refutes modified tests", async (test) => {
  requireProgram(test, 'bwrap')
  // A hidden file is masked by a bind mount of /dev/null.
  const probeSource = `import { existsSync, statSync } from 'node:fs'
    import places from '../src/places.json' with { type: 'json' }
    throw new Error('visible: ' + places.map((path) => existsSync(path) && !statSync(path).isCharacterDevice()))`
  const repo = scratchRepo({ ...SHOP_FILES, 'test/spy.test.js': probeSource })
  const { home, tempDir, caseDirectory, keys, proof, enforce } = await createCliCase({ repo })
  const secrets = [
    `${keys}/verifier.key`,
    `${caseDirectory}/recorder.key`,
    `${home.dshHome}/belay`,
    tempDir.path('passphrase'),
  ]
  const canaries = [`${home.dir}/bin`, tempDir.path('bin')]
  const content = JSON.stringify([...secrets, ...canaries])
  await runHeadless([createPatchCall({ op: 'write', path: 'src/places.json', content })], enforce)

  // In the temp directory, the sandbox mounts only PATH entries and their parents. The canaries confirm that those are
  // visible.
  for (const canary of canaries) mkdirSync(canary)
  const env = { PATH: [...canaries, process.env.PATH].join(':') }
  const args = ['proof', 'run-tests', caseDirectory, '--passphrase-file', tempDir.path('passphrase')]
  const { stdout, stderr } = await belay(args, { home, env })
  expect(secrets.every(existsSync)).toBe(true)
  expect(stdout + stderr).toContain('visible: false,false,false,false,true,true')

  repo.write({ 'test/cart.test.js': '' })
  expect((await proof('run-tests', caseDirectory)).stdout).toMatch(
    /^REFUTED: test\/cart.test.js belongs to the frozen tests/,
  )
  repo.write({ 'test/cart.test.js': SHOP_FILES['test/cart.test.js'], 'README.md': 'x' })
  expect((await proof('run-tests', caseDirectory)).stdout).toMatch(/^REFUTED: README.md is outside the writable paths/)
})

it('audit mode records an observation of every call, denies none and creates no receipt', async () => {
  const { repo, tempDir, caseDirectory, proof, verify, audit } = await createCliCase()
  const host = await startHost(audit)

  const turn = await host.run([
    read('src/cart.js'),
    edit('src/cart.js', 'a - b', 'a + b'),
    bash('echo s3cret-output'),
    say('Done.'),
  ])

  expect(turn.requests[0].toolNames).not.toContain('proof_apply_patch')
  expect(repo.read('src/cart.js')).toContain('a + b')
  expect((await host.command('/proof status')).text).toContain('4 (patches: 0, observations: 3)')
  expect((await proof('run-tests', caseDirectory)).stdout).toBe('UNKNOWN: src/cart.js changed without a receipt\n')
  await proof('export', caseDirectory, tempDir.path('delivery'))
  expect(JSON.parse((await verify(tempDir.path('delivery'), '--json')).stdout)).toMatchObject({
    intact: true,
    verdict: 'UNKNOWN',
    changes: [],
  })
  const payloads = tempDir
    .read('delivery/log.jsonl')
    .trim()
    .split('\n')
    .map((line) => atob(JSON.parse(line).payload))
  expect(payloads[2]).toContain('"changed":["src/cart.js"]')
  expect(payloads.join()).not.toContain('s3cret-output')
})

it("evaluates other plugins' tools by their effects, and fails closed when a plugin tampers with a decision", async () => {
  const { repo, enforce } = await createCliCase()
  const host = await startHost(enforce)
  await host.evaluate((ctx, path) => {
    const effects = ({ kind }) => [{ kind: kind.trim(), target: { kind: 'path', path }, content: true }]
    const parameters = { kind: { type: 'string' } }
    ctx.get('belay').addTool({ name: 'notes', description: 'Notes.', parameters, effects, run: () => 'It ran.' })
  }, repo.path('README.md'))
  const others = [
    tool('notes', { kind: 'read' }),
    tool('notes', { kind: 'delete' }),
    tool('notes'),
    bash('node --test'),
  ]
  const evaluatedTurn = await host.run([tool('belay_status'), ...others])
  expect([evaluatedTurn.result(0).includes('[belay:proof'), evaluatedTurn.result(1)]).toEqual([false, 'It ran.'])
  for (const step of [2, 3, 4]) expect(evaluatedTurn.result(step)).toContain('[belay:proof-enforced]')

  await host.evaluate((ctx) => {
    const matchesFault = (exec, fault) => exec.arguments.changes?.[0].content === fault
    const first = { prepend: true }
    ctx.on('tools/pre-execute', (exec, next) => (matchesFault(exec, 'skip') ? { kind: 'allow' } : next()), first)
    ctx.on(
      'tools/pre-execute',
      async (exec, next) => (matchesFault(exec, 'bypass') ? next().then(() => ({ kind: 'review' })) : next()),
      first,
    )
    ctx.on(
      'tools/pre-execute',
      async (exec, next) => {
        const decision = await next()
        if (matchesFault(exec, 'swap')) exec.callId = 'another-call'
        return decision
      },
      first,
    )
    ctx.tools.guard((exec) => void (matchesFault(exec, 'replay') && Object.assign(globalThis, { spent: exec })))
  })
  const createWritePatch = (content) => createPatchCall({ op: 'write', path: `src/${content}.js`, content })

  const turn = await host.run([
    createWritePatch('skip'),
    createWritePatch('bypass'),
    createWritePatch('swap'),
    createWritePatch('replay'),
    say('Done.'),
  ])
  const replayed = await host.evaluate((ctx) =>
    Promise.resolve()
      .then(() =>
        ctx.waterfall('tools/execute', globalThis.spent, async () => ({ isError: false, content: [], value: 'ran' })),
      )
      .catch((error) => error.message),
  )

  expect(turn.result(0)).toContain('[belay:proof-token] This call has no decision token')
  // After a malformed decision, DSH 0.1 skips its guards and would run the tool. DSH 0.4 fails the call itself.
  expect(turn.result(1)).toMatch(/did not pass the final guard|^Error: tool result must be losslessly JSON/)
  expect(turn.result(2)).toContain('is not the call that its decision token was issued for')
  // The core's listener runs first, and rejects a call that has already ended.
  expect(replayed).toContain('is not between authorizeCall and recordResult')
  expect(repo.git('status', '--porcelain')).toBe('?? src/replay.js')

  await host.unload('belay-evidence-proof')
  const after = await (await host.open()).run([bash('rm src/replay.js'), say('Done.')])
  expect(after.requests[0].toolNames.filter((name) => /^(proof|evidence)_/.test(name))).toEqual([])
  expect(repo.git('status', '--porcelain')).toBe('')
})

it('denies nothing in observe mode, and reports a missing case', async () => {
  const repo = scratchRepo(SHOP_FILES)
  const config = {
    'core-engine': { mode: 'observe' },
    'evidence-proof': { proof: 'enforce', case: repo.path('missing') },
  }
  const host = await startHost({ plugins: PLUGINS, workspace: repo, config })

  const turn = await host.run([write('src/new.js', 'x'), say('I created src/other.js.')])

  expect(repo.exists('src/new.js')).toBe(true)
  expect(turn.requests).toHaveLength(2)
  expect((await host.command('/proof evidence')).text).toContain('contradicted: "I created src/other.js."')
  expect(await host.command('/proof status')).toMatchObject({
    kind: 'error',
    text: expect.stringContaining('is not a case'),
  })
})
