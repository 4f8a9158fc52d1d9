import { spawnSync } from 'node:child_process'
import { cpSync } from 'node:fs'
import { REPO_ROOT, scratchDir } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { beforeAll, describe, expect, it } from 'vitest'
import { createStateReader, createTemplate } from '../support/history-oracle.ts'
import { createTestAgent, toOpaqueCommand } from '../support/test-agent.ts'

const KILL_COUNT = Number(process.env.BELAY_ORACLE_KILLS ?? 4)
const SEED = Number(process.env.BELAY_ORACLE_SEED ?? 1)
const FIXTURES = `${import.meta.dirname}/../fixtures`
/** One random position in each of `KILL_COUNT` equal parts of a run, from 0 to 1. */
const POSITIONS = (await fc.sample(fc.nat(999), { seed: SEED, numRuns: KILL_COUNT, unbiased: true })).map(
  (offset, index) => (index + offset / 1000) / KILL_COUNT,
)
const COMMANDS = [
  'git checkout -qb work && git add src && git commit -qm work && git stash clear && git branch -qD topic',
  'cd nested && git -c user.name=Test -c user.email=test@example.test commit -q --allow-empty -m more',
  'rm -rf nested data src/lib .env && git init -q nested && echo new > data && sed -i 1s/^/agent/ shared.txt',
].map(toOpaqueCommand)

let template
let readState
let cacheDirectory
beforeAll(() => {
  template = createTemplate()
  readState = createStateReader(template)
  cacheDirectory = scratchDir().dir
})

function createFixture() {
  const workspace = scratchDir()
  cpSync(template.dir, workspace.dir, { recursive: true })
  const agent = createTestAgent(workspace)
  /** Returns the number of operations, or `undefined` if the process was killed. */
  const runProcess = (args, killAt) => {
    const nodeArgs = ['--conditions=@dsh-belay/source', '--import', `${FIXTURES}/kill-at-operation.ts`, ...args]
    const env = {
      PATH: process.env.PATH,
      DSH_HOME: agent.dshHome,
      TMPDIR: cacheDirectory,
      NODE_COMPILE_CACHE: cacheDirectory,
      KILL_AT_OPERATION: killAt,
    }
    const { signal, status, stderr } = spawnSync(process.execPath, nodeArgs, { cwd: workspace.dir, env })
    if (signal === 'SIGKILL') return undefined
    expect(status, String(stderr)).toBe(0)
    return Number(/operations: (\d+)/.exec(stderr)[1])
  }
  return { workspace, agent, runProcess }
}

/** The count varies a little between runs, so a process that ends early is run again with an earlier kill. */
function describeKills(title, runScenario) {
  describe(title, () => {
    let operationCount
    it('is not killed', async () => {
      operationCount = await runScenario(undefined)
      expect(operationCount).toBeGreaterThan(50)
    })
    it.each(POSITIONS)('is killed at position %d', async (position) => {
      const getKillAt = (count) => 1 + Math.floor(position * count)
      const actualCount = await runScenario(getKillAt(operationCount))
      expect(actualCount && (await runScenario(getKillAt(actualCount * 0.9)))).toBeUndefined()
    })
  })
}

describeKills('a rewind restores the first state after a process that takes snapshots', async (killAt) => {
  const { workspace, agent, runProcess } = createFixture()
  const expected = await readState(workspace.dir)
  const operationCount = runProcess([`${FIXTURES}/record-turn.ts`, ...COMMANDS], killAt)
  await agent.runTurn(toOpaqueCommand('rm notes.md'))
  expect((await agent.rewind({ since: 0 })).problems).toEqual([])
  expect(await readState(workspace.dir)).toEqual(expected)
  return operationCount
})

describeKills('a second rewind completes it, and can be undone, after `belay rewind`', async (killAt) => {
  const { workspace, agent, runProcess } = createFixture()
  const expected = await readState(workspace.dir)
  await agent.runTurn(...COMMANDS)
  agent.checkpointManager.close()
  workspace.write({ 'shared.txt': `${workspace.read('shared.txt')}user\n` })
  expected['shared.txt'] += 'user\n'
  const stateBeforeRewind = await readState(workspace.dir)
  const operationCount = runProcess([`${REPO_ROOT}/packages/cli/src/bin.ts`, 'rewind'], killAt)
  expect((await agent.rewind()).problems).toEqual([])
  expect(await readState(workspace.dir)).toEqual(expected)
  const [lastRewind] = agent.checkpointManager.store.listCheckpoints({})
  expect((await agent.undo({ id: lastRewind.id })).problems).toEqual([])
  expect(await readState(workspace.dir)).toEqual(stateBeforeRewind)
  return operationCount
})
