import { expect, it } from 'vitest'
import { definePluginConfig } from '../../src/config/plugin-config.ts'
import * as z from '../../src/config/zod.ts'
import { parseProjectFile } from '../../src/policy/project-file.ts'

const Config = definePluginConfig(
  'test',
  z.strictObject({
    mode: z.enum(['observe']).optional(),
    hotTokens: z.int().positive().optional(),
    routes: z.record(z.string(), z.strictObject({ model: z.string().optional() })).optional(),
  }),
)

function getThrownMessage(operation) {
  try {
    operation()
  } catch (error) {
    return error.message
  }
  throw new Error('Expected `operation` to throw.')
}

const KEYS = [
  `gsk_${'Ab3'.repeat(17)}`,
  '0a1b2c3d4e5f60718293a4b5c6d7e8f9.Qw3rTy7uIo9pAs1d',
  '3f2b8c1e-9d4a-4b7e-8c21-5a6f7e8d9c0b',
  'QwErTyUiOpAsDfGhJkLzXcVbNmQwErTy',
  'aB3dE5fG7hI9j/K1LmN3o/pQ5rS7tU9vWxYz1a2B',
]

it.each(KEYS)('config errors never include the key %s, in any field', (key) => {
  const configs = [
    key,
    { key },
    { mode: key },
    { hotTokens: key },
    { [key]: null },
    { routes: [{ model: key }] },
    { routes: { work: key } },
    { routes: { [key]: 1 } },
    { routes: { work: { headers: { 'x-id': [key] } } } },
  ]
  const files = [`rules:\n\t- reason: ${key}`, `a: ${key}\na: 1`, `rules: *${key}`]
  const errors = [
    ...configs.map((config) => getThrownMessage(() => Config.parse(config))),
    ...files.map((text) => getThrownMessage(() => parseProjectFile(text))),
  ]
  expect(errors.filter((error) => error.includes(key.slice(4, 12)))).toEqual([])
})

it.each([
  [{ routes: { work: { key: 'letmein' } } }, 'test: routes.work.key is "[redacted]": there is no such setting'],
  [{ password: 123456 }, 'password is "[redacted]"'],
  [{ login: 'Hunter2!' }, 'login is "[redacted]"'],
  [{ routes: { work: 'Hunter2!' } }, 'routes.work is "[redacted]"'],
  [{ a: 1, mood: 'observe' }, 'mood is "observe": there is no such setting. There are: mode, hotTokens, routes'],
  ['mode：observe', 'with an ASCII colon and a space'],
  [{ hotTokens: '2k' }, 'hotTokens is "2k": expected a number, with no quotes or unit'],
  [{ budget: { daily: 5 } }, 'budget is {"daily":5}'],
  [{ mode: 'Watch only' }, 'mode is "Watch only"'],
  [{ hotTokens: -1 }, 'hotTokens is -1'],
])('the error for %j names the field, the value and the cause', (config, message) =>
  expect(getThrownMessage(() => Config.parse(config))).toContain(message),
)

it('parseProjectFile reports the line and column of a syntax error', () => {
  expect(getThrownMessage(() => parseProjectFile('a: 1\na: 2'))).toBe(
    '.dsh/belay.yml: Map keys must be unique at line 2, column 1',
  )
})
