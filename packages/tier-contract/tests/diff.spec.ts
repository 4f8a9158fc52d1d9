import { execFileSync } from 'node:child_process'
import { truncateSync } from 'node:fs'
import { resolveSessionDirectories } from '@dsh-belay/core-engine/internal'
import { scratchDir } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { createTextContent } from '../src/diff/content.ts'
import { computeHunks } from '../src/diff/hunks.ts'
import { formatPatch } from '../src/diff/patch.ts'
import { createTierEvaluator } from './tier-evaluator.ts'

const line = fc.constantFrom(
  'a\n',
  'a\n',
  'b\n',
  '\n',
  'a\r\n',
  '\r\n',
  '中文\n',
  '😀\n',
  '😁',
  '-- x\n',
  '\\ y\n',
  '\r',
  '\ufeff',
)
const text = fc.array(line, { maxLength: 40, size: 'max' }).map((lines) => lines.join(''))
const splice = fc.tuple(fc.nat(80), fc.nat(6), fc.array(line, { maxLength: 3 }))
const file = fc.record({
  name: fc.constantFrom('plain.txt', 'with space.txt', '说明.md', 'quo"te\\d', 'tab\tbed', 'deep/er.txt'),
  operation: fc.constantFrom('edit', 'edit', 'edit', 'rewrite', 'create', 'delete', 'rename'),
  old: text,
  other: text,
  splices: fc.array(splice, { minLength: 1, maxLength: 4 }),
})

function createFileVersions({ name, operation, old, other, splices }, index) {
  const path = `${index}/${name}`
  const spliced = splices
    .reduce((characters, [index, deleteCount, lines]) => characters.toSpliced(index, deleteCount, ...lines), [...old])
    .join('')
  if (operation === 'create') return [[path, undefined, other]]
  if (operation === 'edit' || operation === 'rewrite') return [[path, old, operation === 'edit' ? spliced : other]]
  return [[path, old, undefined], ...(operation === 'rename' ? [[`${path} 新`, undefined, old]] : [])]
}

it('formatPatch produces patches from which git apply reproduces every edit', async () => {
  const property = fc.property(fc.array(file, { minLength: 40, maxLength: 40 }), (files) => {
    const versions = files.flatMap(createFileVersions).filter(([, before, after]) => before !== after)
    const directory = scratchDir(Object.fromEntries(versions.filter(([, before]) => before !== undefined)))
    const directories = resolveSessionDirectories(directory.dir)
    const toContent = (version) => (version === undefined ? undefined : createTextContent(version))
    const deltas = versions.map(([name, before, after]) => {
      return { path: `${directories.workspace}/${name}`, before: toContent(before), after: toContent(after) }
    })
    const input = formatPatch({ deltas, notes: ['a note\n--- a/x'] }, directories, Number.POSITIVE_INFINITY)
    const report = execFileSync('sh', ['-c', 'git apply -v --whitespace=nowarn 2>&1'], { cwd: directory.dir, input })
    expect(String(report)).not.toContain('offset')
    for (const [name, , after] of versions)
      expect(directory.exists(name) ? directory.read(name) : undefined).toBe(after)
  })
  await fc.assert(property, { seed: 6, numRuns: 25, endOnFailure: true })
}, 60_000)

it('computeHunks counts only the changed lines of scattered edits in a long file', () => {
  const lines = Array.from({ length: 10_000 }, (_, index) => `line ${index}\n`)
  const changed = lines.map((original, index) => (index % 5 === 0 ? original.toUpperCase() : original))
  expect(computeHunks(lines.join(''), changed.join(''))).toMatchObject({ added: 2000, removed: 2000 })
})

it('computeHunks beyond the maximum edit distance replaces the differing range, in a patch that git applies', () => {
  const lines = Array.from({ length: 1000 }, (_, index) => `line ${index}\n`)
  const [before, after] = [lines, lines.toReversed()].map((body) => `${'head\n'.repeat(5)}${body.join('')}tail\nend`)
  const directory = scratchDir({ 'a.txt': before })
  const hunks = computeHunks(before, after)
  execFileSync('git', ['apply'], { cwd: directory.dir, input: `--- a/a.txt\n+++ b/a.txt\n${hunks.text}` })
  expect(hunks).toMatchObject({ added: 1000, removed: 1000 })
  expect(directory.read('a.txt')).toBe(after)
})

it('summarizes binary and very large files, and shows a move as a rename', async () => {
  const directory = scratchDir({ 'logo.png': 'PNG\0', 'dump.sql': '', 'a.txt': 'one\n' })
  truncateSync(directory.path('dump.sql'), 2 ** 30)
  const { findings } = await createTierEvaluator(directory.dir).decide('bash', {
    command: 'mv a.txt b.txt; rm logo.png dump.sql',
  })
  expect(findings[0].detail.text.split('\n')).toEqual([
    '# logo.png: binary file, deleted with 4 bytes',
    '# dump.sql: large file, deleted with 1,073,741,824 bytes',
    ...['diff --git a/a.txt b/b.txt', 'similarity index 100%', 'rename from a.txt', 'rename to b.txt', ''],
  ])
})

it.each([
  ['a.txt', 'absent', 'the text to replace does not occur in the file'],
  ['a.txt', 'x', 'the text to replace occurs in the file 2 times'],
  ['missing.txt', 'x', 'there is no such file'],
  ['logo.png', 'PNG', 'it is not UTF-8 text'],
])('denies an edit of %s that replaces "%s"', async (file_path, old_string, expectedReason) => {
  const { decide } = createTierEvaluator(scratchDir({ 'a.txt': 'x x', 'logo.png': 'PNG\0' }).dir)
  const { verdict, findings } = await decide('edit', { file_path, old_string, new_string: 'y' })
  expect(verdict).toBe('deny')
  expect(findings[0].reason).toMatch(new RegExp(`^Tier B protocol violation — diff required: .*${expectedReason}`))
})
