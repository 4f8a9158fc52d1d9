import { estimateJsonTokens, listBundleNames, runHeadless, say, tool } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { getPromptPrefix } from '../bench/whole/prefix.ts'
import { createSampleCalls, createSampleProject } from '../bench/whole/session.ts'

it('adds at most 1,000 tokens to a request, and only ever appends to the prompt', async () => {
  const remember = tool('memory_remember', { text: 'Prices are kept in cents.' })
  const steps = [remember, ...createSampleCalls().slice(0, 20), tool('belay_status'), say('All tests pass.')]
  const { requests, results } = await runHeadless(steps, {
    plugins: listBundleNames(),
    workspace: createSampleProject(40),
  })
  const stock = await runHeadless([], { workspace: createSampleProject(40) })

  expect(results.filter((result) => result.startsWith('Error'))).toEqual([])
  expect(estimateJsonTokens(requests[0].body) - estimateJsonTokens(stock.requests[0].body)).toBeLessThanOrEqual(1000)
  expect(new Set(requests.map(getPromptPrefix)).size).toBe(1)
  for (const [index, { messages }] of requests.slice(0, -1).entries()) {
    const next = requests[index + 1].messages.slice(0, messages.length)
    expect(JSON.stringify(next)).toBe(JSON.stringify(messages))
  }
})
