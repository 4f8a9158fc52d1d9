import { spawn } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { DatabaseSync } from 'node:sqlite'
import { Storage } from '@dsh-belay/core-engine/internal'
import { belay, getPackageDir, scratchHome, scratchRepo } from '@dsh-belay/testkit'
import { describe, expect, it, onTestFinished } from 'vitest'

const parseJsonLines = (stdout) =>
  stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))

describe('belay check', () => {
  it('evaluates against the file system without running the command', async () => {
    const cwd = scratchRepo({ 'a.txt': '1' })
    expect(await belay(['check', 'git reset --hard'], { cwd })).toMatchObject({ exitCode: 0 })
    expect(await belay(['check', '--assume-unsaved', 'git reset --hard'], { cwd })).toMatchObject({ exitCode: 3 })
    cwd.write({ 'a.txt': '2' })
    const { exitCode, stdout } = await belay(['--cwd', cwd.dir, 'check', 'git reset --hard'], {})
    expect(exitCode).toBe(3)
    expect(stdout).toContain('discard a.txt (edited, exists nowhere else)')
    expect(cwd.read('a.txt')).toBe('2')
  })

  it('prints a denial as JSON and escapes control characters', async () => {
    const denied = await belay(['check', '--json', 'git push -f origin main'], {})
    expect([denied.exitCode, JSON.parse(denied.stdout).rule]).toEqual([4, 'protected-branch'])
    expect((await belay(['check', '--assume-unsaved', 'rm "a\u001b[2Jb"'], {})).stdout).not.toContain('\u001b')
  })

  it('processes a batch with a BOM, CRLF and invalid lines', async () => {
    const stdin =
      '\ufeff{"command":"ls","id":1}\r\n\r\n{"command":"rm 文件"}\r\nnonsense\n{"command":7}\n{"command":"ls","shell":"fish"}'
    const { exitCode, stdout } = await belay(['check', '--batch', '--assume-unsaved'], { stdin })
    expect(exitCode).toBe(0)
    expect(parseJsonLines(stdout)).toMatchObject([
      { verdict: 'allow', micros: expect.any(Number) },
      { verdict: 'review', rule: 'unsaved-work', reason: expect.stringContaining('文件') },
      { error: expect.stringContaining('line 4: not JSON') },
      { verdict: 'review', rule: 'malformed-call' },
      { error: expect.stringContaining('"fish"') },
    ])
  })

  it('applies a project rule or an instruction that is saved between two lines of a batch', async () => {
    const [cwd, home] = [scratchRepo({ 'a.txt': '1' }), scratchHome()]
    const bin = `${getPackageDir('cli')}/dist/bin.js`
    const child = spawn(process.execPath, [bin, 'check', '--batch'], { cwd: cwd.dir, env: home.env })
    onTestFinished(() => child.kill())
    const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
    const checkCommand = async (command) => {
      child.stdin.write(`${JSON.stringify({ command })}\n`)
      return JSON.parse((await answers.next()).value)
    }
    expect(await checkCommand('make')).toMatchObject({ verdict: 'allow' })
    expect(await checkCommand('git push')).toMatchObject({ verdict: 'allow' })
    cwd.write({ '.dsh/belay.yml': 'rules: [{ verdict: deny, program: make }]\n' })
    await belay(['memory', 'add', '--pin', 'Never run `git push`.'], { cwd, home })
    expect(await checkCommand('make')).toMatchObject({ rule: 'project-rule' })
    expect(await checkCommand('git push')).toMatchObject({ rule: 'user-instruction' })
  })

  it("applies the profile's rules", async () => {
    const home = scratchHome()
    mkdirSync(`${home.dshHome}/profiles/web`, { recursive: true })
    const patch = '- id: belay-core-engine\n  config:\n    rules: [{ verdict: deny, program: make }]\n'
    writeFileSync(`${home.dshHome}/profiles/web/cordis.patch.yml`, patch)
    expect((await belay(['check', 'make'], { home })).exitCode).toBe(4)
    expect((await belay(['check', '--profile', 'headless', 'make'], { home })).exitCode).toBe(0)
  })
})

it.each([
  [['check']],
  [['check', 'rm', 'a']],
  [['nonsense']],
  [['audit', 'erase']],
  [['check', '--cwd', 'missing', 'ls']],
])('belay %j exits with a usage error', async (args) =>
  expect(await belay(args, {})).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/\S/) }),
)

it('belay audit lists, exports, erases and verifies the audit log', async () => {
  const home = scratchHome()
  const storage = new Storage(`${home.dshHome}/belay`)
  for (const call of ['one', 'two', 'three'])
    storage.ledger.append({ type: 'deny', call, rule: 'r', data: { summary: `call ${call}` } })
  storage.close()

  expect((await belay(['audit', 'erase', '--call', 'two'], { home })).stdout).toBe('Erased 1 payload.\n')
  expect((await belay(['audit', 'list'], { home })).stdout).toMatch(/call one\n.*\(erased\)\n.*call three/)
  expect(parseJsonLines((await belay(['audit', 'export'], { home })).stdout)).toHaveLength(4)
  expect(await belay(['allow', 'one'], { home })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('no approval overrides'),
  })
  expect((await belay(['audit', 'verify'], { home })).exitCode).toBe(0)

  new DatabaseSync(`${storage.root}/core-engine.db`).exec("UPDATE ledger SET rule = 'x' WHERE seq = 3")
  expect(await belay(['audit', 'verify'], { home })).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('record 3'),
  })
})

it.each([
  [['check', 'rm', '-rf', 'a'], 2, 'give one command in quotes'],
  [['audit', 'erase', '999'], 1, 'There is no record 999'],
  [['allow', ' '], 1, 'Missing argument `<id>`'],
  [['memory', 'import', 'absent.jsonl'], 2, 'Cannot read absent.jsonl: ENOENT'],
])('belay %j names the cause of the error', async (args, exitCode, message) => {
  expect(await belay(args, {})).toMatchObject({ exitCode, stderr: expect.stringContaining(message) })
})

describe('control characters', () => {
  const text = 'a\u001b[2J\u009b\u202eb'
  const PRINTABLE = /^[\n -~]+$/

  it.each([[[text]], [[`--${text}`]], [['audit', 'list', '--verdict', text]]])(
    'are escaped in the usage error of %j',
    async (args) => {
      expect(await belay(args, {})).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(PRINTABLE) })
    },
  )

  it('are escaped in JSON, which parses to the same text', async () => {
    const home = scratchHome()
    const storage = new Storage(`${home.dshHome}/belay`)
    storage.ledger.append({ type: 'deny', data: { summary: text } })
    storage.close()
    await belay(['memory', 'import', '-'], { home, cwd: home, stdin: JSON.stringify({ id: 'a', text }) })
    for (const command of ['audit export', 'audit list --json', 'memory export --format jsonl']) {
      const { stdout } = await belay(command.split(' '), { home, cwd: home })
      expect(stdout).toMatch(PRINTABLE)
      expect(JSON.stringify(parseJsonLines(stdout))).toContain(JSON.stringify(text))
    }
  })
})
