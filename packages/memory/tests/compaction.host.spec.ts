import { bash, belay, read, say, scratchRepo, startHost, startWeb, together, tool, write } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { AGENT_FACTS, createLog, findSummary, TOOL_FACTS, USER_FACTS } from './fixtures/long-session.ts'

const plugins = ['core-engine', 'memory']
const listSummaryRequests = (model) => model.requests.filter(({ purpose }) => purpose === 'compaction')

it('compaction retains 20 seeded facts over 300 steps without a model request', async () => {
  const logs = Array.from({ length: 280 }, (_, step) => [
    `logs/${step}.log`,
    createLog(step, step % 20 === 3 ? TOOL_FACTS[(step - 3) / 20]?.[0] : undefined),
  ])
  const workspace = scratchRepo({
    ...Object.fromEntries(logs),
    'sum.test.js': `require('node:test')('adds', () => { throw new TypeError('sum is not a function') })`,
    '.env': 'STRIPE=unguessable-value',
  })
  // The default models of DSH 0.1 and 0.4. Each host then compacts at about 44,000 tokens.
  const models = [
    { id: 'deepseek-v4-flash', contextWindow: 56_000 },
    { id: 'deepseek-flash', contextWindow: 77_000 },
  ]
  const host = await startHost({ plugins, workspace, config: { 'llm-deepseek': { models } } })
  const initialSteps = [
    tool('todo_write', { todos: [{ content: 'Find the slow worker', status: 'in_progress' }] }),
    read('.env'),
    bash('node --test'),
    write('src/sum.js', 'exports.sum = 1'),
    ...Array(8).fill(read('sum.test.js')),
  ]
  const requests = []
  for (const [turn, [prompt]] of USER_FACTS.entries()) {
    const reads = logs.slice(turn * 35, (turn + 1) * 35).map(([path]) => read(path))
    const remark = AGENT_FACTS[turn]?.[0]
    if (remark) reads[9] = together(say(remark), reads[9])
    const run = await host.run([...(turn === 0 ? initialSteps : []), ...reads, say('Read them.')], prompt)
    requests.push(...run.requests)
  }

  const summaries = [...new Set(requests.map(findSummary))].filter(Boolean)
  expect(requests).toHaveLength(300)
  expect(summaries.length).toBeGreaterThanOrEqual(3)
  expect(listSummaryRequests(host.model)).toEqual([])
  expect(new Set(requests.map(({ system }) => system)).size).toBe(1)
  for (const [words] of USER_FACTS) expect(requests.at(-1).text).toContain(words)

  const last = summaries.at(-1)
  expect(last).toContain('```\nnever edit migrations/; the port is 5433\n```')
  expect(last).toContain('In progress: Find the slow worker')
  expect(last).toContain('## Files changed, latest first\n- src/sum.js')
  expect(last).toMatch(/## Open failures\n- “`node --test` failed: .*sum is not a function/)
  expect(last).toMatch(/## Last test run\n- “`node --test` failed: 0 passed, 1 failed” Files have changed since\./)

  const facts = [...TOOL_FACTS, ...AGENT_FACTS]
  for (const [fact] of facts) expect(requests.at(-1).text).not.toContain(fact)
  const firstList = /Listed by memory_get: (c-\w+)/.exec(last)[1]
  const searches = facts.map(([, query]) => tool('clue_search', { query }))
  const searchTurn = await host.run([together(...searches, tool('memory_get', { id: firstList }))])
  for (const [index, [, , answer]] of facts.entries()) {
    expect(searchTurn.result(0, index).split('\n').slice(1, 4).join('\n')).toContain(answer)
  }
  expect(searchTurn.result(0, facts.length)).toMatch(/tool results became \d+ clues[\s\S]*never edit migrations/)

  const { stdout } = await belay(['memory', 'export'], { home: host.home, cwd: workspace })
  expect(stdout).not.toContain('unguessable-value')
  expect(stdout.length).toBeLessThan(logs.join().length / 5)
})

it('compaction keeps typed text when pasted text overflows the summary, and stores the rest', async () => {
  const host = await startHost({ plugins })
  const typed = ['never edit migrations/; the port is 5433', 'Answer in Chinese.']
  for (const words of typed) await host.run([say('Noted.')], words)
  for (const round of [1, 2, 3]) {
    const clauses = Array.from({ length: 700 }, (_, n) => `Clients must send field${round}x${n}.\r\nIt has ${n} bytes.`)
    await host.run([say('Read.')], `Here is part ${round} of the protocol:\r\n${clauses.join('\r\n')}`)
    await host.run([say('Yes.')], 'Got it?')
    expect(await host.command('/compact')).toMatchObject({ kind: 'success' })
  }
  const turn = await host.run([tool('clue_search', { query: 'field1x555' })])

  const summary = findSummary(turn.requests[0])
  for (const words of typed) expect(summary).toContain(`\n${words}\n`)
  expect(summary).toMatch(/did not all fit: [\d,]+ sentences moved to the store/)
  expect(summary).not.toContain('field1x555')
  expect(turn.result(0)).toContain('Clients must send field1x555.')
  expect(listSummaryRequests(host.model)).toEqual([])
})

it("/compact in the web UI uses Belay's summary", async (test) => {
  const workspace = scratchRepo({ 'a.log': createLog(1, TOOL_FACTS[0][0]), 'b.log': createLog(2) })
  const web = await startWeb({ plugins, workspace })
  const page = await web.openPage(test)
  const [words] = USER_FACTS[0]
  await web.send(page, [read('a.log'), read('b.log'), say('Both are read.')], words)
  await page.getByText('Both are read.').waitFor()

  await web.send(page, [], '/compact')
  await page
    .getByText(/Compacted/i)
    .first()
    .waitFor()
  const turn = await web.send(page, [tool('clue_search', { query: 'replica lag' }), say('Found it.')], 'Go on.')
  await page.getByText('Found it.').waitFor()

  expect(findSummary(turn.requests[0])).toContain(`\n${words}\n`)
  expect(findSummary(turn.requests[0])).not.toContain('ninety seconds')
  expect(turn.result(0)).toContain('ninety seconds')
  expect(listSummaryRequests(web.model)).toEqual([])
})
