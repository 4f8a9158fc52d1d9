import { scratchDir } from '@dsh-belay/testkit'
import { beforeAll, expect, it } from 'vitest'
import { findGlobMatches, isUnmatched } from '../src/scope/scope-matches.ts'

const LIMITS = { maxEntries: 100, maxMatches: 100 }
let workspace

beforeAll(() => {
  workspace = scratchDir({ 'a.log': '', 'runs/1/b.log': '', 'runs/c.txt': '', 'node_modules/d.log': '' }).dir
})

it.each([
  ['a.log', ['a.log']],
  ['runs', ['runs/1/', 'runs/c.txt', 'runs/1/b.log']],
  ['./runs/*.txt', ['runs/c.txt']],
  ['**/*.log', ['a.log', 'runs/1/b.log']],
  ['node_modules/*.log', ['node_modules/d.log']],
  ['missing/**', []],
])('findGlobMatches lists the matches of %s', (glob, paths) => {
  expect(findGlobMatches(glob, workspace, LIMITS)).toEqual({ glob, paths, isComplete: true })
})

it('a search that reaches a limit is incomplete, and does not count as unmatched', () => {
  expect(findGlobMatches('runs', workspace, { ...LIMITS, maxMatches: 1 })).toMatchObject({ isComplete: false })
  expect(isUnmatched(findGlobMatches('**/*.png', workspace, { ...LIMITS, maxEntries: 2 }))).toBe(false)
  expect(isUnmatched(findGlobMatches('**/*.png', workspace, LIMITS))).toBe(true)
})
