import { expect, test } from 'vitest'
import { NULL_FILE_SYSTEM } from '../../src/analysis/file-system.ts'
import { analyzeToolCall } from '../../src/hosts/dsh/tools/analyzer.ts'
import { formatEffect, PLACES } from './effect-table.ts'

const analyzeTool = (tool, args) =>
  analyzeToolCall({ tool, args, cwd: '/ws', places: PLACES, fileSystem: NULL_FILE_SYSTEM })

test.each([
  ['read', { file_path: 'a' }, 'read a'],
  ['read_image', { file_path: '/a.png' }, 'read /a.png'],
  ['glob', { pattern: '*.ts' }, 'list -r .'],
  ['grep', { pattern: 'x', path: 'src', include: '*.ts' }, 'read src<**/*.ts>'],
  ['write', { file_path: '$a *', content: 'rm -rf /' }, 'replace $a *'],
  ['write', { file_path: 'a', content: '' }, 'empty a'],
  ['edit', { file_path: 'a', old_string: 'x', new_string: 'y' }, 'edit a'],
  ['str_replace_editor', { command: 'view', path: '/ws/a' }, 'read a'],
  ['str_replace_editor', { command: 'create', path: '/ws/a', file_text: 'x' }, 'replace a'],
  ['str_replace_editor', { command: 'insert', path: '/ws/a', insert_line: 1, new_str: 'x' }, 'edit a'],
  ['bash', { command: 'rm a', workdir: 'src' }, 'delete src/a'],
  ['terminal_send', { sessionId: 't', text: 'rm /a' }, 'delete /a'],
  ['web_fetch', { url: 'https://x.test' }, 'fetch https://x.test'],
  ['run_code', { code: '1' }, 'opaque'],
  ['cua_run_code', { code: "fs.rmSync('a')" }, 'opaque; delete a'],
  ['cua', { method: 'click' }, 'opaque'],
  ['subagent_oar', { runtime: 'codex', prompt: 'Tidy up' }, 'opaque'],
  ['enter_worktree', { name: 'topic' }, 'opaque'],
  ['im_send', { text: 'Done' }, 'send message IM chat of this session'],
  ['im_reply', { chat: 'ops', message: '4', text: 'Done' }, 'send message IM chat ops'],
  ['im_send_file', { chat: 'ops', path: '.env' }, 'send upload IM chat ops .env'],
  ['document_convert', { input: 'a.docx', format: 'pdf' }, 'read a.docx'],
  ['lsp', { operation: 'hover', file_path: 'a.ts' }, 'read a.ts'],
  ['stagehand_navigate', { url: 'https://x.test' }, 'fetch https://x.test'],
  ['stagehand_tabs', { action: 'new', url: 'file:///ws/a%20b' }, 'read a b'],
  ['stagehand_tabs', { action: 'list' }, ''],
  ['read_mcp_resource', { server: 'files', uri: 'file:///ws/.env' }, 'read .env'],
  ['schedule_edit', { action: 'delete', id: '7' }, 'destroy other the scheduled task 7'],
  ['schedule_edit', { action: 'update', id: '7', active: false }, ''],
  ['plugin_market', { action: 'list_plugins' }, ''],
  ['plugin_manager', { action: 'set_plugin', target: 'belay-memory', enabled: true }, 'opaque'],
  ['plugin_manager', { action: 'remove_bundle', target: 'belay', enabled: true }, 'tamper remove_bundle belay'],
  ['subagent', { prompt: 'rm -rf /' }, ''],
  ['plugin_manager', { action: 'disable', target: 'belay-causal-gate' }, 'tamper disable belay-causal-gate'],
])('%s %j', (tool, args, expected) => {
  expect(
    analyzeTool(tool, args)
      .effects.map((effect) => formatEffect(effect))
      .join('; '),
  ).toBe(expected)
})

test('returns undefined for a tool that is not built in', () => {
  expect(analyzeTool('mcp__db__query', {})).toBeUndefined()
  expect(analyzeTool('constructor', {})).toBeUndefined()
})

test.each([
  ['bash', { command: 5 }],
  ['bash', null],
  ['write', { file_path: 'a' }],
  ['read', { file_path: [] }],
])('%s %j is malformed', (tool, args) => {
  const [effect] = analyzeTool(tool, args).effects
  expect(effect).toMatchObject({ kind: 'unresolved', malformed: true, why: expect.stringContaining('not a string') })
})

test.each([
  ['longer than 1 MB', `echo ${'a'.repeat(2 ** 20)}`],
  ['levels deep', `${'( '.repeat(200)}ls${' )'.repeat(200)}`],
  ['levels deep', `${'sudo '.repeat(200)}ls`],
  ['levels deep', '$('.repeat(400_000)],
  ['commands and words', `echo ${'{a,b}'.repeat(40)}`],
  ['more than 1 MB', `a=aaaaaaaa; ${'a=$a$a; '.repeat(60)}`],
  ['not valid bash', `zsh -c 'echo "a'`],
])('reports the reason for an unresolved command: %s', (reason, command) => {
  expect(analyzeTool('bash', { command }).effects.at(-1)).toMatchObject({
    kind: 'unresolved',
    why: expect.stringContaining(reason),
  })
})

test('returns the working directory of a persistent shell at exit', () => {
  expect(analyzeTool('bash', { command: 'cd src' }).shellExitState.onSuccess.cwd).toBe('/ws/src')
  expect(analyzeTool('bash', { command: '(cd src)' }).shellExitState.onSuccess.cwd).toBe('/ws')
})

test.each([
  ['make && jest', false],
  ['jest | tail', true],
  ['set -o pipefail; jest | tail', false],
  ['jest; echo', true],
  ['set -e; jest; echo', false],
  ['jest || true', true],
  ['jest &', true],
  ['sh -c jest | cat', true],
])('%s sets statusHidden of jest to %s', (command, hidden) => {
  const jest = analyzeTool('bash', { command }).invocations.find(({ program }) => program === 'jest')
  expect(jest.statusHidden ?? false).toBe(hidden)
})
