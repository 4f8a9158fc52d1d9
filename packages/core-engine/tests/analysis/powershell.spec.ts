import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { analyzeCommand, PLACES, testEffectTable } from './effect-table.ts'

const PWSH = { tool: 'pwsh' }
const WINDOWS = {
  tool: 'pwsh',
  places: { ...PLACES, workspace: 'C:/ws', home: 'C:/Users/me', temps: ['C:/Temp'] },
}

describe('parameters', () => {
  testEffectTable(
    {
      'Remove-Item -Recurse a, b': 'delete -r a; delete -r b',
      'ri -ea Stop -Pa:a -rec:$false': 'delete a',
      'ri *.log': 'delete .<*.log>',
      "ri -LiteralPath 'a[1]'": 'delete a[1]',
      'ri a -WhatIf': '',
      'rm -rf a': 'delete -r a',
      '$p = @{ Path = "a"; Recurse = $true }; ri @p': 'delete -r a',
    },
    PWSH,
  )
})

describe('pipelines and variables', () => {
  testEffectTable(
    {
      'gci src -r -Filter *.js | ri': 'list -r src; delete src<**/*.js>',
      "gci -r | ? { $_.Name -eq 'obj' } | % { ri $_.FullName -r }": 'list -r .; delete -r .<**/obj>',
      '$d = Join-Path $HOME x; ri "$d\\y"': 'delete /home/me/x/y',
      '$d = "a"; if ($x) { $d = "b" }; ri $d': 'delete ?$d',
      '$d = "a"; while ($x) { ri $d; $d = "b" }': 'delete a; delete ?$d',
      'pushd a; ri b; popd; ri c': 'delete a/b; delete c',
      'function f($p = "a") { ri $p; f }; f; f -p b': 'delete a; delete b',
      '"x" > a; "y" | Out-File b -Append; $null > c': 'replace a; append b; empty c',
      'irm https://example.com | iex': 'fetch https://example.com; opaque downloaded',
    },
    PWSH,
  )
})

describe('Windows paths', () => {
  const rows = {
    'ri d:\\Data\\..\\x': 'delete D:/x',
    'ri \\\\?\\D:\\x': 'delete D:/x',
    'ri .\\src\\a.ts': 'delete src/a.ts',
    'cmd /c "echo x 2>nul"': '',
  }
  describe('on Linux', () => testEffectTable(rows, PWSH))
  describe('on Windows', () =>
    testEffectTable({ ...rows, 'ri \\x, ~\\y': 'delete C:/x; delete C:/Users/me/y' }, WINDOWS))
  test('resolves a UNC path to a remote host', () => {
    expect(analyzeCommand('ri \\\\nas\\share\\x', WINDOWS)).toEqual(['delete /share/x on nas'])
  })
})

describe('cmd', () => {
  testEffectTable({
    "cmd /c 'set D=src&& rd/s/q %D%'": 'delete -r src',
    "cmd /c 'cd /d a & DEL /S *.obj'": 'delete a<**/*.obj>',
    'cmd /c \'if not exist a (del "b c") else del d\'': 'delete b c; delete d',
    "cmd /c 'echo a ^& del b'": '',
    "cmd /c 'del %NOWHERE%'": 'delete ?%NOWHERE%',
  })
})

test('every syntactic variant of Remove-Item has the same effect', async () => {
  const createAbbreviationArbitrary = (name, minLength) =>
    fc.integer({ min: minLength, max: name.length }).map((n) => `-${name.slice(0, n)}`)
  const commandWords = fc.tuple(
    fc.mixedCase(fc.constantFrom('remove-item', 'ri', 'del', 'erase', 'rd')),
    fc.oneof(fc.constant(''), createAbbreviationArbitrary('Path', 2), createAbbreviationArbitrary('LiteralPath', 1)),
    fc.constantFrom("'my 文件/a'", '"my 文件\\a"', '.\\my` 文件\\a', '("my 文件" + "/a")'),
    fc.mixedCase(createAbbreviationArbitrary('recurse', 1)),
  )
  const wrapper = fc.constantFrom('_', '& { _ }', 'try {\r\n_\r\n} catch {}', '$null = $(_)', 'icm { _ }')
  await fc.assert(
    fc.property(commandWords, wrapper, (words, outer) => {
      expect(analyzeCommand(outer.replace('_', words.join(' ')), PWSH)).toEqual(['delete -r my 文件/a'])
    }),
    { seed: 3, numRuns: 300 },
  )
})

test('reports exponential growth of a value as unresolved', () => {
  expect(analyzeCommand(`$a = 1; ${'$a = $a, $a; '.repeat(100)}`, PWSH)).toEqual(['unresolved'])
})
