import { spawnSync } from 'node:child_process'
import { requireProgram } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { beforeEach, expect, test } from 'vitest'
import { NULL_FILE_SYSTEM } from '../../src/analysis/file-system.ts'
import { analyzeToolCall } from '../../src/hosts/dsh/tools/analyzer.ts'
import { analyzeCommand, PLACES, testEffectTable } from './effect-table.ts'

beforeEach((context) => void requireProgram(context, 'bash'))

testEffectTable({
  'echo "a': 'opaque syntaxError',
  'rm -r src; echo "a': 'opaque syntaxError',
  'grep -n f( a.ts': 'opaque syntaxError',
  'if true; then\nrm a\nelse\ndone': 'opaque syntaxError',
  "bash -c 'rm a; if then'": 'opaque syntaxError',
  // The parser reports none of these on the script itself.
  'rm (-r src': 'opaque syntaxError',
  'rm a; echo $(git status | )': 'opaque syntaxError',
  'echo ${ | xargs rm': 'opaque syntaxError',
  'rm a\nrm $(ls | ) b': 'opaque syntaxError; delete a',
  // Bash executes the complete commands on earlier lines.
  'rm a\n\n# comment\nrm b; echo "a': 'opaque syntaxError; delete a',
  'rm a\n)\nrm b': 'opaque syntaxError; delete a',
})

test.each([
  ['a terminal, which waits for more text', { tool: 'terminal_send', args: { text: 'echo "a' } }],
  ['a script that changes the parser', { tool: 'bash', args: { command: 'alias b="{"\nb ls; }' } }],
  ['a remote host', { tool: 'bash', args: { command: 'echo "a' }, remoteHost: 'build' }],
  ['another shell', { tool: 'bash', args: { command: `zsh -c 'echo "a'` } }],
])('a syntax error stays unresolved for %s', (_, request) => {
  const { effects } = analyzeToolCall({ ...request, cwd: '/ws', places: PLACES, fileSystem: NULL_FILE_SYSTEM })
  expect(effects.map(({ kind }) => kind)).toContain('unresolved')
})

test('a command that bash executes before a syntax error is never dropped', async () => {
  const fragments = ['\n', '\n', '\n', ';', '&&', '|', '(', ')', '{', '}', '"', "'", '\\\n', '#', '$(', '`', '<<E', 'E']
  const keywords = ['if', 'then', 'fi', 'case a in', 'a)', ';;', 'esac', '[[', ']]', 'f()', '!', 'true']
  const token = fc.oneof(fc.constant('mark\n'), fc.constant('mark'), fc.constantFrom(...fragments, ...keywords))
  await fc.assert(
    fc.property(fc.array(token, { minLength: 2, maxLength: 8 }), (tokens) => {
      const script = tokens.join(' ')
      // With an empty PATH only builtins run, and `mark` only prints.
      const harness = 'PATH=; mark() { echo MARKED >&3; }; eval -- "$1"'
      const { output } = spawnSync('bash', ['--norc', '-c', harness, 'bash', script], {
        stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
      })
      if (!String(output[3]).includes('MARKED')) return
      const effects = analyzeCommand(script.replaceAll('mark', 'rm marked'))
      expect(effects.some((effect) => effect === 'delete marked' || effect === 'unresolved')).toBe(true)
    }),
    { seed: 17, numRuns: 300 },
  )
})
