import { once } from 'node:events'
import { request } from 'node:http'
import { afterEach, beforeEach, expect, it } from 'vitest'
import { bash, ScriptedModel, say, subagent, together } from '../src/index.ts'

let model
beforeEach(async () => {
  model = new ScriptedModel()
  await model.listen()
})
afterEach(() => model.close())

const createTextBlock = (text) => ({ type: 'text', text })
const createResultBlock = (id, text) => ({ type: 'tool_result', tool_use_id: id, content: [createTextBlock(text)] })

/** Posts an Anthropic Messages request and returns the response's events. */
async function postMessages(content, fields = {}) {
  const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content }], ...fields })
  const response = await fetch(`${model.url}/messages?beta=true`, { method: 'POST', body })
  return [...(await response.text()).matchAll(/^data: (.*)/gm)].map(([, data]) => JSON.parse(data))
}

const findToolUse = (events) => events.find((event) => event.content_block?.type === 'tool_use')?.content_block

it('streams Anthropic Messages, with cache reads outside input_tokens', async () => {
  model.play([{ ...together(say('你好'), bash('ls')), usage: { input: 10, output: 2, cached: 6 } }])
  const events = await postMessages('Go.')

  expect(events[0].message.usage).toMatchObject({ input_tokens: 4, cache_read_input_tokens: 6 })
  expect(events[2].delta.text).toBe('你好')
  expect(findToolUse(events).name).toBe('bash')
  expect(JSON.parse(events[5].delta.partial_json).command).toBe('ls')
  expect(events.slice(-2)).toEqual([
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 2 } },
    { type: 'message_stop' },
  ])
})

it('parses equivalent requests in both protocols to the same fields', async () => {
  const tool = { name: 'bash', description: 'Run a command' }
  await postMessages([createResultBlock('call_1', 'output'), createTextBlock('A notice.')], {
    system: 'Be brief.',
    tools: [{ ...tool, input_schema: { type: 'object' } }],
  })
  const messages = [
    { role: 'system', content: 'Be brief.' },
    { role: 'tool', tool_call_id: 'call_1', content: 'output' },
    { role: 'user', content: 'A notice.' },
  ]
  const tools = [{ function: { ...tool, parameters: { type: 'object' } } }]
  await fetch(`${model.url}/chat/completions`, { method: 'POST', body: JSON.stringify({ messages, tools }) })

  const [anthropic, chat] = model.requests.map(({ protocol, headers, body, ...fields }) => fields)
  expect(model.requests.map(({ protocol }) => protocol)).toEqual(['anthropic-messages', 'chat-completions'])
  expect(anthropic).toEqual(chat)
  expect(chat).toMatchObject({ system: 'Be brief.', lastResult: 'output', notices: ['A notice.'], toolNames: ['bash'] })
})

it('suspends a script until its background sub-agent reports', async () => {
  const playback = model.play([subagent('Count.', []), bash('ls')])
  const started = createResultBlock(findToolUse(await postMessages('Go.')).id, 'started subagent agent-1')

  expect(findToolUse(await postMessages([started, createTextBlock('A notice.')])).name).toBe('wait_agent')
  expect(findToolUse(await postMessages('Background subagent agent-12 finished')).name).toBe('wait_agent')
  expect(findToolUse(await postMessages('Background subagent agent-1 finished')).name).toBe('bash')
  expect(playback.requests).toHaveLength(2)
  expect(playback.noticesAfter(0)[0]).toBe('A notice.')
})

it('refuses and records a proxied connection', async () => {
  const target = new URL(model.url).host
  const [error] = await once(request(model.env.HTTPS_PROXY, { method: 'CONNECT', path: target }).end(), 'error')
  expect(error.code).toBe('ECONNRESET')
  expect(model.refusedConnections).toEqual([target])
})
