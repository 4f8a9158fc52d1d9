import { registerCleanup, scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { describe, expect, it } from 'vitest'
import { CoreConfig } from '../../src/config/core-settings.ts'
import { DSH_TOOLS } from '../../src/internal.ts'
import { resolveSessionDirectories } from '../../src/paths/session-directories.ts'
import { createEngine } from '../../src/pipeline/engine.ts'
import { RunLog } from '../../src/session/run-log.ts'
import { Storage } from '../../src/storage/storage.ts'
import { runBash, toOpaqueCommand } from '../support/test-agent.ts'

function startEngine(repo, store) {
  const storage = new Storage(store.dir)
  registerCleanup(() => storage.close())
  const engine = createEngine({ settings: CoreConfig.parse({}), tools: DSH_TOOLS, storage, logger: console })
  registerCleanup(() => engine.close())
  const session = engine.openSession({ id: 'one', startedAt: Date.now(), places: resolveSessionDirectories(repo.dir) })
  engine.turns.startTurn(session)
  return {
    async runCommand(command) {
      const { call } = await engine.authorizeCall({ tool: 'bash', args: { command }, session })
      await engine.prepareExecution(call.id)
      runBash(command, repo)
      return (await engine.recordResult(call.id, { status: 'succeeded', text: '' })).map(({ notice }) => notice).join()
    },
    endTurn: async () => (await engine.endTurn(session, { number: 1 })).map(({ notice }) => notice).join(),
    listReportLines: () =>
      new RunLog(storage)
        .listGitOperations({ sessionIds: ['one'], since: 0, until: Date.now() })
        .map(({ summary }) => summary.replaceAll(/\b[0-9a-f]{7}\b/g, 'ID')),
  }
}

function createFixture() {
  const repo = scratchRepo({ 'user.txt': 'old\n', 'agent.txt': 'old\n' })
  repo.write({ 'user.txt': 'unsaved\n', '笔记.md': 'unsaved\n' })
  const store = scratchDir()
  return { repo, store, ...startEngine(repo, store) }
}

describe("the user's unsaved work", () => {
  it.each([
    ['git commit -qam work', 'user.txt'],
    ['git add -A; git commit -qm work', 'user.txt and 笔记.md'],
    ['git checkout -qb topic && git commit -qam work && git checkout -q main', 'user.txt'],
    ['git commit -qa --amend --no-edit', 'user.txt'],
    [toOpaqueCommand('git commit -qam work'), 'user.txt'],
  ])('is reported when `%s` commits it', async (command, names) => {
    const { runCommand } = createFixture()
    await runCommand('echo new > agent.txt')
    const result = await runCommand(command)
    expect(result).toContain('[belay:committed-user-work]')
    expect(result).toContain(`did not make: ${names}.`)
  })

  it('is not reported when commits leave it out', async () => {
    const { runCommand } = createFixture()
    await runCommand('echo new > agent.txt')
    expect(await runCommand('git commit -qm work agent.txt')).toBe('')
    expect(await runCommand("git commit -qam '' || true")).toBe('')
    expect(await runCommand('git reset -q --soft HEAD~ && git commit -q --amend -m amended')).toBe('')
  })

  it('does not include a committed file that the session moved and edited', async () => {
    const { runCommand } = createFixture()
    await runCommand('git mv agent.txt moved.txt')
    await runCommand('echo more >> moved.txt && git add moved.txt')
    expect(await runCommand('git commit -qm moved')).toBe('')
  })

  it.each(['git stash -qu', toOpaqueCommand('git stash -qu')])(
    'in a stash of `%s` is reported once, at the end of the turn, also after a restart',
    async (command) => {
      const { repo, store, runCommand } = createFixture()
      expect(await runCommand(command)).toBe('')
      const { endTurn } = startEngine(repo, store)
      expect(await endTurn()).toMatch(/stashed-user-work.*user\.txt.*笔记\.md.*git stash pop 'stash@\{0}'/)
      expect(await endTurn()).toBe('')
    },
  )

  it.each([
    ['that was popped', ['git stash -qu', 'git stash pop -q']],
    ["of only the session's work", ['echo new > agent.txt', 'git stash push -q agent.txt']],
  ])('is not reported for a stash %s', async (_description, commands) => {
    const { runCommand, endTurn } = createFixture()
    for (const command of commands) await runCommand(command)
    expect(await endTurn()).toBe('')
  })

  it('is not lost when the session squashes its own commits, but is when it discards them', async () => {
    const { runCommand } = createFixture()
    await runCommand('git commit -qam one')
    await runCommand('echo new > agent.txt; git commit -qam two')
    expect(await runCommand('git reset -q --soft HEAD~2 && git commit -qm squashed')).toBe('')
    expect(await runCommand(toOpaqueCommand('git reset -q --hard HEAD~'))).toContain('commits of main')
  })
})

describe("a partial commit of a file with the user's unsaved edits", () => {
  const COMMITTED_TEXT = `${Array.from({ length: 30 }, (_, index) => `line ${index + 1}`).join('\n')}\n`
  const EDIT = "sed -i 's/^line 2$/agent\\n/' shared.txt"
  const COMMIT = 'git commit -qm partial'
  const stageHunks = (answers) => `printf '%s\\n' ${answers} | git add -p shared.txt`
  const stageBlob = (script) =>
    `git update-index --cacheinfo 100644,$(git show :shared.txt | sed '${script}' | git hash-object -w --stdin),shared.txt`

  /** The hunks are the session's edit of line 2, the user's removal of line 15, and the user's appended lines. */
  function createSharedFixture() {
    const repo = scratchRepo({ 'shared.txt': COMMITTED_TEXT })
    repo.write({ 'shared.txt': `${COMMITTED_TEXT.replace('line 15\n', '')}\nuser\n` })
    const store = scratchDir()
    return { repo, store, ...startEngine(repo, store) }
  }

  async function runCommands(commands, { runCommand } = createSharedFixture()) {
    let notices = ''
    for (const command of commands) notices += await runCommand(command)
    return notices
  }

  it.each([
    ['update-index', [EDIT, stageBlob('s/^line 2$/agent\\n/'), COMMIT]],
    ['apply --cached', [EDIT, "git diff | sed '/^@@ -12/,$d' | git apply --cached", COMMIT]],
    ['add -p', [EDIT, stageHunks('y n n'), COMMIT]],
    ['one call', [`${EDIT} && ${stageHunks('y n n')} && ${COMMIT}`]],
    ['a line that is only in the index', [stageBlob('s/^line 2$/agent/'), COMMIT]],
    [
      'a second commit that rewrites the first',
      [EDIT, stageHunks('y n n'), COMMIT, 'sed -i s/agent/revised/ shared.txt', stageHunks('y n n'), COMMIT],
    ],
  ])("is not reported with only the session's lines: %s", async (_description, commands) => {
    const fixture = createSharedFixture()
    expect(await runCommands(commands, fixture)).not.toContain('committed-user-work')
    runBash('git show HEAD:shared.txt > committed.txt', fixture.repo)
    expect(fixture.repo.read('committed.txt')).toMatch(/agent|revised/)
  })

  it.each([
    ['an added line', [EDIT, stageHunks('y n y'), COMMIT]],
    ['a removed line', [EDIT, stageHunks('y y n'), COMMIT]],
    ['one call', [EDIT, `${stageHunks('n n y')} && ${COMMIT}`]],
    ['a line that the session then edited', ["sed -i 's/^user$/& edited/' shared.txt", stageHunks('n y'), COMMIT]],
    ['a removal that was stashed', ['git stash -q', 'git stash pop -q', stageHunks('y n'), COMMIT]],
  ])("is reported with the user's lines: %s", async (_description, commands) => {
    expect(await runCommands(commands)).toMatch(/committed-user-work.*shared\.txt/)
  })

  it('is reported with a line that the user staged and then removed from the work tree', async () => {
    const fixture = createSharedFixture()
    runBash(stageBlob('s/^line 20$/staged/'), fixture.repo)
    const notices = await runCommands([EDIT, stageBlob('s/^line 2$/agent\\n/'), COMMIT], fixture)
    expect(notices).toContain('committed-user-work')
  })

  it("is not reported with only the session's lines after a restart", async () => {
    const { repo, store, runCommand } = createSharedFixture()
    await runCommand(EDIT)
    expect(await runCommands([stageHunks('y n n'), COMMIT], startEngine(repo, store))).toBe('')
  })
})

it('records the commits, stashes and pushes of scripts for the report', async () => {
  const { repo, runCommand, listReportLines } = createFixture()
  const remote = scratchDir()
  runBash(`git init -q --bare ${remote.dir} && git remote add origin ${remote.dir}`, repo)
  await runCommand(toOpaqueCommand('git commit -qam Release && git push -q origin main && git stash -qu'))
  await runCommand('git commit -q --amend -m Reworded && git stash pop -q')
  await runCommand('git commit -q --amend -m Final')
  expect(listReportLines()).toEqual([
    'stash ID created (with your unsaved work in 笔记.md)',
    'commit ID on main: Release (with your unsaved work in user.txt)',
    'push of ID to origin/main',
    'stash ID popped or dropped',
    'commit ID on main: Reworded',
    'commit ID on main: Final (replaces ID)',
  ])
})
