import { execFileSync } from 'node:child_process'
import { readFileSync, rmSync } from 'node:fs'
import { scratchRepo } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { parseIndex } from '../../src/workspace/git/git-index.ts'

const nameArbitrary = fc.string({ unit: fc.constantFrom(...'ab \n"\\中é😀-'), minLength: 1, maxLength: 150 })
const entryArbitrary = fc.record({
  path: fc.array(nameArbitrary, { minLength: 1, maxLength: 4 }).map((names) => `x${names.join('/x')}`),
  mode: fc.constantFrom('100644', '100755', '120000', '160000'),
  id: fc.stringMatching(/^[1-9][0-9a-f]{39}$/),
})

it('parseIndex returns the same entries as git ls-files for index versions 2 to 4', async () => {
  const repo = scratchRepo()
  const runGit = (args, input = '') => execFileSync('git', args, { cwd: repo.dir, input, encoding: 'utf8' })
  const property = fc.property(
    fc.array(entryArbitrary, { minLength: 1 }),
    fc.constantFrom('2', '3', '4'),
    (entries, version) => {
      rmSync(repo.path('.git/index'))
      const input = entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}\0`).join('')
      runGit(['update-index', '--index-version', version, '--replace', '-z', '--index-info'], input)
      if (version !== '2') runGit(['update-index', '--skip-worktree', '--', entries.at(-1).path])
      const parsed = [...parseIndex(readFileSync(repo.path('.git/index')), '/r', 20).entries]
      const lines = parsed.map(([path, { mode, id }]) => `${mode.toString(8)} ${id} 0\t${path.slice(3)}\0`)
      expect(lines.join('')).toBe(runGit(['ls-files', '--stage', '-z']))
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 40 })
})

it('parseIndex throws on a truncated index', () => {
  const data = readFileSync(scratchRepo({ a: 'a', b: 'b' }).path('.git/index'))
  for (const length of [0, 11, 40, 75, 100]) expect(() => parseIndex(data.subarray(0, length), '/r', 20)).toThrow()
})
