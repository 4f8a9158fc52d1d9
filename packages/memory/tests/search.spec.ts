import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { collectCandidates, encodePosting, RUN_SLOTS } from '../src/search/candidates.ts'
import { extractDateTerms } from '../src/search/dates.ts'
import { isRelevant } from '../src/search/overlap.ts'
import { tokenize } from '../src/text/tokenize.ts'
import { createPage, createScratchRepository } from './fixtures/scratch-repository.ts'

const PROPERTY_OPTIONS = { seed: 7, numRuns: 200 }

function createRepository(texts, overrides = {}) {
  const repository = createScratchRepository()
  repository.addAll({ pages: Object.entries(texts).map(([id, text]) => createPage(text, { id, ...overrides })) })
  return repository
}

describe('tokenize', () => {
  it.each([
    ['The tests were running', ['test', 'run']],
    ['parseConfig', ['pars', 'config', 'parseconfig']],
    ['PARSE_CONFIG', ['pars', 'config', 'parseconfig']],
    ['src\\db\\pool.ts', ['src', 'db', 'pool', 'ts', 'pool.t']],
    ['HTTPServer', ['http', 'server', 'httpserver']],
    ["It didn't build; it broke", ['not', 'build', 'break']],
    ['Ｃafé', ['cafe']],
    ['身份build', ['身', '份', '身份', 'build']],
  ])('returns the terms of %s', (text, terms) => expect(tokenize(text)).toEqual(terms))
})

it.each([
  ['on 8 May, 2023', ['@2023-5', '@5/8']],
  ['in October', ['@10']],
  ['2026-03-14', ['@2026-3', '@3/14']],
  ['3月14日的故障', ['@3', '@3/14']],
  ['yesterday', ['@2026-1', '@1/1']],
  ['it may fail', []],
])('extractDateTerms finds the dates in %s', (query, terms) =>
  expect(extractDateTerms(query, Date.UTC(2026, 0, 2))).toEqual(terms),
)

it('collectCandidates returns the same top scores for any limit, and no slot from another run', async () => {
  const postings = fc.uniqueArray(fc.nat(4 * RUN_SLOTS), { maxLength: 60 })
  await fc.assert(
    fc.property(fc.array(postings, { maxLength: 4 }), (lists) => {
      const terms = lists.map((slots, index) => ({
        weight: index + 1,
        postings: slots.sort((a, b) => a - b).map((slot) => encodePosting(slot, slot % 3 === 0)),
      }))
      const all = collectCandidates(terms, 10_000)
      const getRunIndex = (slot) => Math.floor(slot / RUN_SLOTS)
      expect(all.map(({ slot }) => slot)).toEqual(expect.arrayContaining(lists.flat()))
      for (const { slot } of all)
        expect(lists.flat().some((hit) => getRunIndex(hit) === getRunIndex(slot) && Math.abs(hit - slot) <= 4)).toBe(
          true,
        )
      expect(collectCandidates(terms, 5).map(({ score }) => score)).toEqual(all.slice(0, 5).map(({ score }) => score))
    }),
    { ...PROPERTY_OPTIONS, numRuns: 60 },
  )
})

describe('ranking', () => {
  const notes = {
    chinese: '校验用户身份后重跑build-docs',
    code: 'parseConfig in src/db/pool.ts throws on an empty file',
    login: 'Authentication is done by the gateway',
    other: 'The build is slow on Fridays',
  }

  it.each([
    ['用户身份', 'chinese'],
    ['build-docs', 'chinese'],
    ['parse_config', 'code'],
    ['pool', 'code'],
    ['what threw?', 'code'],
    ['auth', 'login'],
  ])('ranks the expected record first for %s', (query, id) =>
    expect(createRepository(notes).rank(query, 1)).toEqual([id]),
  )

  it('finds an answer by its question, but only within a group', () => {
    const conversation = { question: 'Which database do we use?', answer: 'Postgres 16.' }
    expect(createRepository(conversation, { group: 'one' }).rank('database', 5)).toEqual(['answer', 'question'])
    expect(createRepository(conversation).rank('database', 5)).toEqual(['question'])
  })

  it('boosts a record whose label or date matches the query', () => {
    const repository = createRepository({
      labelled: 'billing: retries three times',
      plain: 'retries billing three times',
    })
    repository.addAll({
      pages: [5, 6].map((month) => createPage(`outage ${month}`, { id: `m${month}`, at: Date.UTC(2026, month - 1) })),
    })
    expect(repository.rank('billing retries', 1)).toEqual(['labelled'])
    expect(repository.rank('the outage in May', 1)).toEqual(['m5'])
  })

  it('boosts a record with the type of answer that the query asks for', () => {
    const repository = createRepository({
      time: 'backups run nightly',
      number: 'backups run on 3 hosts',
      other: 'backups run slowly',
    })
    expect(['when do backups run', 'how many backups run'].flatMap((query) => repository.rank(query, 1))).toEqual([
      'time',
      'number',
    ])
  })

  it.each([
    ['where is the worker', 'The worker is in apps/worker.', 'The worker is slow and old.'],
    ['why is the cache off', 'The cache is off because it leaks.', 'The cache is off, and it leaks.'],
    ['cache', 'The cache is a small cache.', 'The cache is a small table.'],
    ['retry policy', 'The retry policy is linear.', 'Is the retry policy linear?'],
    ['retry policy', 'We changed the retry policy.', 'You changed the retry policy.'],
  ])('ranks the likelier answer to "%s" first', (query, answer, other) =>
    expect(createRepository({ answer, other }).rank(query, 2)).toEqual(['answer', 'other']),
  )

  it.each(['colors', 'tokesn', 'desgn'])('finds another spelling of the unknown word %s', (query) =>
    expect(createRepository({ a: 'Colours are design tokens.', b: 'Columns are sorted.' }).rank(query, 2)).toEqual([
      'a',
    ]),
  )

  it('does not correct a word that a record contains', () =>
    expect(createRepository({ a: 'The stack is full.', b: 'The stock is full.' }).rank('stock', 2)).toEqual(['b']))

  it('does not boost a Chinese label for one shared character', () => {
    const repository = createRepository({
      chance: '数学：连接池上限',
      meant: '数据库的连接池上限是十二',
      named: '数据库：连接池上限',
    })
    repository.addAll({ pages: ['数据库备份', '数据库迁移', '数据库索引'].map((text) => createPage(text)) })
    expect(repository.rank('数据库连接池上限', 3)).toEqual(['named', 'meant', 'chance'])
  })

  it('scores a term that exceeds the postings budget', () => {
    const repository = createScratchRepository()
    const common = Array.from({ length: 30_000 }, (_, index) =>
      createPage(`${index % 2 ? 'server' : 'client'} ${index}`),
    )
    repository.addAll({ pages: [createPage('zebra server', { id: 'both' }), createPage('zebra stripes'), ...common] })
    expect(repository.rank('zebra server', 1)).toEqual(['both'])
    expect(repository.rank('server', 10)).toHaveLength(10)
  })

  it('accepts any string as a query', async () => {
    const repository = createRepository(notes)
    for (const query of [
      '"',
      'pool OR',
      'NEAR(a b)',
      "'; DROP TABLE records; --",
      'tokens:*',
      '\0',
      '\ud800',
      'pool '.repeat(1e6),
    ]) {
      expect(repository.rank(query, 3)).toEqual(query.includes('pool') ? ['code'] : [])
    }
    await fc.assert(
      fc.property(fc.string({ unit: 'binary' }), (query) => repository.rank(`${query} gateway`, 4).includes('login')),
      PROPERTY_OPTIONS,
    )
  })
})

it('isRelevant requires more than one shared term', () => {
  expect(isRelevant('How are invoices rounded?', 'Invoices are rounded half to even.')).toBe(true)
  expect(isRelevant('Fix the invoice template', 'Invoices are rounded half to even.')).toBe(false)
  expect(isRelevant('修复登录页面的样式', '数据库的端口是 5433')).toBe(false)
})
