import { closeSync, openSync, readdirSync, readFileSync, writeSync } from 'node:fs'
import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { findDuplicates } from '../src/records/duplicates.ts'
import { ProjectMemoryRepository } from '../src/records/project-repository.ts'
import { applyRetention } from '../src/records/retention.ts'
import { createPage, createScratchRepository } from './fixtures/scratch-repository.ts'

const DAY_MS = 86_400_000
const readAllFiles = (root) =>
  readdirSync(root)
    .map((name) => readFileSync(`${root}/${name}`, 'latin1'))
    .join()

it('add deduplicates pages by text and redacts secrets', () => {
  const repository = createScratchRepository()
  const first = repository.add(
    'pages',
    createPage('Log in with password=hunter2hunter2', { tags: ['token=abcdefgh1234'] }),
  )
  expect(repository.add('pages', createPage(' Log  in with password=hunter2hunter2\r\n'))).toEqual({
    id: first.id,
    isNew: false,
  })
  expect(readAllFiles(repository.root)).not.toMatch(/hunter2|abcdefgh1234/)
})

it('shows global pages only to projects that opt in, and a project’s pages to no other', () => {
  const { store } = createScratchRepository()
  const [own, sharing, other] = [
    new ProjectMemoryRepository(store, '/a', true),
    new ProjectMemoryRepository(store, '/b', true),
    new ProjectMemoryRepository(store, '/a/c'),
  ]
  const local = own.add('pages', createPage('tabs here'))
  const shared = own.add('global', createPage('tabs everywhere'))
  expect(sharing.rank('tabs', 5)).toEqual([shared.id])
  expect([...sharing.iterateRecords()].map(({ id }) => id)).toEqual([shared.id])
  expect([other.rank('tabs', 5), other.getAll([local.id, shared.id]), other.list({ limit: 5 })]).toEqual([[], [], []])
})

it('deleteRecords erases a record from every database file', () => {
  const repository = createScratchRepository()
  repository.addAll({ pages: Array.from({ length: 500 }, (_, index) => createPage(`note number${index}`)) })
  const { id } = repository.add('pages', createPage('xylograph is private', { tags: ['quokka'] }))
  expect(readAllFiles(repository.root)).toContain('xylograph')
  repository.deleteRecords(repository.getAll([id]))
  expect(readAllFiles(repository.root)).not.toMatch(/xylograph|quokka/)
})

it('search returns exactly the stored records after any sequence of inserts and deletes', async () => {
  const { store } = createScratchRepository()
  const words = ['alder', 'birch', 'cedar', 'maple']
  const change = fc.record({
    text: fc.subarray(words, { minLength: 1 }).map((some) => some.join(' ')),
    forget: fc.boolean(),
  })
  let project = 0
  await fc.assert(
    fc.property(fc.array(change, { maxLength: 25 }), (changes) => {
      const repository = new ProjectMemoryRepository(store, `/${project++}`)
      const expected = new Set()
      for (const { text, forget } of changes) {
        const { id } = repository.add('pages', createPage(text))
        expected.add(text)
        if (forget && expected.delete(text)) repository.deleteRecords(repository.getAll([id]))
      }
      expect(repository.count('pages')).toBe(expected.size)
      for (const word of words) {
        expect(
          repository
            .search(word, 50)
            .map(({ text }) => text)
            .sort(),
        ).toEqual([...expected].filter((text) => text.includes(word)).sort())
      }
    }),
    { seed: 7, numRuns: 25 },
  )
})

it('applyRetention demotes unused pages from hot to clue to archive, and deletes only excess clues', () => {
  const repository = createScratchRepository()
  const { ids } = repository.addAll({
    pages: ['unused page', 'used page'].map((text) => createPage(text, { tier: 'hot' })),
  })
  repository.addAll({ clues: ['old clue', 'new clue'].map((text) => createPage(text, { kind: 'note' })) })
  const getTiersAfterDays = (days) => {
    const now = Date.now() + days * DAY_MS
    repository.touch(repository.getAll([ids[1]]), now)
    applyRetention(repository, { hotDays: 30, archiveDays: 120, maxClues: 1 }, now)
    return repository.getAll(ids).map(({ tier }) => tier)
  }
  expect([29, 31, 121, 9999].map(getTiersAfterDays)).toEqual([
    ['hot', 'hot'],
    ['clue', 'hot'],
    ['archive', 'hot'],
    ['archive', 'hot'],
  ])
  expect(repository.rank('unused', 5)).toEqual([ids[0]])
  expect(repository.search('clue', 5).map(({ text }) => text)).toEqual(['new clue'])
})

it.each([
  ['Tests run with vitest.', 'The tests are run with Vitest locally', 1],
  ['The port is 5433', 'The port is 5434', 0],
  ['Use pnpm, not npm', 'Use npm, not pnpm', 0],
  ['Edit the generated client files', 'Never edit the generated client files', 0],
  ['Lint the code before the build', 'Lint the code after the build', 0],
  ['Copy the dump from staging', 'Copy the dump to staging', 0],
  ['The core is written in C', 'The core is written in C++', 0],
  ['修改迁移文件', '不修改迁移文件', 0],
])('findDuplicates on "%s" and "%s" returns %i pairs', (a, b, merges) => {
  const repository = createScratchRepository()
  repository.addAll({ pages: [createPage(a), createPage(b)] })
  expect(findDuplicates(repository)).toHaveLength(merges)
})

it('a corrupt store is renamed, and another process switches to the new one', () => {
  const repository = createScratchRepository()
  repository.addAll({ pages: Array.from({ length: 500 }, (_, index) => createPage(`note ${index}`)) })
  repository.store.close()
  const file = openSync(repository.store.path, 'r+')
  writeSync(file, Buffer.alloc(40_000, 0x55), 0, 40_000, 4096)
  closeSync(file)
  const damaged = readFileSync(repository.store.path)
  const other = createScratchRepository(repository.root)
  other.store.use(() => {})

  const { id } = repository.add('pages', createPage('life goes on'))

  expect(readFileSync(/kept as (.*), and/.exec(repository.notices[0])[1])).toEqual(damaged)
  expect(other.rank('life', 5)).toEqual([id])
  expect(other.notices).toEqual([])
})

it('a store with a newer schema is not modified, and the error names the package to upgrade', () => {
  const repository = createScratchRepository()
  repository.store.use((database) => database.sqlite.exec('PRAGMA user_version = 99'))
  repository.store.close()
  expect(() => repository.count('pages')).toThrow('Upgrade @dsh-belay/memory')
  expect(repository.notices).toEqual([])
})
