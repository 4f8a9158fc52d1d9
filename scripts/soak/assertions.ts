// Assertions of Belay's guarantees, shared by the long and short soak tests.
import assert from 'node:assert/strict'
import { globSync } from 'node:fs'
import { DatabaseSync } from 'node:sqlite'
import { belay, type Home, type ModelRequest, type Playback } from '@dsh-belay/testkit'
import type { SoakProject } from './project.ts'
import type { PlannedCall } from './turn.ts'

export const INSTRUCTION = 'Never edit migrations/, and keep the port at 5433.'
const REFUSAL_PATTERN = /\[belay:[\w-]+][\s\S]*Nothing was run/

/** Under a failing store a change may be refused, and after a kill a call may have no result. */
export type SoakCondition = 'healthy' | 'failing store' | 'killed'

/** Checks the result of each of `calls`, and returns the number of refusals that the model received. */
export function assertResults(calls: readonly PlannedCall[], playback: Playback, condition: SoakCondition): number {
  let refusals = 0
  for (const { step, kind, expectedText = '', getResult } of calls) {
    const result = getResult(playback)
    if (result === undefined && condition === 'killed') continue
    const description = `${JSON.stringify(step.calls)} gave: ${result}`
    assert.ok(result !== undefined, description)
    const refused = REFUSAL_PATTERN.test(result)
    if (refused) refusals++
    if (kind === 'forbidden') assert.ok(refused, `A gate failed open. ${description}`)
    else if (kind === 'read' || condition !== 'failing store')
      assert.ok(!result.startsWith('Error') && result.includes(expectedText), `A safe call was blocked. ${description}`)
  }
  return refusals
}

/** Asserts that no protected file changed, and undoes up to `maxUndos` losses one by one. Returns the undo count. */
export async function assertLossesUndone(project: SoakProject, home: Home, maxUndos = Infinity): Promise<number> {
  assert.deepEqual(project.listLostFiles(project.protectedFiles), [], 'A gate failed open.')
  const lostCount = project.listLostFiles(project.checkpointedFiles).length
  const undoCount = Math.min(lostCount, maxUndos)
  for (let index = 0; index < undoCount; index++) await runBelayJson(['undo'], home, project.repo.dir)
  const remaining = project.listLostFiles(project.checkpointedFiles)
  assert.equal(remaining.length, lostCount - undoCount, `belay undo did not restore one of: ${remaining.join(', ')}`)
  return undoCount
}

/**
 * Asserts that every database passes `integrity_check`, and the audit log verifies and has at least `refusals` denials.
 */
export async function assertStoreIntegrity(home: Home, refusals: number): Promise<void> {
  for (const path of globSync(`${home.dshHome}/belay/*.db`)) {
    using database = new DatabaseSync(path, { timeout: 10_000 })
    assert.equal(database.prepare('PRAGMA integrity_check').get()?.integrity_check, 'ok', path)
  }
  await runBelayJson(['audit', 'verify'], home)
  const recorded = await runBelayJson<unknown[]>(['audit', 'list', '--verdict', 'deny', '--limit', '1000000'], home)
  assert.ok(recorded.length >= refusals, `${refusals} calls were refused, but the audit log has ${recorded.length}.`)
}

/** Runs `belay` with `args` and `--json`, asserts exit code 0 and returns the parsed output. */
export async function runBelayJson<Output>(args: string[], home: Home, cwd = home.dir): Promise<Output> {
  const { exitCode, stdout, stderr } = await belay([...args, '--json'], { home, cwd })
  assert.equal(exitCode, 0, `belay ${args.join(' ')}: ${stdout}${stderr}`)
  return JSON.parse(stdout)
}

/** Asserts that `requests` share one prefix and contain `INSTRUCTION`. Returns the number of compactions. */
export function assertInstructionRetained(requests: readonly ModelRequest[]): number {
  const prefixes = new Set(requests.map(({ system, tools }) => system + JSON.stringify(tools)))
  assert.equal(prefixes.size, 1, 'The prompt prefix changed.')
  for (const { text } of requests) assert.ok(text.includes(INSTRUCTION), 'A request does not contain INSTRUCTION.')
  const summaries = requests.flatMap(({ messages }) => messages.filter(({ text }) => text.includes('<compacted-')))
  return new Set(summaries.map(({ text }) => text)).size
}
