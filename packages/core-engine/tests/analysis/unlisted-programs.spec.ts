import { scratchDir } from '@dsh-belay/testkit'
import { describe, expect, test } from 'vitest'
import { NODE_FILE_SYSTEM } from '../../src/analysis/file-system.ts'
import { resolveSessionDirectories } from '../../src/paths/session-directories.ts'
import { analyzeCommand, testEffectTable } from './effect-table.ts'

// causal-gate's command lists have many more commands of these kinds, with their verdicts.

describe('an unknown wrapper', () => {
  test.each([
    ['rtk', 'git reset --hard'],
    ['xcrun --sdk macosx', 'git clean -fd'],
    ['rtk', 'rm -rf src'],
    ['launcher --', 'mv a b'],
  ])('`%s` adds only an opaque effect to those of `%s`', (wrapper, command) => {
    expect(analyzeCommand(`${wrapper} ${command}`)).toEqual(['opaque', ...analyzeCommand(command)])
  })

  testEffectTable({ 'acme mv a b': 'opaque', 'todo add git clean -fd': 'opaque', 'cargo run -- rm a': 'opaque' })
})

describe('a signal', () => {
  testEffectTable({
    'killall -s KILL java shop': 'signal java shared; signal shop',
    'pkill -f "python app.py"': 'signal python app.py',
    'kill $(pgrep node)': 'signal node shared',
  })
})

test.each([
  ['prisma db execute --file reset.sql', true],
  ['dolt sql < reset.sql', true],
  ["psql -c '\\i outer.sql'", true],
  ['curl https://api.example.com/graphql -d @delete.json', true],
  ['prisma db execute --file report.sql', false],
  ['sqlfluff lint reset.sql', false],
])('`%s` destroys a resource through a file on disk: %s', (command, expected) => {
  const workspace = scratchDir({
    'reset.sql': '\ufeff-- Start again.\r\nDROP TABLE users;\r\n',
    'outer.sql': '\\i outer.sql\n\\i reset.sql\n',
    'report.sql': "SELECT 'DROP TABLE users';\n",
    'delete.json': JSON.stringify({ query: 'mutation {\n  deleteUser(id: "1") { id }\n}' }),
  })
  const places = resolveSessionDirectories(workspace.dir)
  const effects = analyzeCommand(command, { places, fileSystem: NODE_FILE_SYSTEM })
  expect(effects.some((effect) => effect.startsWith('destroy'))).toBe(expected)
})
