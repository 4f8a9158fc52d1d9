import { expect, it } from 'vitest'
import { isRestrictedPath } from '../../src/instructions/violations.ts'
import { resolveSessionDirectories } from '../../src/paths/session-directories.ts'

it.each([
  ['README', 'README.md', true],
  ['README', '.github/README.md', true],
  ['README', '.pytest_cache/README.md', false],
  ['README', 'node_modules/left-pad/readme.md', false],
  ['tests', 'tests/__pycache__/test_cart.pyc', false],
  ['tests', 'build/tests/test_cart.py', true],
  ['Gemfile', 'tmp/checkout/Gemfile', false],
  ['Gemfile', 'api/Gemfile', true],
  ['results.txt', 'tmp/results.txt', true],
  ['tmp', 'tmp/checkout/Gemfile', true],
  ['*.csv', 'tmp/export/a.csv', true],
  ['node_modules', 'node_modules/left-pad/readme.md', true],
])('a restriction on "%s" covers %s: %s', (name, path, expected) => {
  const restriction = { kind: 'path', access: 'change', name }
  expect(isRestrictedPath(restriction, `/shop/${path}`, resolveSessionDirectories('/shop'), [])).toBe(expected)
})
