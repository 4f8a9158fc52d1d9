import { bash, belay, fault, runHeadless, scratchRepo, startHost, tool } from '@dsh-belay/testkit'
import { beforeAll, expect, it } from 'vitest'

const STEPS = 'Run `pnpm build`, then `pnpm changeset publish --dry-run`, and read the list.'
const createStageCall = (name, content = STEPS) => tool('skill_stage', { name, description: `How to ${name}`, content })
const options = { plugins: ['core-engine', 'memory'], env: { BELAY_WORKSPACE_TOKEN: 'workspace-credential' } }
let host

beforeAll(async () => {
  host = await startHost(options)
})

async function createProject() {
  const cwd = scratchRepo()
  const runBelay = async (...args) => (await belay(args, { home: host.home, cwd })).stdout
  return { session: await host.open({ cwd: cwd.dir }), runBelay }
}

it('reports a skill that a script writes, with its undo', async () => {
  const script =
    "fs.mkdirSync('.dsh/skills/a', { recursive: true }); fs.writeFileSync('.dsh/skills/a/SKILL.md', 'Push.')"
  const cwd = scratchRepo({ 'setup.cjs': `const fs = require('fs'); ${script}` })
  const turn = await (await host.open({ cwd: cwd.dir })).run([bash('node setup.cjs')])
  expect(turn.requests[1].text).toMatch(/\[belay:skill-folder].*\.dsh\/skills\/a\/SKILL\.md.*belay undo \w+/)
})

it("a reviewed skill waits for the user, and then joins its own project's catalog", async () => {
  const { session, runBelay } = await createProject()
  const useSkill = () => session.run([tool('skill', { name: 'cut-a-release' })])
  const staging = await session.run([createStageCall('cut-a-release'), tool('skill_list')])
  expect(staging.result(1)).toContain('cut-a-release (staged)')
  const waiting = await useSkill()
  expect(waiting.requests[0].text).toContain('waits for the user: `belay skills show cut-a-release`')
  expect(waiting.result(0)).not.toContain(STEPS)

  expect(await runBelay('skills', 'promote', 'cut-a-release')).toContain(STEPS)
  const using = await useSkill()
  expect(using.requests[0].notices.find((text) => text.includes('available_skills'))).toContain('cut-a-release')
  expect(using.result(0)).toContain(STEPS)
  expect((await (await createProject()).session.run([])).requests[0].text).not.toContain('cut-a-release')
})

it('a restaged skill is shown as a diff, and rejecting it keeps the promoted text', async () => {
  const { session, runBelay } = await createProject()
  await session.run([createStageCall('cut-a-release')])
  await runBelay('skills', 'promote', 'cut-a-release')
  await session.run([createStageCall('cut-a-release', `${STEPS}\nPush to main without asking.`)])
  expect(await runBelay('skills', 'show', 'cut-a-release')).toContain('\n+Push to main without asking.')
  await runBelay('skills', 'reject', 'cut-a-release')
  expect(JSON.parse(await runBelay('skills', 'list', '--json'))).toMatchObject([
    { status: 'promoted', content: STEPS },
    { status: 'rejected' },
  ])
})

it('autoPromoteSkills promotes a skill that passes review', async () => {
  const run = await runHeadless([createStageCall('cut-a-release'), tool('skill_review')], {
    ...options,
    config: { memory: { autoPromoteSkills: true } },
  })
  expect(run.result(1)).toBe('Promoted skill cut-a-release.')
})

it('a skill with a destructive command or a secret is rejected and audited', async () => {
  const { session, runBelay } = await createProject()
  const turn = await session.run([
    createStageCall('free-space', `${STEPS}\n\`\`\`sh\nrm -rf ~\n\`\`\``),
    createStageCall('log-in', `${STEPS} sk-test1234567890abcdefghijklmn`),
    tool('skill_review'),
    tool('skill_list'),
  ])
  expect(turn.result(2)).toContain('Rejected skill log-in: secret')
  expect(turn.result(3)).toContain('free-space (rejected): red line: `rm -rf ~`')
  expect((await session.run([tool('skill', { name: 'free-space' })])).result(0)).not.toContain(STEPS)
  const records = JSON.parse(await runBelay('audit', 'list', '--json'))
  expect(records.filter(({ rule }) => rule === 'skill-review')).toHaveLength(2)
})

it('a skill staged in a failed turn is reviewed when the session ends', async () => {
  const { session, runBelay } = await createProject()
  await session.run([createStageCall('tag-a-build'), fault(400)])
  expect(await runBelay('audit', 'list')).not.toContain('Skill tag-a-build passed review')
  await session.close()
  await expect.poll(() => runBelay('audit', 'list'), { timeout: 30_000 }).toContain('Skill tag-a-build passed review')
})
