import { belay, scratchDir, scratchHome } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { importLines } from '../src/cli/import.ts'
import { createScratchRepository } from './fixtures/scratch-repository.ts'

const records = [
  { id: 'port', text: 'The port is 5433', group: 'setup', at: '2026-03-14T09:30:00.000Z' },
  { id: 7, text: '校验用户身份后重跑build-docs', at: null, unknown: true },
  { id: '<b>', text: '\u001b[2J```\n# markup' },
]
const toJsonLines = (rows, end = '\n') => rows.map((row) => JSON.stringify(row) + end).join('')
const parseJsonLines = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))

it('belay memory imports, searches, shows, exports and deletes records', async () => {
  const home = scratchHome()
  const cwd = scratchDir({ 'my notes.jsonl': `\ufeff${toJsonLines(records, '\r\n\r\n')}` })
  const runMemory = (args, options = {}) => belay(['memory', ...args], { home, cwd, ...options })
  const getStdout = async (...args) => (await runMemory(...args)).stdout

  expect(await getStdout(['import', 'my notes.jsonl'])).toBe('Imported 3 records.\n')
  expect(await getStdout(['import', 'my notes.jsonl'])).toContain('Skipped 3 records')
  expect(await getStdout(['search', 'which', 'port'])).toMatch(/^port +page +clue +The port is 5433\n$/)
  expect(
    parseJsonLines(
      await getStdout(['search', '--batch'], { stdin: toJsonLines([{ query: '用户身份' }, { query: '"' }, {}]) }),
    ),
  ).toEqual([
    { ids: ['7'], micros: expect.any(Number) },
    { ids: [], micros: expect.any(Number) },
    { error: 'line 3: "query" must be a string', micros: expect.any(Number) },
  ])
  expect(await getStdout(['show', 'port'])).toBe('[port] (page, imported, 2026-03-14; clue)\nThe port is 5433\n')
  expect(await getStdout(['export'])).toContain(
    '## \\<b\\>\n\n- page, imported; clue\n\n````text\n\\u001b[2J```\n# markup\n````',
  )

  const exported = await getStdout(['export', '--json'])
  const otherWorkspace = { cwd: scratchDir() }
  expect(await getStdout(['list'], otherWorkspace)).toContain('no pages yet')
  await runMemory(['import', '-'], { ...otherWorkspace, stdin: exported })
  expect(await getStdout(['export', '--format', 'jsonl'], otherWorkspace)).toBe(exported)

  expect(await runMemory(['forget', 'port', 'absent'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('absent'),
  })
  expect(await getStdout(['forget', 'port'])).toBe('Forgot 1 record.\n')
  expect(JSON.parse(await getStdout(['list', '--json'])).map(({ id }) => id)).toEqual(['<b>', '7'])
  for (const args of [['search'], ['search', '--limit', '0', 'a'], ['import', 'absent.jsonl']])
    expect((await runMemory(args)).exitCode).toBe(2)
})

it('belay memory adds, edits and lists instructions, and belay check applies them', async () => {
  const options = { home: scratchHome(), cwd: scratchDir() }
  const runMemory = async (args, stdin) =>
    JSON.parse((await belay(['memory', ...args, '--json'], { ...options, stdin })).stdout)
  const page = await runMemory(['add', 'The port is 5433.'])
  expect(await runMemory(['edit', page.id], 'The port is 6000.\r\n')).toMatchObject({
    text: 'The port is 6000.',
    origin: 'person',
  })
  expect((await runMemory(['show', page.id])).obsolete).toMatch(/^replaced by/)
  const { id } = await runMemory(['add', '--pin', 'Keep commits small'])
  await runMemory(['edit', id, 'Never push.'])
  expect(await runMemory(['instructions'])).toMatchObject([{ text: 'Never push.', reviews: ['run git push'] }])
  expect(await belay(['check', 'git push'], options)).toMatchObject({
    exitCode: 3,
    stdout: expect.stringContaining('Never push.'),
  })
  expect((await belay(['memory', 'add', ' '], options)).exitCode).toBe(2)
})

it('importLines never creates an instruction', () => {
  const repository = createScratchRepository()
  importLines(repository, '{"id": "a", "text": "Never push.", "kind": "instruction", "origin": "person"}', () => {})
  expect([repository.listInstructions(), repository.get('a').kind]).toEqual([[], 'page'])
})

it.each([
  ['{"id": "b",', 'not valid JSON'],
  ['[]', 'not a JSON object'],
  ['{"id": "b"}', '"text" must be a string'],
  ['{"text": "b"}', '"id" must be'],
  ['{"id": "a", "text": "b"}', 'id "a" is already used on line 1'],
  ['{"id": "old", "text": "b"}', 'id "old" already holds another text'],
  ['{"id": "b", "text": "b", "at": "01/02/2024"}', '"at" is "01/02/2024"'],
  ['{"id": "b", "text": "b", "at": "2024-02-30"}', '"at" is "2024-02-30"'],
])('importLines reports the line number of %s and imports nothing', (line, expectedError) => {
  const repository = createScratchRepository()
  importLines(repository, '{"id": "old", "text": "a"}', () => {})
  expect(() => importLines(repository, `{"id": "a", "text": "a"}\n\n${line}`, () => {})).toThrow(
    `Line 3: ${expectedError}`,
  )
  expect(repository.count('pages')).toBe(1)
})

it.each(['2026-03-14 09:30', '2026/03/14 09:30', '2026-03-14T17:30:00+08:00', 1773480600, 1773480600000])(
  'importLines parses the timestamp %s',
  (at) => {
    const repository = createScratchRepository()
    importLines(repository, JSON.stringify({ id: 'a', text: 'a', at }), () => {})
    expect(repository.get('a').at).toBe(Date.UTC(2026, 2, 14, 9, 30))
  },
)
