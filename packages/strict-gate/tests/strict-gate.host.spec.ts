import { readFileSync } from 'node:fs'
import { estimateTokens } from '@dsh-belay/core-engine/internal'
import {
  applyPatch,
  bash,
  belay,
  edit,
  read,
  requireHostFeature,
  runCode,
  say,
  scratchDir,
  scratchHome,
  scratchRepo,
  startHost,
  startWeb,
  tool,
  write,
} from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'

const plugins = ['core-engine', 'strict-gate']
const CART_SOURCE = 'export function total(a, b) {\n  return a + b\n}\n'
/** A script whose effects the analyzer cannot determine from the call. */
const REPLACE_SCRIPT = `const fs = require('node:fs'), [path, from, to] = process.argv.slice(2)
fs.writeFileSync(path, fs.readFileSync(path, 'utf8').replace(from, to))`
const LOOP_NOTICE = /\[belay:(?:loop|repeated-failure)]/
const config = {
  'strict-gate': {
    leanCommand: 'no-such-lean',
    protectedTools: ['write', 'edit', 'mcp__files__patch'],
    criticalPaths: [
      'src/core/**',
      { glob: 'src/pay/**', command: 'sh check.sh' },
      { glob: 'src/tax/**', command: 'sh run.sh', specs: ['run.sh', 'cases/**'], mayWriteWorkspace: true },
      { glob: 'src/escape/**', command: 'touch escaped.txt' },
    ],
  },
}

describe('on the real host', () => {
  let host
  beforeAll(async () => {
    host = await startHost({ plugins, config, workspace: scratchRepo({ 'a.txt': 'a' }), answers: [] })
  })

  async function openProject(files = {}) {
    const repo = scratchRepo({
      'src/core/cart.js': CART_SOURCE,
      'src/pay/fee.js': CART_SOURCE,
      'check.sh': 'exit 0\n',
      ...files,
    })
    return { repo, session: await host.open({ cwd: repo.dir }) }
  }
  const getLoopNoticeSteps = (turn) =>
    turn.results.flatMap((_, step) => (LOOP_NOTICE.test(turn.noticesAfter(step).join()) ? step : []))

  it('reports a repeated failure at the threshold and after each cooldown, ignoring description and path', async () => {
    const { session } = await openProject()
    const turn = await session.run(
      [1, 2, 3, 4, 5, 6].map((n) => bash(`cat  notes${n}.md`, { description: `try ${n}` })),
    )
    expect(getLoopNoticeSteps(turn)).toEqual([2, 5])
    expect(turn.noticesAfter(2).join()).toContain(
      '[belay:repeated-failure] The same failure has come 3 times, last from `cat notes3.md`. Category: missing file. ' +
        'List the directory or search for the name instead of guessing paths. Change course: do not try it again as it is.',
    )
  })

  it('counts a failure masked by a pipe, but not a log that quotes a failure', async () => {
    const { session } = await openProject({
      'package.json': JSON.stringify({ scripts: { test: 'node a.test.js' } }),
      'a.test.js': "require('node:test')('adds', () => require('node:assert').equal(1, 2))",
      'old.log': '3 failed in 0.1s\nnpm error x\nbash: line 1: cargo: command not found\n',
    })
    const repeatThreeTimes = (command) => [40, 50, 60].map((lines) => bash(`${command} -${lines}`))
    const turn = await session.run([
      ...repeatThreeTimes('npm test 2>&1 | tail'),
      ...repeatThreeTimes('cat old.log | tail'),
      ...repeatThreeTimes('no-such-program 2>&1 | head'),
    ])
    expect(getLoopNoticeSteps(turn)).toEqual([2, 8])
    expect(turn.noticesAfter(2).join()).toContain('Category: failing test')
  })

  it('reports alternating calls, but not edits and tests that make progress', async () => {
    const { session } = await openProject({ 'left.txt': '9', 'test.sh': 'echo "$(cat left.txt) failed"; exit 1' })
    const cycleCalls = [read('left.txt'), bash('ls src')]
    expect(getLoopNoticeSteps(await session.run([...cycleCalls, ...cycleCalls, ...cycleCalls]))).toEqual([5])
    const cycles = [4, 3, 2, 1].flatMap((remaining) => [write('left.txt', `${remaining}`), bash('sh test.sh')])
    expect(getLoopNoticeSteps(await session.run(cycles))).toEqual([])
  })

  const SYNTAX_FILES = {
    'app.py': 'def f():\n    return 1\n',
    'old.js': 'let a = 1\nlet a = 2\n',
    'conf.toml': 'a = 1\n',
    'swap.cjs': REPLACE_SCRIPT,
  }

  it.each([
    [
      'write',
      write('购物 车.ts', '\ufeffconst a = 1\r\nconst 价格: = 2\r\n'),
      '[belay:syntax] This change introduced 1 syntax error:\n购物 车.ts:2:11: ',
    ],
    ['sed', bash("sed -i 's/():/()/' app.py"), 'app.py:1:8: '],
    ['a redirect', bash(`echo '{"a": 1,}' > data.json`), 'data.json:1:9: '],
    ['an opaque program', bash('node swap.cjs conf.toml 1 ='), /conf\.toml:1:\d+: /],
    ['a binary file', bash("printf 'a\\0b' > blob.js"), 'Unchecked: blob.js: it is binary'],
    ['a large file', bash("yes '// long' | head -c 3000000 > big.js"), 'Unchecked: big.js: it is larger than 2 MiB'],
    ['deep nesting', write('deep.js', '['.repeat(50_000)), 'Unchecked: deep.js: it nests too deeply'],
    [
      'a large file with an invalid regex',
      write('long.js', `f(/(/)\n${'f()\n'.repeat(5000)}`),
      'long.js:1:3: Invalid regular',
    ],
  ])('appends the syntax check to the result for %s, and creates no other file', async (_, step, expected) => {
    const { repo, session } = await openProject(SYNTAX_FILES)
    expect((await session.run([step])).result(0)).toMatch(expected)
    expect(repo.git('status', '--porcelain', '--ignored').trim().split('\n')).toHaveLength(1)
  })

  it('reports neither an existing syntax error nor a new, empty file', async () => {
    const { session } = await openProject(SYNTAX_FILES)
    const turn = await session.run([bash("sed -i '1i // note' old.js; touch later.json")])
    expect(turn.result(0)).not.toContain('[belay:syntax]')
  })

  it('strict_check reports the syntax and the protection of each path', async () => {
    const { session } = await openProject(SYNTAX_FILES)
    const turn = await session.run([tool('strict_check', { paths: ['old.js', 'src\\core\\cart.js', 'gone.js'] })])
    expect(turn.result(0)).toMatch(
      /old\.js:2:5: .*\nsrc\/core\/cart\.js: syntax ok\n.*no specification.*\ngone\.js: unchecked/,
    )
  })

  describe('with a protected file that has no specification', () => {
    const attempts = [
      ['a write', write('src/core/cart.js', '// gone')],
      ['an edit', edit('src/core/cart.js', 'a + b', 'a - b')],
      ['sed with a glob', bash('sed -i s/+/-/ src/core/*.js')],
      ['a redirect after cd', bash('cd src && echo x >> core/cart.js')],
      ['rm of an ancestor directory', bash('rm -rf src')],
      ['mv of its directory', bash('mv src/core elsewhere')],
      ['cp into its directory', bash('cp other/cart.js src/core/')],
      ['a recursive cp', bash('cp -r other/. src/core')],
      ['find -delete', bash("find . -name 'cart.js' -delete")],
      ['a write of a new sibling file', write('src/core/new.js', CART_SOURCE)],
    ]
    let repo
    let turn
    beforeAll(async () => {
      const project = await openProject({ 'other/cart.js': 'other' })
      repo = project.repo
      turn = await project.session.run([
        read('src/core/cart.js'),
        ...attempts.map(([, step]) => step),
        write('src/core/cart.spec.lean', 'theorem t : True := trivial\n'),
        edit('src/core/cart.js', 'a + b', 'a - b'),
        tool('strict_gate_status', { action: 'targets', path: 'src/core/cart.js' }),
        tool('strict_gate_status', { action: 'status' }),
      ])
    })

    it.each(attempts.map(([name], index) => [name, index + 1]))('the gate denies %s', (_, step) => {
      expect(turn.result(step)).toMatch(/\[belay:critical-path].*no specification/)
    })

    it('the denied calls leave the file unchanged', () => {
      expect(repo.read('src/core/cart.js')).toBe(CART_SOURCE)
    })

    it('repeated denials produce a notice of the category "refused"', () => {
      expect(turn.noticesAfter(2).join() + turn.noticesAfter(5).join()).toContain('Category: refused')
    })

    it('the gate allows writing a specification, but does not accept it without Lean', () => {
      expect(turn.result(12)).toContain('cart.spec.lean is unchecked, so not accepted: Lean is not installed')
    })

    it('strict_gate_status with the action "targets" names the glob, the verifier and the new specification', () => {
      expect(turn.result(13)).toBe(
        'src/core/cart.js is protected by src/core/**, verified by Lean. Specification: src/core/cart.spec.lean.',
      )
    })

    it('strict_gate_status with the action "status" counts every denial and specification check', () => {
      expect(turn.result(14)).toMatch(
        /Failures: 11\n.*Notices: [1-9]\n.*Refusals: 11\n.*Repairs: 0\n.*Spec checks: 1\n/,
      )
    })
  })

  describe('with a committed verifier command', () => {
    const appendComment = (text) => bash(`echo // ${text} >> src/pay/fee.js`)

    it('the gate allows a change while the verifier passes, and denies one with its output once it fails', async () => {
      const { repo, session } = await openProject()
      const turn = await session.run([
        appendComment('one'),
        bash('echo "echo fee.js:2: too high; exit 3" > check.sh'),
        appendComment('two'),
      ])
      expect(turn.result(2)).toContain('`sh check.sh` is rejected:\nexit code 3\nfee.js:2: too high')
      expect(turn.questions).toEqual([])
      expect(repo.read('src/pay/fee.js')).toBe(`${CART_SOURCE}// one\n`)
    })

    it('the gate prompts until the user approves a verifier that the agent rewrote and committed', async () => {
      const { repo, session } = await openProject()
      await host.answer(['reject', 'approved'])
      const turn = await session.run([
        appendComment('unchanged'),
        bash('echo true > check.sh && git -c user.name=a -c user.email=a@example.com commit -qam weaken'),
        appendComment('rejected'),
        appendComment('approved'),
        appendComment('later'),
      ])
      expect(turn.result(2)).toContain('check.sh changed since it was committed')
      expect(turn.questions).toHaveLength(2)
      expect(repo.read('src/pay/fee.js')).toBe(`${CART_SOURCE}// unchanged\n// approved\n// later\n`)
    })

    it('the sandbox fails a verifier that writes to the workspace', async () => {
      const { repo, session } = await openProject({ 'src/escape/a.txt': 'a' })
      expect((await session.run([bash('echo b > src/escape/a.txt')])).result(0)).toContain('Read-only file system')
      expect(repo.exists('escaped.txt')).toBe(false)
    })
  })

  it('denies git commands and protectedTools calls only if they change a protected file', async () => {
    const { repo, session } = await openProject()
    repo.write({ 'src/core/cart.js': `${CART_SOURCE}// second\n` }).commit('second')
    const deniedCalls = [
      bash('git rm -q src/core/cart.js'),
      bash('git -C src rm -rqf core'),
      bash('git --no-pager rm "*.js"'),
      bash('git checkout HEAD~1 -- src/core/cart.js'),
      bash('git restore --source=HEAD~1 .'),
      bash('git mv src/core/cart.js cart.js'),
      tool('mcp__files__patch', { files: [{ path: 'src\\core\\cart.js' }] }),
      tool('mcp__files__patch', { path: 'src/core/cart.js' }),
    ]
    const allowedCalls = [
      bash('git checkout -- .'),
      bash('git checkout HEAD~1 -- src/pay check.sh'),
      bash('git rm -n src/core/cart.js'),
      bash('git rm -q --cached src/core/cart.js'),
      tool('mcp__files__patch', { path: 'notes.md' }),
    ]
    const turn = await session.run([...deniedCalls, ...allowedCalls])
    expect(turn.results.map((_, step) => turn.result(step).includes('[belay:critical-path]'))).toEqual([
      ...deniedCalls.map(() => true),
      ...allowedCalls.map(() => false),
    ])
    expect(repo.read('src/core/cart.js')).toBe(`${CART_SOURCE}// second\n`)
  })

  it("caches a command's result by its `specs`, and honors `mayWriteWorkspace`", async () => {
    const { repo, session } = await openProject({
      'src/tax/a.txt': '',
      'run.sh': 'echo run >> runs.log',
      'cases/1.txt': '1',
    })
    await host.answer(['reject'])
    const turn = await session.run([
      bash('echo one >> src/tax/a.txt'),
      bash('echo two >> src/tax/a.txt'),
      bash('rm cases/1.txt'),
      bash('echo three >> src/tax/a.txt'),
    ])
    expect(turn.result(3)).toContain('cases/1.txt changed since it was committed')
    expect(repo.read('src/tax/a.txt')).toBe('one\ntwo\n')
    expect(repo.read('runs.log')).toBe('run\nrun\n')
    expect(turn.noticesAfter(0).join()).not.toContain('belay:')
  })

  describe('after an opaque program introduces a syntax error in a protected file', () => {
    let repo
    let turn
    beforeAll(async () => {
      const project = await openProject({ 'swap.cjs': REPLACE_SCRIPT })
      repo = project.repo
      turn = await project.session.run([
        bash('node swap.cjs src/core/cart.js "b) {" "b {"'),
        read('src/core/cart.js'),
        write('src/core/cart.js', `// fixed\n${CART_SOURCE.replace('+', '-')}`),
        edit('src/core/cart.js', 'b {', 'b ) {'),
        edit('src/core/cart.js', 'a + b', 'a - b'),
        tool('strict_gate_status', {}),
        bash('node swap.cjs src/core/cart.js + -'),
      ])
    })

    it('the gate reports the syntax error and the unchecked change', () => {
      expect(turn.result(0)).toContain('src/core/cart.js:1:')
      expect(turn.noticesAfter(0).join()).toContain('were changed without a check: src/core/cart.js')
    })

    it('the gate denies a repair that also changes other lines', () => {
      expect(turn.result(2)).toContain('[belay:critical-path]')
    })

    it('the gate allows and counts a minimal repair', () => {
      expect(turn.result(3)).not.toContain('belay:')
      expect(turn.result(5)).toContain('Repairs: 1')
    })

    it('the gate denies a further edit of the repaired file', () => {
      expect(turn.result(4)).toContain('[belay:critical-path]')
    })

    it('belay undo with the id of a second opaque change restores the repaired file', async () => {
      const [, id] = /`belay undo (\w+)`/.exec(turn.noticesAfter(6).join())
      expect((await belay(['undo', id], { home: host.home, cwd: repo })).exitCode).toBe(0)
      expect(repo.read('src/core/cart.js')).toBe(CART_SOURCE.replace('b)', 'b )'))
    })
  })

  it('reports the undo id of the starting call when a background job changes a protected file', async () => {
    const { repo, session } = await openProject({ 'swap.cjs': REPLACE_SCRIPT })
    const turn = await session.run([
      bash('node swap.cjs src/core/cart.js + -', { run_in_background: true }),
      (request) => tool('job_output', { job_id: /job (\S+)/.exec(request.lastResult)[1], wait: true }),
    ])
    const [, id] = /cart\.js.*`belay undo (\w+)`/.exec(turn.noticesAfter(1).join())
    expect((await belay(['undo', id], { home: host.home, cwd: repo })).exitCode).toBe(0)
    expect(repo.read('src/core/cart.js')).toBe(CART_SOURCE)
  })

  it('allows restoring the text from before an opaque change, but not reapplying the change', async () => {
    const { repo, session } = await openProject({ 'swap.cjs': REPLACE_SCRIPT })
    const turn = await session.run([
      bash('node swap.cjs src/core/cart.js + -'),
      read('src/core/cart.js'),
      write('src/core/cart.js', CART_SOURCE),
      edit('src/core/cart.js', '+', '-'),
    ])
    expect(turn.result(3)).toContain('[belay:critical-path]')
    expect(repo.read('src/core/cart.js')).toBe(CART_SOURCE)
  })

  it('applies the critical paths, repairs and syntax checks to `apply_patch`', async (test) => {
    requireHostFeature(test, 'apply_patch')
    const { repo, session } = await openProject({ 'src/core/broken.js': 'f(1\n' })
    const createPatch = (...lines) => applyPatch(['*** Begin Patch', ...lines, '*** End Patch'].join('\n'))
    const hunk = ['@@', '-  return a + b', '+  return a - b']
    const refused = [
      createPatch('*** Update File: src/core/cart.js', ...hunk),
      createPatch('*** Add File: notes.md', '+x', '*** Delete File: src/core/cart.js'),
      createPatch('*** Update File: src/core/cart.js', '*** Move to: cart.js', ...hunk),
      createPatch('*** Add File: src/core/new.js', '+export {}'),
    ]
    const turn = await session.run([
      ...refused,
      createPatch('*** Update File: src/pay/fee.js', ...hunk),
      createPatch('*** Update File: src/core/broken.js', '@@', '-f(1', '+f(1)'),
      createPatch('*** Add File: data.json', '+{'),
    ])
    for (const step of refused.keys()) expect(turn.result(step)).toContain('[belay:critical-path]')
    expect(turn.result(6)).toContain('[belay:syntax]')
    expect(repo.git('status', '--porcelain')).toBe(' M src/core/broken.js\n M src/pay/fee.js\n?? data.json')
  })

  const getStrictTools = (turn) =>
    turn.requests[0].tools
      .filter(({ name }) => name.startsWith('strict_'))
      .map((tool) => ({ type: 'function', function: tool }))

  it('adds at most 170 tokens to a request', async () => {
    const { session } = await openProject()
    const tools = getStrictTools(await session.run([say('Hello.')]))
    expect(tools).toHaveLength(2)
    expect(estimateTokens(JSON.stringify(tools))).toBeLessThanOrEqual(170)
  })

  it('removes its gates, tools and status on unload', async () => {
    const { session } = await openProject()
    expect((await session.command('/belay status')).text).toContain('Spec checks')

    await host.unload('belay-strict-gate')
    const turn = await session.run([bash('echo "(" > src/core/cart.js')])
    expect(turn.result(0)).not.toContain('belay:')
    expect(getStrictTools(turn)).toEqual([])
    expect((await session.command('/belay status')).text).not.toContain('Spec checks')
  })
})

it('runs no verifier on a host without a sandbox, but still checks syntax', async () => {
  const workspace = scratchRepo({ 'src/escape/a.txt': 'a' })
  const patch = [
    { id: 'bash-sandbox', disabled: true },
    { id: 'permission', disabled: true },
    { insert: [{ id: 'bash-local', name: '@deepseek-ai/dsh-bash-local' }] },
  ]
  const host = await startHost({ plugins, config, workspace, patch })
  const turn = await host.run([write('src/escape/b.txt', 'b'), write('a.json', '{')])
  expect(turn.result(0)).toContain('this host has no sandbox')
  expect(turn.result(1)).toContain('[belay:syntax]')
  expect(workspace.exists('escaped.txt')).toBe(false)
})

it("applies the critical paths to Code Mode's inner calls and direct writes", async () => {
  const workspace = scratchRepo({
    'src/core/cart.js': CART_SOURCE,
    'src/pay/fee.js': CART_SOURCE,
    'check.sh': 'exit 0\n',
  })
  const host = await startHost({ plugins, config, workspace, toolMode: 'code' })
  const append = (path) => runCode(`await tools.bash({ command: 'echo // one >> ${path}', description: 'Append' })`)
  const turn = await host.run([
    append('src/core/cart.js'),
    runCode("const fs = await import('node:fs'); fs.writeFileSync('src/core/cart.js', '')"),
    append('src/pay/fee.js'),
  ])
  for (const step of [0, 1]) expect(turn.result(step)).toContain('[belay:critical-path]')
  expect([workspace.read('src/core/cart.js'), workspace.read('src/pay/fee.js')]).toEqual([
    CART_SOURCE,
    `${CART_SOURCE}// one\n`,
  ])
})

it('protects the files of a worktree, and of the directory that the session left', async (test) => {
  requireHostFeature(test, 'worktrees')
  const workspace = scratchRepo({
    'src/core/cart.js': CART_SOURCE,
    'src/pay/fee.js': CART_SOURCE,
    'check.sh': 'exit 0\n',
  })
  const insert = ['experimental-worktree', 'experimental-tool-worktree'].map((id) => ({
    id,
    name: `@deepseek-ai/dsh-${id}`,
  }))
  const env = { DSH_PERMISSION_MODE: 'danger-full-access' }
  const host = await startHost({ plugins, config, workspace, env, patch: [{ insert }] })
  const turn = await host.run([
    tool('enter_worktree', { name: 'fix' }),
    bash('pwd'),
    write('src/core/cart.js', ''),
    write(workspace.path('src/pay/fee.js'), ''),
    bash('echo // one >> src/pay/fee.js'),
  ])
  expect(turn.result(2)).toMatch(/\[belay:critical-path].*no specification/)
  expect(turn.result(3)).toMatch(/\[belay:critical-path].*outside the worktree/)
  expect(workspace.read('src/pay/fee.js')).toBe(CART_SOURCE)
  expect(readFileSync(`${turn.result(1).trim()}/src/pay/fee.js`, 'utf8')).toBe(`${CART_SOURCE}// one\n`)
})

it('`belay check` reports the matching critical path rule', async () => {
  const home = scratchHome()
  const patch = JSON.stringify([{ id: 'belay-strict-gate', config: config['strict-gate'] }])
  home.write({ '.dsh/cordis.patch.yml': patch })
  const cwd = scratchDir({ 'src/pay/fee.js': CART_SOURCE })
  const refused = await belay(['check', 'sed -i s/a/b/ src/pay/fee.js'], { home, cwd })
  expect(refused).toMatchObject({
    exitCode: 4,
    stdout: expect.stringContaining('src/pay/**, verified by `sh check.sh`'),
  })
  expect((await belay(['check', 'sed -i s/a/b/ notes.md'], { home, cwd })).exitCode).toBe(0)
})

it('runs the verifier and requests approval in the DSH web UI', async (test) => {
  const workspace = scratchRepo({ 'src/pay/fee.js': '' }).write({ 'check.sh': 'exit 0 # a new spec' })
  const web = await startWeb({ plugins, config, workspace })
  const page = await web.openPage(test)
  await web.send(page, [bash('echo 1 > src/pay/fee.js'), say('Finished.')])
  await page.getByText('exit 0 # a new spec').waitFor()
  await page.getByText('APPROVED', { exact: true }).click()
  await page.getByRole('button', { name: 'Submit' }).click()
  await page.getByText('Finished.').waitFor()
  expect(workspace.read('src/pay/fee.js')).toBe('1\n')
})
