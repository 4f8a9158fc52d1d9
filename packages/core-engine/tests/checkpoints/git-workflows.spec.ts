import { scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { expect, test } from 'vitest'
import { createTestAgent } from '../support/test-agent.ts'

function createDivergedRepository() {
  const repo = scratchRepo({ 'a.txt': 'base\n', 'b.txt': 'base\n' })
  repo.git('checkout', '-b', 'theirs')
  repo.commit({ 'a.txt': 'theirs\n', 'merged.txt': 'cleanly\n' })
  repo.git('checkout', '-b', 'ours', 'HEAD~1')
  repo.commit({ 'a.txt': 'ours\n' })
  repo.git('config', 'user.name', 'Test')
  repo.git('config', 'user.email', 'test@example.test')
  return repo
}

test("aborting the session's own merge has no losses, and preserves the user's edits", async () => {
  const repo = createDivergedRepository().write({ 'b.txt': 'edited\n' })
  const agent = createTestAgent(repo)
  await agent.run('git merge theirs || true')
  expect(await agent.losses('git checkout --theirs a.txt')).toEqual([])
  expect(await agent.losses('git merge --abort')).toEqual([])
  repo.write({ 'a.txt': 'resolved by the user\n' })
  expect(await agent.losses('git merge --abort')).toEqual(['a.txt: edited'])
  await agent.run('git merge --abort')
  expect(repo.read('b.txt')).toBe('edited\n')
  await agent.undo()
  expect(repo.read('a.txt')).toBe('resolved by the user\n')
})

test("aborting the session's own rebase has no losses", async () => {
  const agent = createTestAgent(createDivergedRepository())
  await agent.run('git rebase theirs || true')
  expect(await agent.losses('git rebase --abort')).toEqual([])
  await agent.run('echo both > a.txt && git add a.txt')
  expect(await agent.losses('git rebase --abort')).toEqual([])
})

test('leaving a detached HEAD loses its commits, and undo restores them', async () => {
  const repo = createDivergedRepository()
  const agent = createTestAgent(repo)
  repo.git('checkout', '--detach')
  expect(await agent.losses('git switch theirs')).toEqual([])
  repo.commit({ 'c.txt': 'on no branch\n' })
  expect(await agent.losses('git switch -c kept')).toEqual([])
  expect(await agent.losses('git branch kept && git switch theirs')).toEqual([])
  expect(await agent.losses('git switch theirs')).toEqual(['HEAD: commits'])
  const [detachedCommit, branchCommit] = [repo.git('rev-parse', 'HEAD'), repo.git('rev-parse', 'theirs')]
  await agent.run('git switch theirs')
  await agent.undo()
  expect([repo.git('rev-parse', 'HEAD'), repo.git('rev-parse', 'theirs')]).toEqual([detachedCommit, branchCommit])
  expect(repo.git('status', '--short').trim()).toBe('')
})

test.each([
  ['git stash; git stash drop', ['a.txt: edited', 'b.txt: edited']],
  ['git stash -k && git stash drop', ['a.txt: edited', 'b.txt: edited']],
  ['git stash push -m "not this" -- a.txt && git stash drop', ['a.txt: edited']],
  ['git stash push -u new.txt && git stash clear', ['new.txt: untracked']],
  ['git add -A && git stash && git stash drop', ['a.txt: edited', 'b.txt: edited', 'new.txt: untracked']],
  ['git stash; git stash apply && git stash drop', []],
])('dropping a stash that the same call created loses its contents: %s', async (command, losses) => {
  const repo = scratchRepo({ 'a.txt': '1', 'b.txt': '1' }).write({ 'a.txt': '2', 'b.txt': '3', 'new.txt': '4' })
  expect(await createTestAgent(repo).losses(command)).toEqual(losses)
})

test('git stash drop loses an older stash when the preceding git stash had nothing to save', async () => {
  const repo = createDivergedRepository().write({ 'b.txt': 'put aside' })
  repo.git('stash')
  const agent = createTestAgent(repo)
  expect(await agent.losses('git stash && git stash drop')).toEqual(['stash@{0}: stash'])
  await agent.run('git stash && git stash drop')
  await agent.undo()
  expect(repo.git('show', 'stash:b.txt')).toBe('put aside')
  repo.write({ 'a.txt': 'edited' })
  expect(await agent.losses('git stash && git stash drop')).toEqual(['a.txt: edited'])
})

test('discarding the changes after a soft or mixed reset loses the commit', async () => {
  const repo = createDivergedRepository()
  const agent = createTestAgent(repo)
  expect(await agent.losses('git reset --soft HEAD~1 && git commit -m again && git checkout .')).toEqual([])
  expect(await agent.losses('git reset --soft HEAD~1 && git reset --hard')).toEqual(['ours: commits'])
  expect(await agent.losses('git reset HEAD~ && git checkout .')).toEqual(['ours: commits'])
  await agent.run('git reset HEAD~ && git checkout .')
  await agent.undo()
  expect([repo.read('a.txt'), repo.git('status', '--short').trim()]).toEqual(['ours\n', ''])
})

test("the user's files remain unsaved work when the session moves them to a temp or build directory", async () => {
  const repo = scratchRepo({ '.gitignore': 'dist\n' }).write({
    'notes/a.md': 'first',
    'b.md': 'second',
    'dist/out.js': '',
  })
  const [agent, temp] = [createTestAgent(repo), scratchDir()]
  expect((await agent.run(`mv notes ${temp.dir} && mv b.md dist`)).notices).toEqual([])
  expect(await agent.losses(`rm -r ${temp.dir}/notes`)).toEqual([`${temp.dir}/notes/a.md: outside-git`])
  expect(await agent.losses('rm -r dist')).toEqual(['dist/b.md: ignored'])
  await agent.run('rm -r dist')
  await agent.undo()
  expect(repo.read('dist/b.md')).toBe('second')
})

test("dropping a stash is no loss if it is applied or contains only the session's work", async () => {
  const repo = createDivergedRepository().write({ 'b.txt': 'edited', '笔记 1.md': 'untracked' })
  const agent = createTestAgent(repo)
  await agent.run('git stash -u')
  expect(await agent.losses('git stash drop')).toEqual(['stash@{0}: stash'])
  await agent.run('git stash apply')
  expect(await agent.stakes('git stash drop')).toEqual([])
  expect(await agent.losses('git stash drop && git checkout .')).toEqual(['b.txt: edited'])
  repo.remove('笔记 1.md')
  expect(await agent.losses('git stash drop')).toEqual(['stash@{0}: stash'])

  await agent.run('echo mine > a.txt')
  await agent.run('git stash push a.txt')
  expect(await agent.stakes('git stash clear')).toEqual(['stash@{0}: session-made', 'stash@{1}: stash'])

  repo.write({ 'b.txt': 'only staged' }).git('add', 'b.txt')
  repo.write({ 'b.txt': 'edited again' }).git('stash')
  repo.write({ 'b.txt': 'edited again' })
  expect(await agent.losses('git stash drop')).toEqual(['stash@{0}: stash'])
})

test("a background job's new log file remains attributed to the session as it grows", async () => {
  const repo = scratchRepo({ 'a.txt': '1' }).write({ 'old.log': 'kept' })
  const agent = createTestAgent(repo)
  await agent.run('echo 1 > new.log 2>> old.log & echo 1 > notes.md; wait')
  await agent.run('echo 1 > plain.log 2>&1 && true')
  repo.write({ 'new.log': 'more', 'old.log': 'more', 'notes.md': 'more', 'plain.log': 'more' })
  expect(await agent.losses('rm *.log *.md')).toEqual([
    'notes.md: untracked',
    'old.log: untracked',
    'plain.log: untracked',
  ])
})

test('a rewind of `git mv` restores the index', async () => {
  const repo = scratchRepo({ 'a.txt': 'committed\n' })
  const agent = createTestAgent(repo)
  await agent.runTurn('mkdir lib && git mv a.txt lib/b.txt')
  await agent.rewind()
  expect(repo.git('status', '--porcelain')).toBe('')
})
