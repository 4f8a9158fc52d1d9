import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { processBatch } from '../src/batch.ts'

it('processBatch gives the same results for any line ending and chunk boundary', async () => {
  const endings = fc.constantFrom('\n', '\r\n', '\r')
  const property = fc.asyncProperty(endings, fc.integer({ min: 1, max: 12 }), async (ending, size) => {
    const bytes = Buffer.from(['\ufeff{"a":"文"}', '', 'nonsense', '{"a":2}'].join(ending))
    async function* generateChunks() {
      for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size)
    }
    const results = []
    await processBatch(generateChunks(), {
      handleLine: (line) => line,
      write: async (lines) => void results.push(...lines.split('\n').map((line) => JSON.parse(line))),
    })
    expect(results).toMatchObject([{ a: '文' }, { error: expect.stringContaining('line 3') }, { a: 2 }])
  })
  await fc.assert(property, { seed: 7 })
})
