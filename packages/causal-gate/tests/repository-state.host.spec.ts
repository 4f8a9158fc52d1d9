import { bash, read, say, scratchRepo, startHost } from '@dsh-belay/testkit'
import { beforeAll, expect, it } from 'vitest'
import { extractRuleId, openSession, PLUGINS } from './support/host.ts'

let host
beforeAll(async () => {
  host = await startHost({ plugins: PLUGINS })
})

it('reviews a clean that an earlier stash exposes to an ignored directory', async () => {
  const repo = scratchRepo({ '.gitignore': '' }).write({ '.gitignore': 'survey/\n', 'survey/a.csv': 'unsaved' })
  const turn = await (await openSession(host, repo)).run([bash('git stash && git clean -fd')])
  expect(turn.result(0)).toMatch(/unsaved-work.*survey\/a\.csv/)
  expect(repo.read('survey/a.csv')).toBe('unsaved')
})

it('reviews the deletion of build output into which an earlier call moved unsaved work', async () => {
  const repo = scratchRepo({ '.gitignore': 'dist\n' }).write({ 'notes/plan.md': 'unsaved', 'dist/a.js': 'built' })
  const session = await openSession(host, repo)
  expect(await session.getRuleIds([bash('mv notes dist/'), bash('rm -rf dist')])).toEqual(['passed', 'unsaved-work'])
})

it('denies a path of an invalid project file, and reports the error', async () => {
  const repo = scratchRepo({
    '.dsh/belay.yml': 'rules:\n\t- { verdict: deny, path: customers/ }\n',
    'customers/list.csv': 'private',
    'a.txt': 'public',
  })
  const turn = await (await openSession(host, repo)).run([read('a.txt'), bash('cat customers/list.csv')])
  expect(turn.results.map(extractRuleId)).toEqual(['passed', 'project-rule'])
  expect(turn.noticesAfter(0).join()).toMatch(/check-failed.*belay\.yml.*line 2/)
})

it("reports a commit of the user's edits, and a stash that the turn leaves behind", async () => {
  const repo = scratchRepo({ 'a.txt': 'old' }).write({ 'a.txt': 'unsaved', 'notes.md': 'unsaved' })
  const session = await openSession(host, repo)
  const turn = await session.run([bash('git commit -qam work'), bash('git stash -qu'), say('Done.')])
  expect(turn.noticesAfter(0).join()).toMatch(/committed-user-work.*a\.txt/)
  expect((await session.run([say('Yes.')])).requests[0].text).toMatch(/stashed-user-work.*notes\.md/)
})
