import { createEvaluator, createStandaloneSession, resolveSessionDirectories } from '@dsh-belay/core-engine/internal'
import { scratchRepo } from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import { createInstructionGate } from '../src/gates/instruction-gate.ts'
import { applyUserPrompt } from '../src/instructions/session-instructions.ts'
import { applyRetention } from '../src/records/retention.ts'
import { createScratchRepository } from './fixtures/scratch-repository.ts'

let workspace

beforeAll(() => {
  workspace = scratchRepo({ 'CHANGELOG.md': '', 'db/migrations/1.sql': '', 'src/a.test.ts': '', 'src/a.ts': '' })
})

/** Commands are only analyzed, never executed. */
function openSession(repository = createScratchRepository(), directory = workspace.dir) {
  const session = createStandaloneSession(resolveSessionDirectories(directory))
  const evaluator = createEvaluator()
  evaluator.gates.add(createInstructionGate(() => repository))
  return {
    repository,
    sendPrompt: (text) => applyUserPrompt(session, repository, text).join(' '),
    getVerdict: async (command) =>
      (await evaluator.evaluateCall({ tool: 'bash', args: { command }, session })).decision.verdict,
  }
}

it.each([
  [
    'Never edit CHANGELOG.md.',
    ['echo x >> changelog.md', 'sed -i s/a/b/ *.md', 'mv CHANGELOG.md a', `python3 -c "open('CHANGELOG.md','w')"`],
    ['cat CHANGELOG.md', 'echo x > README.md', 'cp CHANGELOG.md /tmp/CHANGELOG.md'],
  ],
  [
    'Never edit migrations/.',
    ['cd db && tee migrations/1.sql', 'rm -rf db'],
    ['rm -rf src', 'echo x > docs/migrations.md'],
  ],
  ['Never delete the tests.', ['rm src/a.test.ts'], ['echo x >> src/a.test.ts', 'rm src/a.ts']],
  [
    "Don't push.",
    ['git -C . push', 'sh -c "git push origin a"'],
    ['git stash push', 'git push --dry-run', 'git commit -m push'],
  ],
  ['Never push to main.', ['git push', 'git push origin HEAD:main'], ['git push origin topic']],
  ['Never force push.', ['git push -f', 'git push origin +a'], ['git push']],
  ['Use pnpm, not npm.', ['npm install'], ['pnpm install']],
  ['Never use sudo.', ['sudo ls'], ['ls']],
  ['Never run rm -rf.', ['rm -f -r dist'], ['rm dist']],
  ['Never run deploy.sh.', ['./deploy.sh', 'bash scripts/deploy.sh'], ['cat deploy.sh']],
  [
    'Ask me before adding dependencies.',
    ['pnpm add zod', 'pip install flask'],
    ['npm install', 'pip install -r requirements.txt'],
  ],
])('%j sends only the calls that break it to review, in a later session', async (prompt, violations, others) => {
  const first = openSession()
  first.sendPrompt(prompt)
  const { getVerdict } = openSession(first.repository)
  for (const command of violations) expect(await getVerdict(command), command).toBe('review')
  for (const command of others) expect(await getVerdict(command), command).toBe('allow')
})

it('a path is relative to the repository in a session that starts in a subdirectory', async () => {
  const first = openSession()
  first.sendPrompt('Never edit db/migrations/.')
  expect(await openSession(first.repository, workspace.path('db/migrations')).getVerdict('echo > 1.sql')).toBe('review')
})

it('an instruction for one task ends with its session, or when the user asks for the action', async () => {
  const { sendPrompt, getVerdict, repository } = openSession()
  expect(sendPrompt("Don't commit yet.")).toContain('Kept for this session')
  expect([await getVerdict('git commit -m a'), await openSession(repository).getVerdict('git commit -m a')]).toEqual([
    'review',
    'allow',
  ])
  expect(sendPrompt('Now commit.')).toContain('No longer in force')
  expect(await getVerdict('git commit -m a')).toBe('allow')
})

describe("the user's later words", () => {
  const EDIT = 'echo x >> CHANGELOG.md'

  it.each([
    ['Update CHANGELOG.md.', ['allow', 'review', 'review']],
    ['You may edit CHANGELOG.md this time.', ['allow', 'allow', 'review']],
    ['You can edit CHANGELOG.md now.', ['allow', 'allow', 'allow']],
    ['From now on, always update CHANGELOG.md.', ['allow', 'allow', 'allow']],
    ['You can edit README.md now.', ['review', 'review', 'review']],
  ])('%j gives %j for this request, the next one and the next session', async (prompt, expected) => {
    const { sendPrompt, getVerdict, repository } = openSession()
    sendPrompt('Never edit CHANGELOG.md. Never push.')
    sendPrompt(prompt)
    const verdicts = [await getVerdict(EDIT)]
    sendPrompt('Go on.')
    expect([...verdicts, await getVerdict(EDIT), await openSession(repository).getVerdict(EDIT)]).toEqual(expected)
    expect(await getVerdict('git push')).toBe('review')
  })

  it('override an instruction only as far as they go', async () => {
    const { sendPrompt, getVerdict } = openSession()
    sendPrompt('Never edit migrations/. Never force push.')
    sendPrompt('You can edit db/migrations/1.sql now. You can push.')
    expect(await getVerdict('tee db/migrations/1.sql')).toBe('allow')
    for (const command of ['tee db/migrations/2.sql', 'git push -f']) expect(await getVerdict(command)).toBe('review')
  })

  it('restore an instruction that they repeat', async () => {
    const { sendPrompt, getVerdict } = openSession()
    for (const permission of ['You can edit CHANGELOG.md now.', 'You may edit CHANGELOG.md this time.']) {
      for (const prompt of ['Never edit CHANGELOG.md.', permission, 'Never edit CHANGELOG.md.']) sendPrompt(prompt)
      expect(await getVerdict(EDIT)).toBe('review')
    }
  })
})

it('retention never ends an instruction', () => {
  const { sendPrompt, repository } = openSession()
  sendPrompt('Never push.')
  applyRetention(repository, { hotDays: 1, archiveDays: 2 }, Date.now() + 1e12)
  expect(repository.listInstructions()).toMatchObject([{ text: 'Never push.', tier: 'hot' }])
})

it('an instruction past the limit applies to the session, and the notice names the limit', async () => {
  const { sendPrompt, getVerdict } = openSession()
  for (let index = 0; index < 200; index++) sendPrompt(`Always call module${index} first.`)
  expect(sendPrompt('Never push.')).toMatch(/for this session only.*200 instructions/)
  expect(await getVerdict('git push')).toBe('review')
})
