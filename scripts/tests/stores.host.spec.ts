import { readdirSync } from 'node:fs'
import { bash, belay, listBundleNames, scratchHome, scratchRepo, startHost, tool } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { Storage } from '../../packages/core-engine/src/internal.ts'
import { Pairing } from '../../packages/panel/src/server/pairing.ts'
import { assertStoreIntegrity, runBelayJson } from '../soak/assertions.ts'
import { restoreStoreFixture, STORE_FIXTURES_DIR } from '../store/fixtures.ts'
import {
  COMMITTED_FILES,
  INSTRUCTION,
  MEMORY_TEXT,
  MONTHLY_BUDGET,
  PINNED_TEXT,
  PROMPT,
  SKILL_NAME,
  UNCOMMITTED_FILES,
  WRITTEN_FILES,
} from '../store/sample-data.ts'

it.each(readdirSync(STORE_FIXTURES_DIR))(
  'reads all data stored by version %s and runs a new session on it',
  async (version) => {
    const home = scratchHome()
    const workspace = scratchRepo(COMMITTED_FILES).write({ 'draft.md': UNCOMMITTED_FILES['draft.md'] })
    restoreStoreFixture(version, home, workspace.dir)
    const runBelay = (...args) => runBelayJson(args, home, workspace.dir)

    await assertStoreIntegrity(home, 2)
    expect((await runBelay('undo')).restored).toEqual([workspace.path('notes.md')])
    expect(workspace.read('notes.md')).toBe(UNCOMMITTED_FILES['notes.md'])
    const [{ session }] = await runBelay('audit', 'list', '--type', 'deny')
    expect((await runBelay('scope', '--session', session)).scope.paths).toEqual(['tmp/**'])
    expect((await runBelay('quota', 'report')).total.requests).toBeGreaterThanOrEqual(10)
    const storage = new Storage(`${home.dshHome}/belay`)
    expect(new Pairing(storage, () => {}).isPaired('another key')).toBe(false)
    storage.close()

    const config = { 'strict-gate': { criticalPaths: [{ glob: 'billing/**', command: 'node cart.test.js' }] } }
    const host = await startHost({ plugins: listBundleNames(), home, workspace, config })
    const turn = await host.run([
      tool('memory_search', { query: 'staging port' }),
      bash('echo 1 > new.txt'),
      bash('rm notes.md'),
      tool('belay_status'),
    ])
    expect(turn.result(0)).toContain(MEMORY_TEXT)
    expect(workspace.read('new.txt')).toBe('1\n')
    expect(turn.result(2)).toContain('[belay:unsaved-work]')
    // The stored denial, the stored review that nobody could answer, and this turn's.
    expect(turn.result(3)).toContain('Denied: 3')
    expect(turn.requests.at(-1).text).not.toContain('check-failed')
    expect((await host.stop()).stderr).not.toMatch(/^belay: /m)
    await assertStoreIntegrity(home, 3)
  },
)

it.each(readdirSync(STORE_FIXTURES_DIR).filter((version) => version !== '0.1.0'))(
  'reads the history, turn status, instructions, skills, approvals and budget stored by version %s',
  async (version) => {
    const home = scratchHome()
    const workspace = scratchRepo(COMMITTED_FILES).write({
      ...WRITTEN_FILES,
      'draft.md': UNCOMMITTED_FILES['draft.md'],
    })
    restoreStoreFixture(version, home, workspace.dir)
    // Approvals and runs expire, so the commands run a minute after the fixture's last record.
    const [{ at }] = await runBelayJson(['audit', 'list', '--limit', '1'], home)
    const offsetMs = new Date(at).getTime() + 60_000 - Date.now()
    home.write({ 'clock.cjs': `const { now } = Date\nDate.now = () => now() + ${offsetMs}\n` })
    const env = { NODE_OPTIONS: `--require "${home.path('clock.cjs')}"` }
    const runBelay = async (...args) => (await belay(args, { home, cwd: workspace, env })).stdout

    const report = JSON.parse(await runBelay('report', '--json'))
    expect(report).toMatchObject({ task: PROMPT, ending: 'completed', status: 'verified' })
    expect(report.attention.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['loss', 'approval']))
    expect(report.files.map(({ path }) => path).sort()).toEqual(['notes.md', 'src/cart.js', 'src/tax.js'])
    expect(JSON.stringify(report.sections)).toContain('Fix the total')
    expect(await runBelay('skills', 'list')).toContain(SKILL_NAME)
    expect(await runBelay('allow', '--list')).toContain('rm draft.md')
    const instructions = await runBelay('memory', 'instructions')
    for (const text of [INSTRUCTION, PINNED_TEXT]) expect(instructions).toContain(text)
    expect(await runBelay('quota', 'budget')).toContain(String(MONTHLY_BUDGET))

    // With paths the refs stay, since this repository lacks the fixture's commits.
    await runBelay('rewind', 'src', 'notes.md')
    expect(workspace.git('status', '--porcelain')).toBe('?? draft.md\n?? notes.md')
    expect(workspace.read('notes.md')).toBe(UNCOMMITTED_FILES['notes.md'])
  },
)
