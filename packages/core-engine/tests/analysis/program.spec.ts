import { expect, test } from 'vitest'
import { NULL_FILE_SYSTEM } from '../../src/analysis/file-system.ts'
import { analyzeToolCall } from '../../src/hosts/dsh/tools/analyzer.ts'
import { formatEffect, PLACES } from './effect-table.ts'

const analyzeProgram = (code, shell?) =>
  analyzeToolCall({ tool: 'run_code', args: { code }, cwd: '/ws', places: PLACES, fileSystem: NULL_FILE_SYSTEM, shell })

/** Formats the effects after the program's own `opaque` effect, which must be first. */
function formatDirectEffects(code, shell?) {
  const [first, ...rest] = analyzeProgram(code, shell).effects.map((effect) => formatEffect(effect))
  expect(first).toBe('opaque')
  return rest.filter((effect) => effect !== 'opaque').join('; ')
}

test.each([
  ["const fs = await import('node:fs'); fs.rmSync('a')", 'delete a'],
  ["await (await import('node:fs/promises')).rename('a', 'b')", 'move a b'],
  ["(await import('node:child_process')).exec('rm a')", 'delete a'],
  ["const { rm: remove } = await import('node:fs/promises')\nawait remove('a', { recursive: true })", 'delete -r a'],
  ["const { default: files } = await import('fs'); await files.promises.rename('a', 'b')", 'move a b'],
  ["import { unlinkSync as drop } from 'node:fs'; drop('a')", 'delete a'],
  ["import * as child from 'node:child_process'; child.exec('rm a')", 'delete a'],
  ["const drop = require('fs').unlinkSync; drop('a')", 'delete a'],
  ["process.getBuiltinModule('node:fs').truncate('a')", 'empty a'],
  ["const { exec } = await import('child_process'); const run = promisify(exec); await run('rm a')", 'delete a'],
  ["const sh = (command: string): string => execSync(command, { encoding: 'utf8' })\nsh('rm a')", 'delete a'],
  ["const file: string = 'a' as const; fs?.rmSync(file!)", 'delete a'],
  ["await fs.promises\n  .rename('a', 'b')", 'move a b'],
  ["for (const file of ['a', 'b']) fs.rmSync(file)", 'delete a; delete b'],
  ["const directory = 'src'; fs.rmSync(`\u0024{directory}/a`)", 'delete src/a'],
  ["inspect(`Removed: \u0024{execSync('rm a')}`)", 'delete a'],
  ["const quote = /['\"/]/; fs.rmSync('a')", 'delete a'],
  ["fs.copyFileSync('a', 'b')", 'read a; replace b'],
  ["fs.createWriteStream('a'); fs.openSync('b', 'a')", 'replace a; append b'],
  [
    "execSync('rm a', { cwd: 'src' }); spawnSync('rm', ['b'], { stdio: 'pipe', cwd: '/x' })",
    'delete src/a; delete /x/b',
  ],
  ["execSync('rm a /b', { cwd })", 'delete /b'],
  ["await tools.write({ file_path: 'a', content: fs.readFileSync('.env', 'utf8') })", 'read .env'],
  [
    "const url = 'http://localhost:1/a'; await fetch(url); await tools.web_fetch({ url: 'https://x.test' })",
    'fetch http://localhost:1/a',
  ],
])('finds the direct call in %s', (code, expected) => {
  expect(formatDirectEffects(code)).toBe(expected)
})

test.each([
  "inspect(await tools.bash({ command: 'rm -rf a', description: 'Remove a' }))",
  "await tools.write({ file_path: 'a.js', content: `fs.rmSync('a')` })",
  "await tools.write({ file_path: 'a.js', content: `\u0024{names.map((name) => `fs.rmSync('a')`).join('\\n')}` })",
  "const exec = (command: string) => tools.bash({ command }); await exec('git reset --hard')",
  "async function rm(path) {\n  return tools.bash({ command: `rm \u0024{path}` })\n}\nawait rm('a')",
  "const { unlink } = tools; await unlink('a'); await tools.spawn('rm a')",
  "const file = 'a'; inspect(file); temporaryFiles.forEach((file) => fs.rmSync(file))",
  "fs.writeFileSync('/dev/null', ''); /rm (.*)/.exec('rm a') // fs.rmSync('a')",
  "const url = 'http://localhost:1'; await tools.web_fetch({ url })",
  "process.chdir(directory); fs.rmSync('a'); execSync('rm b')",
])('finds no direct call in %s', (code) => {
  expect(formatDirectEffects(code)).toBe('')
})

test('resolves the aliases of an earlier program until they are redeclared', () => {
  const { onSuccess } = analyzeProgram(
    "const { rmSync: drop } = await import('node:fs'); const exec = (command) => tools.bash({ command })",
  ).shellExitState
  expect(formatDirectEffects("drop('a'); await exec('rm b')", onSuccess)).toBe('delete a')
  expect(formatDirectEffects("const drop = console.log; drop('a')", onSuccess)).toBe('')
})

test.each([
  ['longer than 1 MB', 'a'.repeat(2 ** 20 + 1)],
  ['nests too deeply', '`\u0024{'.repeat(100_000)],
])('reports a program above a limit as unresolved: %s', (reason, code) => {
  expect(analyzeProgram(code).effects.at(-1)).toMatchObject({
    kind: 'unresolved',
    why: expect.stringContaining(reason),
  })
})
