import { globSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { beforeAll, expect, it } from 'vitest'
import { getCatalogEntries, PLACEHOLDER } from '../../packages/core-engine/src/messages/catalog.ts'
import { classifySecretName } from '../../packages/core-engine/src/util/secret-names.ts'

const root = resolve(import.meta.dirname, '../..')
const readSource = (path) => readFileSync(resolve(root, path), 'utf8')
const sources = globSync('packages/*/src/**/*.ts', { cwd: root }).map((path) => ({ path, text: readSource(path) }))
const catalogSources = sources.filter(({ text }) => text.includes('defineMessages('))
const listEntries = () => [...getCatalogEntries()].map(([key, templates]) => ({ key, ...templates }))
const listParameters = (template) => [...new Set([...template.matchAll(PLACEHOLDER)].map(([, name]) => name))].sort()
const HAN = /\p{Script=Han}/u

beforeAll(() => Promise.all(catalogSources.map(({ path }) => import(resolve(root, path)))))

it('has an English and a Chinese title for every rule id in docs/rules.md', () => {
  const idCells = [...readSource('docs/rules.md').matchAll(/^\| (`[^|]+) \|/gm)].map(([, cell]) => cell)
  const ruleIds = idCells.flatMap((cell) => [...cell.matchAll(/`([a-z-]+)`/g)].map(([, id]) => id))
  expect(ruleIds.length).toBeGreaterThan(70)
  const hasTitles = (id) =>
    /[a-z]/.test(getCatalogEntries().get(id)?.en ?? '') && HAN.test(getCatalogEntries().get(id).zh)
  expect(ruleIds.filter((id) => !hasTitles(id))).toEqual([])
})

it('translates every template that has words, with the same parameters', () => {
  // Chinese needs no word for a short connective such as "in".
  const hasWords = (template) => /[a-z]{4}/i.test(template.replace(PLACEHOLDER, ''))
  expect(listEntries().filter(({ en, zh }) => hasWords(en) && !HAN.test(zh))).toEqual([])
  expect(listEntries().filter(({ en, zh }) => `${listParameters(en)}` !== `${listParameters(zh)}`)).toEqual([])
})

it('has no parameter that redaction would mask by its name, and no reference to an unknown area', () => {
  const placeholders = listEntries().flatMap(({ en }) => [...en.matchAll(PLACEHOLDER)])
  expect(placeholders.filter(([, name]) => ['password', 'token'].includes(classifySecretName(name)))).toEqual([])
  const areas = new Set(listEntries().map(({ key }) => key.split('.')[0]))
  expect(placeholders.filter(([, , , area]) => area && !areas.has(area))).toEqual([])
})

it('defines each key once across all packages', () => {
  const keys = catalogSources.flatMap(({ text }) =>
    [...text.matchAll(/^ {2}'?([\w.-]+)'?: \{\s+en: /gm)].map(([, key]) => key),
  )
  expect(keys.length).toBeGreaterThanOrEqual(getCatalogEntries().size)
  expect(keys.filter((key, index) => getCatalogEntries().has(key) && keys.indexOf(key) !== index)).toEqual([])
})
