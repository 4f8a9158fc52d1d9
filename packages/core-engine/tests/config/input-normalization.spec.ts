import { expect, it } from 'vitest'
import { CoreConfig } from '../../src/config/core-settings.ts'
import { definePluginConfig } from '../../src/config/plugin-config.ts'
import * as z from '../../src/config/zod.ts'
import { parseProjectFile } from '../../src/policy/project-file.ts'

const PROJECT_FILE_TEXT = '# 规则\n\nrules:\n  - verdict: Deny\n    path: 文档\\合同 2026\\**\n    access: CHANGE\n'

it.each([
  ['LF', PROJECT_FILE_TEXT],
  ['CRLF and a BOM', `\ufeff${PROJECT_FILE_TEXT.replaceAll('\n', '\r\n')}`],
  ['CR', PROJECT_FILE_TEXT.replaceAll('\n', '\r')],
])('parseProjectFile accepts a file with %s', (_name, text) => {
  expect(parseProjectFile(text)).toEqual([{ verdict: 'deny', path: '文档\\合同 2026\\**', access: 'change' }])
})

it.each(['', '# none yet\n', 'rules:\n', 'rules: ~'])('parseProjectFile returns no rules for %j', (text) => {
  expect(parseProjectFile(text)).toEqual([])
})

it('parseProjectFile accepts an empty reason', () => {
  expect(parseProjectFile('rules:\n  - verdict: deny\n    path: a\n    reason:\n')).toEqual([
    { verdict: 'deny', path: 'a' },
  ])
})

it('parseProjectFile preserves numeric and boolean arguments as strings', () => {
  const [rule] = parseProjectFile('rules: [{ verdict: deny, program: chmod, args: [0777, 1.10, True] }]')
  expect(rule.args).toEqual(['0777', '1.10', 'True'])
})

it.each([
  ['rules: [{ verdict: deny, path: "src\\temp" }]', 'a backslash is an escape'],
  ['rules:\n  - verdict: deny\n    path: *.env', 'Put quotes around a glob'],
  [Buffer.from('rules: [{ verdict: deny, path: \xce\xc4\xb5\xb5 }]', 'latin1').toString(), 'Save the file as UTF-8'],
  [Buffer.from('\ufeffrules: []', 'utf16le').toString(), 'Save it as UTF-8'],
])('parseProjectFile names the cause of the error for %j', (text, cause) =>
  expect(() => parseProjectFile(text)).toThrow(cause),
)

it('definePluginConfig coerces unambiguous values and rejects ambiguous ones', () => {
  const Config = definePluginConfig(
    'test',
    z.strictObject({
      mode: z.enum(['observe']),
      most: z.int(),
      on: z.boolean(),
      paths: z.array(z.string()).default([]),
    }),
  )
  const rawConfig = { mode: ' Observe', most: '100', on: 'FALSE', paths: null }
  expect(Config.parse(rawConfig)).toEqual({ mode: 'observe', most: 100, on: false, paths: [] })
  expect(Config.parse({ ...rawConfig, paths: '~/Documents' }).paths).toEqual(['~/Documents'])
  expect(() => Config.parse({ ...rawConfig, paths: 'main, dev' })).toThrow('paths is "main, dev": expected a list')
  expect(() => Config.parse({ ...rawConfig, most: '1.000' })).toThrow('most is "1.000"')
  expect(() => CoreConfig.parse({ rules: [{ verdict: 'allow', program: 'rm', args: null }] })).toThrow('args is null')
})
