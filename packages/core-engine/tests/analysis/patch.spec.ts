import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { applyTextEdit } from '../../src/analysis/edits.ts'
import { NULL_FILE_SYSTEM } from '../../src/analysis/file-system.ts'
import { findPatchHeaders, parsePatch } from '../../src/analysis/patch/parser.ts'
import { analyzeToolCall } from '../../src/hosts/dsh/tools/analyzer.ts'
import { summarizeCall } from '../../src/hosts/dsh/tools/describe-call.ts'
import { formatEffect, PLACES } from './effect-table.ts'

const PROPERTY_OPTIONS = { seed: 14, numRuns: 300 }
const createPatch = (...lines) => ['*** Begin Patch', ...lines, '*** End Patch'].join('\n')
const analyzePatch = (input) =>
  analyzeToolCall({ tool: 'apply_patch', args: { input }, cwd: '/ws', places: PLACES, fileSystem: NULL_FILE_SYSTEM })
    .effects
const applyUpdate = (text, ...lines) =>
  applyTextEdit(text, analyzePatch(createPatch('*** Update File: a', ...lines))[0].edit)

test.each([
  [createPatch(), ''],
  [createPatch('*** Add File: $a *', '+x', '*** Delete File: ../b'), 'replace $a *; delete /b'],
  [createPatch('*** Update File: 文档.md', '-x', '+y'), 'edit 文档.md'],
  [createPatch('*** Update File: a', '*** Move to: b', ' x'), 'move a b; edit b'],
  [createPatch('*** Delete File: a', '*** Add File: a', '+x'), 'replace a'],
  [createPatch('*** Add File: a', '+x', '*** Delete File: a'), 'replace a; delete a'],
  [createPatch('*** Add File: a', '+*** Delete File: b'), 'replace a'],
  [createPatch('*** Update File: a', ' *** Delete File: b'), 'edit a'],
  [createPatch('\u0085\u3000*** Delete File: a\u00a0'), 'delete a'],
  [`\n<<'EOF'\n${createPatch('*** Delete File: a')}\nEOF\n`.replaceAll('\n', '\r\n'), 'delete a'],
  ['*** Delete File: a\n*** Update File: b\n*** Move to: c', 'opaque; delete a; edit b; replace c'],
  ['--- a\n+++ b', 'opaque'],
])('reports the effects of %j', (input, expected) => {
  expect(
    analyzePatch(input)
      .map((effect) => formatEffect(effect))
      .join('; '),
  ).toBe(expected)
})

test.each([
  ['the first match after the anchor', 'x\nb\nx\n', ['@@ b', '-x', '+y'], 'x\nb\ny\n'],
  ['an exact match before a tolerant one', ' x\nx\n', ['-x', '+y'], ' x\ny\n'],
  ['typographic punctuation', '\u201ca\u201d \u2014 b\n', ['-"a" - b', '+c'], 'c\n'],
  ['the end of the file', 'x\nx\n', ['-x', '+y', '*** End of File'], 'x\ny\n'],
  ['additions without context at the end', 'a', ['+b', '@@', '+c'], 'a\nb\nc\n'],
  ['a final empty line that the file lacks', 'a\n', ['-a', '+b', ''], 'b\n'],
  ['CRLF and a BOM', '\ufeffa\r\nb\r\n', [' a', '-b', '+c'], 'a\r\nc\r\n'],
])('applies a hunk with %s', (_title, text, lines, expected) => {
  expect(applyUpdate(text, ...lines)).toBe(expected)
})

test('the error names the hunk that does not match', () => {
  expect(() => applyUpdate('a\nb\n', '-b', '@@', '-a')).toThrow('hunk 2')
  expect(() => applyUpdate('a\n', '@@ b', '+c')).toThrow('@@ line of hunk 1')
})

test('summarizes a patch by its files', () => {
  const input = createPatch('*** Add File: a', '+secret', '*** Delete File: b')
  expect(summarizeCall('apply_patch', { input })).toBe('apply_patch add a, delete b')
})

test('applying a generated patch yields the target text', async () => {
  const change = fc.record({ prefix: fc.constantFrom(' ', '-', '+'), text: fc.string(), startsHunk: fc.boolean() })
  await fc.assert(
    fc.property(fc.array(change, { maxLength: 30 }), (generated) => {
      // Each hunk starts with a context line, and line numbers make every line unique.
      const changes = [{ prefix: ' ', text: '', startsHunk: true }, ...generated].map((entry, index) => ({
        ...entry,
        text: `${index}:${entry.text}`,
      }))
      const renderFile = (omitted) =>
        changes.flatMap(({ prefix, text }) => (prefix === omitted ? [] : `${text}\n`)).join('')
      const lines = changes.flatMap(({ prefix, text, startsHunk }) =>
        startsHunk && prefix === ' ' ? ['@@', prefix + text] : prefix + text,
      )
      expect(applyUpdate(renderFile('+'), ...lines)).toBe(renderFile('-'))
    }),
    PROPERTY_OPTIONS,
  )
})

test('reports every path that it parses, whatever the padding and line endings', async () => {
  const padding = fc.constantFrom('', ' ', '\t', '\u0085', '\u2028', '\u3000')
  const file = fc.record({
    verb: fc.constantFrom('Add', 'Delete'),
    name: fc.string(),
    indent: padding,
    suffix: padding,
  })
  await fc.assert(
    fc.property(fc.array(file), fc.constantFrom('\n', '\r\n', '\r\r\n'), (files, lineEnding) => {
      const headers = files.map(({ verb, name, indent, suffix }) => `${indent}*** ${verb} File: ${name}.txt${suffix}`)
      const input = createPatch(...headers).replaceAll('\n', lineEnding)
      const expected = files.map(({ verb, name }) => ({ kind: verb.toLowerCase(), path: `${name}.txt` }))
      expect(parsePatch(input)).toMatchObject(expected)
      expect(findPatchHeaders(input.replace('*** End Patch', ''))).toEqual(expected)
    }),
    PROPERTY_OPTIONS,
  )
})
