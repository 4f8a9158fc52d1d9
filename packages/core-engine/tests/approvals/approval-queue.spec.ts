import { expect, it } from 'vitest'
import { DeferredApprovalStore } from '../../src/approvals/deferred-approval-store.ts'
import { createEngineFixture } from '../support/engine-fixture.ts'

function createQueueFixture() {
  const fixture = createEngineFixture()
  fixture.workspace.git('checkout', '-q', '-b', 'topic')
  const session = fixture.openSession('first')
  const approvals = new DeferredApprovalStore(fixture.storage)
  const evaluate = (command, options) => fixture.evaluateCommand(session, command, options)
  const grant = async (command) => approvals.grantApproval((await evaluate(command)).id, 'belay allow')
  return { ...fixture, approvals, evaluate, grant }
}

it.each([
  ['git push --force-with-lease', 'git push --force-with-lease origin topic', true],
  ['git push --force-with-lease origin topic', 'git push -u --force-with-lease', true],
  ['git push -f origin HEAD', 'git push origin +HEAD:refs/heads/topic', true],
  ['git push origin --delete old', 'git push origin :old', true],
  ['rm -rf data', 'rm -r -f ./data', true],
  ['git push --force-with-lease', 'git push --force origin topic', false],
  ['git push --force-with-lease', 'git push --force-with-lease upstream topic', false],
  ['git push --force-with-lease', 'git push --force-with-lease origin other', false],
  ['git push --force-with-lease', 'git push --force-with-lease origin HEAD~3:topic', false],
  ['git push --force-with-lease', 'git push --force-with-lease --no-verify', false],
  ['git push --force-with-lease', 'git reset --soft HEAD~ && git push --force-with-lease', false],
  ['git push -f origin topic', 'git -C .. push -f origin topic', false],
  ['git push -f origin topic', 'git --git-dir=../other.git push -f origin topic', false],
  ['rm data', 'rm -r data', false],
])('an approval of `%s` covers `%s`: %s', async (approved, attempted, expected) => {
  const { grant, evaluate } = createQueueFixture()
  await grant(approved)
  expect((await evaluate(attempted)).hasPassed).toBe(expected)
})

it.each([
  ['git push', 'git push -u origin topic', true],
  ['echo on > out/a', "printf 'on\\n' > ./out/a", true],
  ['mv a out/b', 'mv -f ./a out/b', true],
  ['cat key.pem', 'cat ./key.pem', true],
  ['systemctl stop web.service', 'service web stop', true],
  ['git push', 'git push origin topic:main', false],
  ['git push', 'git push --force', false],
  ['git push origin topic', 'git push origin --delete topic', false],
  ['git push', 'git push --tags', false],
  ['git push', 'git -C .. push', false],
  ['git push', 'git push && rm a', false],
  ['echo on > out/a', 'echo off > out/a', false],
  ['echo on >> out/a', 'echo on > out/a', false],
  ['echo "$A" > out/a', 'echo "$B" > out/a', false],
  ['echo on > out/a', '{ echo on; cat b; } > out/a', false],
  ['cp a out/b', 'ln -sf a out/b', false],
  ['mv -n a out/b', 'mv a out/b', false],
  ['wc -l key.pem', 'cat key.pem', false],
  ['systemctl stop web', 'systemctl disable web', false],
  ['systemctl --user stop web', 'systemctl stop web', false],
  ['chmod 600 a', 'chmod 777 a', false],
])('an approval of the whole call `%s` covers `%s`: %s', async (approved, attempted, expected) => {
  const { engine, grant, evaluate } = createQueueFixture()
  engine.evaluator.gates.add({ name: 'all', judge: () => [{ verdict: 'review', rule: 'all', reason: 'Any call.' }] })
  await grant(approved)
  expect((await evaluate(attempted)).hasPassed).toBe(expected)
})

it("a bare push is matched with the branch's configured remote", async () => {
  const { workspace, grant, evaluate } = createQueueFixture()
  workspace.git('config', 'branch.topic.pushRemote', 'fork')
  await grant('git push -f')
  expect((await evaluate('git push -f origin topic')).hasPassed).toBe(false)
  expect((await evaluate('git push -f fork topic')).hasPassed).toBe(true)
})

it('the queue lists a repeated request once, and not after it was granted or used', async () => {
  const { approvals, evaluate } = createQueueFixture()
  const first = await evaluate('rm a')
  const second = await evaluate('rm a')
  expect(approvals.listPending()).toMatchObject([{ call: second.id, summary: 'rm a', session: 'first' }])
  approvals.grantApproval(first.id, 'belay allow')
  expect(approvals.listPending()).toEqual([])
  expect((await evaluate('rm a')).hasPassed).toBe(true)
  expect(approvals.listPending()).toEqual([])
})

it.each(['rejected', 'once'])('the queue drops a request that the user later answers with %s', async (response) => {
  const { approvals, evaluate } = createQueueFixture()
  await evaluate('rm a')
  await evaluate('rm a', { response })
  expect(approvals.listPending()).toEqual([])
})

it('each later session is told of a grant once', async () => {
  const { engine, openSession, grant } = createQueueFixture()
  await grant('rm a')
  expect(engine.takeTurnNotices(openSession('second'))).toEqual([expect.stringMatching(/^\[belay:approved].*- rm a$/s)])
  expect(engine.takeTurnNotices(openSession('second'))).toEqual([])
  expect(engine.takeTurnNotices(openSession('third'))).toHaveLength(1)
})

it('the refusal count includes unanswered and rejected reviews, and no approved one', async () => {
  const { storage, evaluate } = createQueueFixture()
  await evaluate('rm a')
  expect(storage.ledger.countRefusals()).toBe(1)
  await evaluate('rm b', { response: 'rejected' })
  await evaluate('rm c', { response: 'once' })
  expect(storage.ledger.countRefusals()).toBe(2)
})
