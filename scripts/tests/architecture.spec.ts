import { resolve } from 'node:path'
import { describe, expect, it } from 'vitest'
import { parseModule, readEntryPaths, readModuleGraph } from '../architecture/module-graph.ts'
import {
  findComponentCycles,
  findCrossPluginImports,
  findLayerViolations,
  findStarExports,
  findUnusedExports,
} from '../architecture/rules.ts'

const root = resolve(import.meta.dirname, '../..')
const entryPaths = readEntryPaths(root)
const findEntryStarExports = (modules) => findStarExports(modules, [...entryPaths.values()])

describe('the repository', () => {
  const modules = readModuleGraph(root)

  it.each([
    ['import from a higher layer', findLayerViolations],
    ['import of one plugin by another', findCrossPluginImports],
    ['cycle between directories', findComponentCycles],
    ['`export *` in an entry', findEntryStarExports],
    ['unused export', findUnusedExports],
  ])('has no %s', (_title, findViolations) => expect(findViolations(modules).join('\n')).toBe(''))
})

it.each([
  ['a type import', findLayerViolations, { 'core-engine/src/model/a.ts': "import type { B } from '../paths/b.ts'" }],
  ['a dynamic import', findLayerViolations, { 'memory/src/search/a.ts': "await import('../dsh/b.ts')" }],
  ['a directory without a layer', findLayerViolations, { 'core-engine/src/cli/a.ts': "import '../other/b.ts'" }],
  ['a plugin import', findCrossPluginImports, { 'memory/src/a.ts': "import '@dsh-belay/causal-gate'" }],
  ['a star export', findEntryStarExports, { 'core-engine/src/api.ts': "export * from './model/gate.ts'" }],
  ['an unused function', findUnusedExports, { 'memory/src/a.ts': 'export function run() {}' }],
  [
    'a cycle through different files',
    findComponentCycles,
    { 'memory/src/a/one.ts': "import '../b/one.ts'", 'memory/src/b/two.ts': "import '../a/two.ts'" },
  ],
])('the rules detect %s', (_title, findViolations, files) => {
  const modules = Object.entries(files).map(([path, text]) => parseModule(`packages/${path}`, text, entryPaths))
  expect(findViolations(modules)).not.toEqual([])
})
