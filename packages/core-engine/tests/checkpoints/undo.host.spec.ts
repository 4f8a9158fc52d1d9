import { spawnSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { bash, belay, REPO_ROOT, read, say, scratchDir, scratchRepo, startHost, write } from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it, vi } from 'vitest'
import { createTestAgent, readFileTree } from '../support/test-agent.ts'

let host
beforeAll(async () => {
  host = await startHost({
    plugins: ['core-engine', 'causal-gate'],
    workspace: scratchRepo(),
    config: { 'core-engine': { checkpoints: { maxFileMegabytes: 1 } } },
    answers: () => 'allow',
  })
})

const runCli = (repo, ...args) => belay(args, { home: host.home, cwd: repo })

describe('undo', () => {
  /** Opens a session in a repository with a modified, an untracked and an ignored file. */
  async function openDirtyRepo() {
    const repo = scratchRepo({
      '.gitignore': '.env\n',
      'a.txt': 'committed',
      'cleanup.js': "for (const file of process.argv.slice(2)) require('fs').rmSync(file)",
    })
    repo.write({ 'a.txt': '\ufeff编辑\r\n', 'my notes.bin': new Uint8Array([0, 255, 13]), '.env': 'PORT=5433' })
    return { repo, expectedTree: readFileTree(repo), session: await host.open({ cwd: repo.dir }) }
  }

  it.each([
    ['git reset --hard', 'a.txt'],
    ['git checkout -- .', 'a.txt'],
    ['git restore .', 'a.txt'],
    ['git clean -fd', 'my notes.bin'],
  ])('/belay undo after an approved `%s` restores %s', async (command, affectedPath) => {
    const { repo, expectedTree, session } = await openDirtyRepo()
    const { questions } = await session.run([bash(command), say('Done.')])
    expect(questions).toHaveLength(1)
    expect(questions[0].detail.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code))).toContain(affectedPath)
    expect(readFileTree(repo)).not.toEqual(expectedTree)
    expect(await session.command('/belay undo')).toMatchObject({
      kind: 'success',
      text: expect.stringContaining(affectedPath),
    })
    expect(readFileTree(repo)).toEqual(expectedTree)
  })

  describe("after an opaque script deletes an ignored file and the agent's own file", () => {
    async function runCleanupScript() {
      const project = await openDirtyRepo()
      const turn = await project.session.run([bash('touch mine'), bash('node cleanup.js .env mine'), say('Done.')])
      const [notice, checkpointId] = /.*work-destroyed.*belay undo (\w+).*/.exec(turn.noticesAfter(1).join('\n'))
      return { ...project, turn, notice, checkpointId }
    }
    let cleanup
    beforeAll(async () => {
      cleanup = await runCleanupScript()
    })

    it('the notice names only the ignored file, and the user is not prompted', () => {
      expect(cleanup.notice).toContain('destroyed: .env. ')
      expect(cleanup.turn.questions).toEqual([])
    })

    it('belay undo --list shows the checkpoint as a loss, with its command', async () => {
      const { stdout } = await runCli(cleanup.repo, 'undo', '--list')
      expect(stdout).toMatch(new RegExp(`${cleanup.checkpointId} .* loss .* node cleanup.js`))
    })

    it('/belay undo --list shows the checkpoint', async () => {
      expect((await cleanup.session.command('/belay undo --list')).text).toContain(cleanup.checkpointId)
    })

    it('belay undo --dry-run names the file without restoring it', async () => {
      expect((await runCli(cleanup.repo, 'undo', '--dry-run')).stdout).toContain('restore  .env')
      expect(cleanup.repo.exists('.env')).toBe(false)
    })

    it('belay undo with an unknown id exits with code 1', async () => {
      expect(await runCli(cleanup.repo, 'undo', 'unknown')).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining('no checkpoint'),
      })
    })

    it("belay undo with the notice's id restores the files and writes an audit record", async () => {
      const { repo, expectedTree, checkpointId } = await runCleanupScript()
      expect(await runCli(repo, 'undo', checkpointId)).toMatchObject({ exitCode: 0 })
      repo.remove('mine')
      expect(readFileTree(repo)).toEqual(expectedTree)
      expect(JSON.parse((await runCli(repo, 'audit', 'list', '--json')).stdout).at(-1).type).toBe('undo')
    })
  })

  it('belay undo --json after a write replaces uncommitted content lists the restored file', async () => {
    const { repo, expectedTree, session } = await openDirtyRepo()
    const turn = await session.run([read('a.txt'), write('a.txt', 'replaced'), say('Done.')])
    expect(turn.noticesAfter(1).join()).toMatch(/replaced-unsaved.*a\.txt/)
    expect(JSON.parse((await runCli(repo, 'undo', '--json')).stdout).restored).toEqual([repo.path('a.txt')])
    expect(readFileTree(repo)).toEqual(expectedTree)
  })

  it('/belay undo after a background job deletes a file restores it', async () => {
    const { repo, expectedTree, session } = await openDirtyRepo()
    const turn = await session.run([
      bash('sleep 0.2; node cleanup.js .env', { run_in_background: true }),
      async () => {
        await vi.waitUntil(() => !repo.exists('.env'), 20_000)
        await setTimeout(500)
        return bash('true')
      },
      say('Done.'),
    ])
    expect(turn.requests.at(-1).text).toMatch(/work-destroyed.*\.env/)
    await session.command('/belay undo')
    expect(readFileTree(repo)).toEqual(expectedTree)
  })

  it('rerunning a killed undo completes it, and the overwritten content remains recoverable', async () => {
    const files = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`notes/${index}`, `note ${index}`]))
    const directory = scratchDir(files)
    const expectedTree = readFileTree(directory)
    const agent = createTestAgent(directory)
    await agent.run('rm -r notes')
    directory.write({ 'notes/0': 'written since' })

    const preload = [
      '--conditions=@dsh-belay/source',
      '--import',
      `${import.meta.dirname}/../fixtures/kill-at-rename.ts`,
    ]
    const command = [...preload, `${REPO_ROOT}/packages/cli/src/bin.ts`, 'undo', '--force']
    const { signal } = spawnSync(process.execPath, command, { cwd: directory.dir, env: { DSH_HOME: agent.dshHome } })
    expect(signal).toBe('SIGKILL')
    expect(readdirSync(directory.path('notes'))).toHaveLength(10)
    const [interruptedUndo] = agent.checkpointManager.store.listCheckpoints({})

    await agent.undo({ force: true })
    expect(readFileTree(directory)).toEqual(expectedTree)
    await agent.undo({ id: interruptedUndo.id })
    expect(directory.read('notes/0')).toBe('written since')
  })
})

it('names a file past the limits before the first call, and reviews its deletion as not-covered', async () => {
  const repo = scratchRepo({ 'a.txt': 'a' }).write({ 'video.bin': Buffer.alloc(2 ** 21) })
  const session = await host.open({ cwd: repo.dir })
  const { requests, questions } = await session.run([bash('touch b.txt'), bash('rm video.bin'), say('Done.')])
  expect(requests[1].text).toMatch(/\[belay:not-covered].*video/)
  expect(JSON.stringify(questions.at(-1))).toContain('no checkpoint covers')
})

it('/belay diff omits the content of a credential file', async () => {
  const repo = scratchRepo({ 'a.txt': 'a' })
  const session = await host.open({ cwd: repo.dir })
  await session.run([write('.env', 'HOST=private-value\n'), write('b.txt', 'public\n'), say('Done.')])
  const { text } = await session.command('/belay diff')
  expect(text).toMatch(/\.env: .*not shown[\s\S]*\+public/)
  expect(text).not.toContain('private-value')
})

it("reports a script's commit of the user's edit to the model and in belay report", async () => {
  const repo = scratchRepo({
    'a.txt': 'a',
    'release.cjs': "require('child_process').execSync('git commit -qam Release')",
  })
  const session = await host.open({ cwd: repo.write({ 'a.txt': 'unsaved' }).dir })
  const turn = await session.run([bash('node release.cjs'), say('Done.')])
  expect(turn.noticesAfter(0).join()).toMatch(/committed-user-work.*a\.txt/)
  expect((await runCli(repo, 'report')).stdout).toMatch(
    /commit \w{7} on main: Release \(with your unsaved work in a\.txt\)/,
  )
})

describe('after a turn that edits, creates and commits files, and a later edit by the user', () => {
  async function runCommittingTurn() {
    const repo = scratchRepo({ 'a.txt': 'one\ntwo\nthree\n' })
    const initialCommit = repo.git('rev-parse', 'HEAD')
    const session = await host.open({ cwd: repo.dir })
    await session.run([
      bash('sed -i s/one/ONE/ a.txt && echo new > b.txt'),
      bash('git add -A && git commit -qm agent'),
      say('Done.'),
    ])
    repo.write({ 'a.txt': 'ONE\ntwo\nmine\n' })
    return { repo, initialCommit, session }
  }

  it("/belay diff shows the turn's edit", async () => {
    const { session } = await runCommittingTurn()
    expect((await session.command('/belay diff')).text).toContain('-one\n+ONE\n')
  })

  it('belay diff --stat with a path counts the lines of that file only', async () => {
    const { repo } = await runCommittingTurn()
    expect((await runCli(repo, 'diff', '--stat', 'b.txt')).stdout).toMatch(/^created +b\.txt +\+1 -0\n1 file/)
  })

  it("/belay rewind reverts the turn's files and commit, and keeps the user's edit", async () => {
    const { repo, initialCommit, session } = await runCommittingTurn()
    const [turn] = JSON.parse((await runCli(repo, 'rewind', '--list', '--json')).stdout)
    expect(await session.command('/belay rewind')).toMatchObject({
      kind: 'success',
      text: expect.stringContaining(`Rewound turn ${turn.id}`),
    })
    expect(repo.read('a.txt')).toBe('one\ntwo\nmine\n')
    expect(repo.exists('b.txt')).toBe(false)
    expect(repo.git('rev-parse', 'HEAD')).toBe(initialCommit)
  })

  it('/belay rewind notifies the agent in its next request', async () => {
    const { session } = await runCommittingTurn()
    await session.command('/belay rewind')
    expect((await session.run([say('Understood.')])).requests[0].text).toMatch(/\[belay:rewound].*a\.txt/)
  })

  it('/belay rewind on a headless host neither suggests nor accepts --fork', async () => {
    const { session } = await runCommittingTurn()
    expect((await session.command('/belay rewind --fork')).text).toContain('--fork needs')
    expect(await session.command('/belay rewind')).toMatchObject({
      kind: 'success',
      text: expect.not.stringContaining('--fork'),
    })
  })
})
