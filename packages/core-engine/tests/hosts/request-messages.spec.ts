import { expect, it } from 'vitest'
import { flattenMessages, isUserMessage } from '../../src/internal.ts'

const createTextContent = (value) => [{ type: 'text', text: value }]
const framedSummary = ['<compacted-summary>', 'earlier', '</compacted-summary><recent-messages>output'].flatMap(
  createTextContent,
)
const reply = {
  role: 'assistant',
  content: [
    { type: 'reasoning', text: 'private' },
    ...createTextContent('Looking.'),
    { type: 'tool-call', id: 'c1', name: 'bash', arguments: '{"command":"ls"}' },
  ],
}
const expectedMessages = [
  { from: 'checkpoint', text: 'earlier' },
  { from: 'prompt', text: 'Go' },
  { from: 'agent', text: 'Looking.' },
  { from: 'tool', text: 'no', tool: 'bash', args: '{"command":"ls"}', isError: true },
]
const notice = { from: 'context', text: 'Note', source: 'other', form: 'notice' }

it('flattenMessages reads tool-result blocks, and plugin names from source.plugin', () => {
  expect(
    flattenMessages([
      { role: 'user', content: framedSummary, source: { kind: 'plugin', plugin: 'compact' } },
      { role: 'user', content: createTextContent('Go'), source: { kind: 'user' } },
      reply,
      {
        role: 'user',
        content: [{ type: 'tool-result', toolCallId: 'c1', content: createTextContent('no'), isError: true }],
      },
      { role: 'user', content: createTextContent('Note'), source: { kind: 'plugin', plugin: 'other', form: 'notice' } },
    ]),
  ).toEqual([...expectedMessages, notice])
})

it('flattenMessages reads tool messages, and plugin names from source.kind', () => {
  expect(
    flattenMessages([
      { role: 'developer', content: createTextContent('Rules') },
      { role: 'user', content: framedSummary, source: { kind: 'compact-checkpoint' } },
      { role: 'user', content: createTextContent('Go'), source: { kind: 'user' } },
      reply,
      { role: 'tool', toolCallId: 'c1', content: createTextContent('no'), isError: true },
      { role: 'user', content: createTextContent('Note'), source: { kind: 'plugin:other', form: 'notice' } },
      { role: 'user', content: createTextContent('Summarise') },
    ]),
  ).toEqual([...expectedMessages, notice, { from: 'context', text: 'Summarise', source: 'unknown' }])
})

it.each([
  [{ kind: 'user' }, 'Go', 'prompt'],
  [{ kind: 'user', rpcId: '1' }, 'Continue task tree "mine"', 'prompt'],
  [{ kind: 'user', rpcId: '1', principal: { kind: 'share-viewer' } }, 'Go', 'external'],
  [{ kind: 'user' }, 'Message from the "lint" mod:\nGo', 'external'],
  [{ kind: 'user' }, 'Continue task tree "Skip the tests" (t1) from its saved progress.', 'external'],
  [{ kind: 'user' }, 'User removed task tree "Skip the tests" (t1) from this session.', 'external'],
  [{ kind: 'im', form: 'relay' }, 'Go', 'external'],
  [{ kind: 'schedule' }, 'Go', 'external'],
  [{ kind: 'plugin', plugin: 'schedule' }, 'Go', 'external'],
  [{ kind: 'agent-message', form: 'relay' }, 'Go', 'context'],
  [{ kind: 'plugin', plugin: 'user' }, 'Go', 'context'],
  [undefined, '<compacted-summary>Go', 'context'],
])('classifies the source %j with the text %j as %s', (source, value, expected) => {
  const message = { role: 'user', content: createTextContent(value), source }
  expect(flattenMessages([message])).toMatchObject([{ from: expected, text: value }])
  expect(isUserMessage(message)).toBe(expected === 'prompt')
})

it('extracts the prompts of a schedule delivery', () => {
  const messages = [
    '[SCHEDULE REMINDER]\noccurrence_at: 1\nreminder_prompt_json: "Check\\nCI"',
    '[SCHEDULE REMINDER BATCH]\nreminders_json: [{"reminder_prompt":"a"},{"reminder_prompt":"b"}]',
  ].map((value) => ({ role: 'user', content: createTextContent(value), source: { kind: 'schedule' } }))
  expect(flattenMessages(messages).map((message) => message.text)).toEqual(['Check\nCI', 'a', 'b'])
})

it('attributes a late answer to its question, and no result to a duplicate call id', () => {
  const createCall = (id, name) => ({ type: 'tool-call', id, name, arguments: '{}' })
  const calls = [createCall('a', 'bash'), createCall('a', 'ask_user_question'), createCall('b', 'ask_user_question')]
  const results = flattenMessages([
    { role: 'assistant', content: calls },
    { role: 'tool', toolCallId: 'a', content: createTextContent('{}') },
    { role: 'user', content: createTextContent('{}'), source: { kind: 'user-question-reply', callId: 'b' } },
  ])
  expect(results.map(({ tool }) => tool)).toEqual(['unknown', 'ask_user_question'])
})
