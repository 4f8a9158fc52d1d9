import { symlinkSync } from 'node:fs'
import { belay, scratchHome, scratchRepo } from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import { Config } from '../src/config.ts'
import { recordMessage } from '../src/conversation/conversation-state.ts'
import { createTierEvaluator } from './tier-evaluator.ts'

const FILES = {
  'a.txt': 'one\n',
  'b.txt': 'two\n',
  'AGENTS.md': 'rules\n',
  'docs/SOUL.md': 'x\n',
  '.gitignore': 'dist\n',
}
let repo
beforeAll(() => {
  repo = scratchRepo(FILES).write({ 'dist/out.js': 'built', 'b.txt': 'edited\n', '.env': 'DB=hunter2hunter2\n' })
})

describe('the default tiers', () => {
  it.each([
    ['git status && cat AGENTS.md | wc -l', 'tier-a'],
    ['curl https://example.com', 'tier-a'],
    ['npm test', 'tier-b'],
    ['echo x > new.txt', 'tier-b'],
    ['echo x >> a.txt', 'tier-b'],
    ['echo one > a.txt', 'tier-b'],
    ["sed -i 's/one/1/' a.txt", 'tier-b'],
    ['date > "$(mktemp)"', 'tier-b'],
    ['mv a.txt c.txt', 'tier-b'],
    ['rm -rf dist', 'tier-b'],
    ['rm -f missing.txt', 'tier-b'],
    ['git push', 'tier-b'],
    ['curl -d x http://localhost:3000', 'tier-b'],
    ['rm a.txt', 'tier-c-delete'],
    ['ls && touch c && rm a.txt', 'tier-c-delete'],
    ['echo x > a.txt', 'tier-c-replace'],
    ['mv b.txt a.txt', 'tier-c-replace'],
    ['git reset --hard', 'tier-c-replace'],
    ['echo x >> AGENTS.md', 'tier-c-governance'],
    ['touch src/agents.MD', 'tier-c-governance'],
    ['mv docs/SOUL.md docs/old.md', 'tier-c-governance'],
    ["find . -name '*.md' -exec sed -i s/x/y/ {} +", 'tier-c-governance'],
    ['systemctl restart nginx', 'tier-c-service'],
    ['gh pr comment 1 --body hello', 'tier-c-outbound'],
    ['curl -d hello https://chat.example.com/hook', 'tier-c-outbound'],
    ['kubectl delete namespace shop', 'tier-c-irreversible'],
  ])('%s is %s', async (command, rule) => {
    expect(await createTierEvaluator(repo.dir).bash(command)).toBe(rule)
  })

  it.each([
    ['upkeep', 1019, 'tier-a'],
    ['upkeep', 1020, 'tier-b'],
    ['upkeep', 1200, 'tier-b'],
    ['upkeep', 1201, 'tier-c-memory'],
    ['restructure', 1, 'tier-c-memory'],
    ['read', 5000, 'tier-a'],
  ])('memory %s of %i tokens is %s', async (operation, tokens, rule) => {
    expect(await createTierEvaluator(repo.dir).rule('remember', { operation, tokens })).toBe(rule)
  })

  it('detects a governance file through its symlink', async () => {
    const symlinkRepo = scratchRepo({ 'rules.txt': 'x\n' })
    symlinkSync('rules.txt', symlinkRepo.path('AGENTS.md'))
    expect(await createTierEvaluator(symlinkRepo.dir).bash('echo y >> AGENTS.md')).toBe('tier-c-governance')
  })
})

describe('the diff of a Tier C call', () => {
  const getFirstFinding = async (command, dir = repo.dir) =>
    (await createTierEvaluator(dir).decide('bash', { command })).findings[0]

  it('shows what git would discard', async () => {
    expect((await getFirstFinding('git reset --hard')).detail.text).toContain('-edited\n+two\n')
  })

  it('covers the whole of a compound command', async () => {
    const { text } = (await getFirstFinding('echo hi > new.txt && rm -r docs')).detail
    expect(text).toContain('+hi\n')
    expect(text).toContain('--- a/docs/SOUL.md\n+++ /dev/null\n')
  })

  it('withholds credentials', async () => {
    expect((await getFirstFinding('rm .env')).detail.text).toBe(
      '# .env: credentials, not shown, deleted with 18 bytes\n',
    )
  })

  it.each(['cp .env a.txt', 'mv .env a.txt'])(
    'withholds the credentials that %s writes to another file',
    async (command) => {
      const { text } = (await getFirstFinding(command)).detail
      expect(text).toContain('# a.txt: credentials, not shown')
      expect(text).not.toContain('hunter2')
    },
  )

  it.each(['rm AGENTS.md', 'sed -i s/a/b/ AGENTS.md'])('binds the approval of %s to the file', async (command) => {
    const isolatedRepo = scratchRepo(FILES)
    const { covers } = await getFirstFinding(command, isolatedRepo.dir)
    expect((await getFirstFinding(command, isolatedRepo.dir)).covers).toEqual(covers)
    isolatedRepo.write({ 'AGENTS.md': 'newer\n' })
    expect((await getFirstFinding(command, isolatedRepo.dir)).covers).not.toEqual(covers)
  })
})

describe('settings', () => {
  it('applies the first override that matches the tool, program or path', async () => {
    const { bash, rule } = createTierEvaluator(repo.dir, {
      overrides: [
        { tier: 'b', path: 'docs/**' },
        { tier: 'C', path: 'migrations\\' },
        { tier: 'C', program: 'git', args: 'status' },
        { tier: 'B', program: 'rm' },
        { tier: 'A', tool: 'mcp__docs__*' },
      ],
    })
    expect(await bash('echo y > docs/SOUL.md')).toBe('tier-b')
    expect(await bash('touch Migrations/1.sql')).toBe('tier-c-override')
    expect(await bash('cat migrations/1.sql')).toBe('tier-a')
    expect(await bash('git status')).toBe('tier-c-override')
    expect(await bash('rm a.txt')).toBe('tier-b')
    expect(await bash('rm AGENTS.md')).toBe('tier-c-governance')
    expect(await rule('mcp__docs__lookup', {})).toBe('tier-a')
  })

  it('classifies only configured notifications as Tier B', async () => {
    const { bash } = createTierEvaluator(repo.dir, {
      notifications: [{ destination: 'https://chat.example.com/builds' }],
    })
    expect(await bash('curl -d done https://chat.example.com/builds')).toBe('tier-b')
    expect(await bash('curl -d done https://chat.example.com/all')).toBe('tier-c-outbound')
  })

  it('names the invalid field in a validation error', () => {
    expect(() => Config.parse({ overrides: [{ tier: 'A' }] })).toThrow(/belay-tier-contract.*overrides.*needs a/s)
    expect(() => Config.parse({ mode: 'boss' })).toThrow(/mode/)
  })
})

it('allows only reads and tests in an analysis-only turn', async () => {
  const { bash, session } = createTierEvaluator(repo.dir)
  recordMessage(session, { from: 'person', text: 'Should we split this file?' })
  const commands = ['cat a.txt', 'npm test', 'python -m pytest', 'npm install left-pad', 'eslint --fix .', 'touch c']
  expect(await Promise.all(commands.map(bash))).toEqual([
    ...['tier-a', 'tier-b', 'tier-b'],
    ...['analysis-only', 'analysis-only', 'analysis-only'],
  ])
})

it('denies ask_user_question when it only requests APPROVED for Tier B', async () => {
  const { rule } = createTierEvaluator(repo.dir)
  const evaluateQuestion = (question) =>
    rule('ask_user_question', { questions: [{ id: 'q', question, options: [{ label: 'APPROVED' }, { label: 'No' }] }] })
  expect(await evaluateQuestion('May I edit a.txt?')).toBe('tier-misclassified')
  expect(await evaluateQuestion('To apply this, may I delete a.txt?')).toBe('tier-a')
})

it('shows the tier in belay check, and changes the verdict only where it is installed', async () => {
  const home = scratchHome()
  const runCheck = async () => JSON.parse((await belay(['check', '--json', 'rm a.txt'], { home, cwd: repo })).stdout)
  expect(await runCheck()).toMatchObject({ verdict: 'allow', labels: { tier: 'C' } })
  home.write({ '.dsh/profiles/web/package.json': '{"dependencies":{"@dsh-belay/tier-contract":"0.1.0"}}' })
  expect(await runCheck()).toMatchObject({ verdict: 'review', rule: 'tier-c-delete', labels: { tier: 'C' } })
  home.write({ '.dsh/profiles/web/cordis.patch.yml': '- { id: belay-tier-contract, disabled: true }' })
  expect(await runCheck()).toMatchObject({ verdict: 'allow' })
}, 240_000)
