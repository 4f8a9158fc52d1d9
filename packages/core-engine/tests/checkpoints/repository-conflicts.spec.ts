import { setTimeout } from 'node:timers/promises'
import { scratchRepo } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { createTestAgent, runBash, toOpaqueCommand } from '../support/test-agent.ts'

const GIT = 'git -c user.name=Test -c user.email=test@example.test'
const createConflict = (reason) => expect.objectContaining({ reason: expect.stringContaining(reason) })

it('keeps the branch of a repository that was cloned in place of a deleted one, until forced', async () => {
  const repo = scratchRepo({ a: 'a' })
  const createClone = (subject) =>
    runBash(`git clone -q . nested; cd nested; ${GIT} commit -q --allow-empty -m ${subject}`, repo)
  const readSubject = () => repo.git('-C', 'nested', 'log', '-1', '--format=%s').trim()
  createClone('old')
  const agent = createTestAgent(repo)
  await agent.run(toOpaqueCommand('rm -rf nested'))
  createClone('new')
  repo.git('-C', 'nested', 'pack-refs', '--all')
  expect((await agent.undo()).problems).toContainEqual(createConflict('another repository'))
  expect(readSubject()).toBe('new')
  expect((await agent.undo({ force: true })).problems).toEqual([])
  expect(readSubject()).toBe('old')
})

it('keeps a created repository in which the user has staged content', async () => {
  const repo = scratchRepo({ a: 'a' })
  const agent = createTestAgent(repo)
  await agent.runTurn(toOpaqueCommand('git init -q nested'))
  await setTimeout(20)
  runBash('cd nested; echo mine > staged; git add staged; rm staged', repo)
  expect((await agent.rewind()).problems).toContainEqual(createConflict('later staged content'))
  expect(repo.git('-C', 'nested', 'show', ':staged').trim()).toBe('mine')
})

it("keeps a created branch that is checked out in the user's worktree", async () => {
  const repo = scratchRepo({ a: 'a' })
  const agent = createTestAgent(repo)
  await agent.runTurn('git branch feature')
  repo.git('worktree', 'add', '-q', 'tree', 'feature')
  expect((await agent.rewind()).problems).toEqual([createConflict('feature is checked out in')])
  expect(repo.git('-C', 'tree', 'status', '--short').trim()).toBe('')
})

it('does not list a ref as restored when git could not update it', async () => {
  const repo = scratchRepo({ a: 'a' })
  repo.commit({ b: 'b' })
  const agent = createTestAgent(repo)
  await agent.run('git reset -q --hard HEAD~')
  repo.write({ '.git/refs/heads/main.lock': '' })
  expect(await agent.undo()).toMatchObject({ git: [], problems: [createConflict('cannot lock ref')] })
})

it('ends a merge in a repository below a directory named objects', async () => {
  const repo = scratchRepo({ a: 'a' })
  runBash(
    `git clone -q . objects/nested; cd objects/nested; git switch -qc side; ${GIT} commit -q --allow-empty -m side; git switch -q main`,
    repo,
  )
  const agent = createTestAgent(repo)
  await agent.runTurn(toOpaqueCommand(`cd objects/nested; ${GIT} merge --no-ff --no-commit side`))
  expect(repo.exists('objects/nested/.git/MERGE_HEAD')).toBe(true)
  expect((await agent.rewind()).problems).toEqual([])
  expect(repo.exists('objects/nested/.git/MERGE_HEAD')).toBe(false)
})
