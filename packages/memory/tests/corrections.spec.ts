import {
  createStandaloneSession,
  resolveSessionDirectories,
  turnVerificationState,
} from '@dsh-belay/core-engine/internal'
import { expect, it } from 'vitest'
import { compactHistory } from '../src/compaction/compact.ts'
import { MemoryConfig } from '../src/config.ts'
import { createMemoryTools } from '../src/dsh/memory-tools.ts'
import { applyUserPrompt } from '../src/instructions/session-instructions.ts'
import { forgetRecords } from '../src/records/forget.ts'
import { SessionMemory } from '../src/session/session-memory.ts'
import { createScratchRepository } from './fixtures/scratch-repository.ts'

function openSession(repository) {
  const session = { ...createStandaloneSession(resolveSessionDirectories('/project')), id: crypto.randomUUID() }
  const memory = new SessionMemory(session, repository, MemoryConfig.parse({}))
  const [remember] = createMemoryTools(() => memory, false)
  return Object.assign(memory, {
    sendPrompt(text) {
      applyUserPrompt(session, repository, text)
      memory.handleMessage({ from: 'person', text })
    },
    savePage: (text, replaces) => /p-\w+/.exec(remember.run({ text, replaces }, session))[0],
  })
}

/** Everything that a new session is given without searching. */
function getContext(repository, prompt) {
  const memory = openSession(repository)
  return `${memory.getSnapshot()}\n${memory.recallRelevant(prompt) ?? ''}`
}

it.each([
  ['Use pnpm', 'This project uses pnpm.', 'use npm instead'],
  ['以后都用 pnpm', '项目使用 pnpm', '改用 npm'],
])('after %j, a later choice leaves only itself in the context', (first, page, second) => {
  const repository = createScratchRepository()
  const session = openSession(repository)
  session.sendPrompt(first)
  session.savePage(page)
  openSession(repository).sendPrompt(second)
  const context = getContext(repository, `${first} or what? ${page}?`)
  expect(context).toContain(second)
  expect(context).not.toContain('pnpm')
})

it('a replaced page takes the prompt that it came from out of recall, but not the correction', () => {
  const repository = createScratchRepository()
  const first = openSession(repository)
  first.sendPrompt('By the way, we run staging Postgres at 5433.')
  const id = first.savePage('The staging Postgres port is 5433.')
  const second = openSession(repository)
  second.sendPrompt('We moved staging Postgres from 5433 to port 6000.')
  second.savePage('The staging Postgres port is 6000.', id)
  const context = getContext(repository, 'Which port does staging Postgres use?')
  expect(context).toContain('from 5433 to port 6000')
  expect(context).not.toMatch(/(?:at|is) 5433/)
  expect(repository.get(id).obsoleteReason).toMatch(/^replaced by p-/)
})

it.each([
  ['The staging port is 5433.', 'Actually, the staging port is 6000.', 'What is the staging port?'],
  ['测试环境的端口是 5433', '测试环境的端口改成 6000', '测试环境的端口是多少'],
])('the user corrects %j without the agent saving anything', (fact, correction, question) => {
  const repository = createScratchRepository()
  openSession(repository).sendPrompt(fact)
  openSession(repository).sendPrompt('The metrics port is 9100.')
  openSession(repository).sendPrompt(correction)
  expect(getContext(repository, question)).toContain('6000')
  expect(getContext(repository, question)).not.toContain('5433')
  expect(getContext(repository, 'What is the metrics port?')).toContain('9100')
})

it('forgetting a page erases its prompt and its restatements, and a compaction does not restore them', () => {
  const repository = createScratchRepository()
  const session = openSession(repository)
  const prompt = 'Remember that we call the launch Larch internally.'
  session.sendPrompt('Fix the launch script.')
  session.sendPrompt(prompt)
  const id = session.savePage('The launch codename is Larch.')
  repository.add('clues', { kind: 'outcome', origin: 'agent', text: 'Noted: Larch is the codename of the launch.' })
  forgetRecords(repository, repository.getAll([id]))
  expect([...repository.iterateRecords()].map(({ text }) => text)).toEqual(['Fix the launch script.'])
  compactHistory(session, [{ from: 'prompt', text: prompt }], 4000)
  expect(repository.search('larch', 5)).toEqual([])
})

it("the agent cannot replace the user's instruction", () => {
  const repository = createScratchRepository()
  const session = openSession(repository)
  session.sendPrompt('Never push.')
  expect(() => session.savePage('Pushing is fine.', repository.listInstructions()[0].id)).toThrow('Only the user')
})

it('an instruction for one task is not recalled with its prompt', () => {
  const repository = createScratchRepository()
  openSession(repository).sendPrompt("Round the invoices half to even. Don't commit yet.")
  const context = getContext(repository, 'How are invoices rounded?')
  expect(context).toContain('half to even')
  expect(context).not.toContain('commit')
})

it('a refuted answer is stored as fact neither in a page, nor in the outcome, nor by a compaction', () => {
  const repository = createScratchRepository()
  const session = openSession(repository)
  const answer = 'All invoice tests pass.'
  session.recordDelegatedCall({ session: session.session }, { changes: [{ path: '/project/invoice.js' }] })
  session.savePage('All invoice tests pass')
  session.handleMessage({ from: 'agent', text: answer })
  turnVerificationState.update(session.session, (state) =>
    Object.assign(state, { status: 'failed', isAnswerRefuted: true }),
  )
  session.endTurn()
  expect(compactHistory(session, [{ from: 'agent', text: answer }], 4000)).not.toContain(answer)
  expect(getContext(repository, 'Do the invoice tests pass for invoice.js?')).not.toContain('tests pass')
  expect(repository.search('invoice.js', 5).find(({ kind }) => kind === 'outcome').text).toContain('NOT VERIFIED')
})
