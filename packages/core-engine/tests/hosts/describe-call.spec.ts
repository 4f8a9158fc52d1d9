import { expect, test } from 'vitest'
import { describeCall, summarizeCall } from '../../src/hosts/dsh/tools/describe-call.ts'

test.each([
  ['bash', { command: 'ls\npwd' }, { kind: 'shell', source: 'ls\npwd', interactive: false }],
  ['terminal_send', { sessionId: '1', text: 'ls' }, { kind: 'shell', source: 'ls', interactive: true }],
  ['run_code', { code: 'f()' }, { kind: 'code', source: 'f()', summary: 'run_code f()' }],
  ['str_replace_editor', { command: 'view', path: 'a' }, { kind: 'read', source: undefined }],
  ['str_replace_editor', { command: 'create', path: 'a' }, { kind: 'write', source: undefined }],
  ['str_replace_editor', { command: 'insert', path: 'a' }, { kind: 'edit', summary: 'str_replace_editor a' }],
  ['mcp__ssh__run', { command: 'ls' }, { kind: 'other', source: 'ls' }],
  ['bash', null, { kind: 'shell', source: undefined, summary: 'bash null' }],
])('describeCall(%s, %j)', (tool, args, expected) => {
  expect({ ...describeCall(tool, args), summary: summarizeCall(tool, args) }).toMatchObject(expected)
})
