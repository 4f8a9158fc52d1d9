import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { escapeControlCharacters, formatCodeBlock, toPrintableJson } from '../../src/internal.ts'

describe('escaping of untrusted text', () => {
  it('escapeControlCharacters escapes terminal and bidirectional controls', () => {
    expect(escapeControlCharacters('a\u001b[2Kb\rc\u202ed\r\n中')).toBe('a\\u001b[2Kb\\u000dc\\u202ed\n中')
  })

  it('toPrintableJson escapes C1 and bidirectional controls, and parses to the same value', () => {
    const value = { 'a\u009b': 'b\u007f\u202e\u001b\r\n中' }
    expect(toPrintableJson(value)).toMatch(/^[ -~中]+$/)
    expect(JSON.parse(toPrintableJson(value))).toEqual(value)
  })

  it('formatCodeBlock uses a fence that the text does not contain', async () => {
    await fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom('`', '\n', 'a') }), (text) => {
        expect(text).not.toContain(formatCodeBlock(text).split('\n')[0])
      }),
      { seed: 1 },
    )
  })
})
