import { existsSync } from 'node:fs'
import { requireProgram, scratchDir } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { afterAll, describe, expect, it, vi } from 'vitest'
import { checkFile, checkText } from '../src/syntax/check.ts'
import { createDiagnostic } from '../src/syntax/diagnostic.ts'
import { findIntroducedErrors } from '../src/syntax/introduced-errors.ts'
import { stopParserWorkers } from '../src/syntax/parser-worker.ts'

afterAll(stopParserWorkers)

const formatPositions = (check) =>
  check.kind === 'checked' ? check.diagnostics.map(({ line, column }) => `${line}:${column}`) : check.reason
const getErrorPositions = async (name, text) => formatPositions(await checkText(`/p/${name}`, text))

describe('bundled parsers', () => {
  it.each([
    ['a.js', 'const view = <b>{x}</b>\nexport default await view', 'let a = 1\nlet a = 2', '2:5'],
    ['script.js', 'if (done) return\nwith (a) { b(010) }', 'f(1,\n  2;', '2:4'],
    ['A.TS', 'const n = <number>x\nenum E { a }', 'const 价格 = "😀" +;', '1:18'],
    ['a.tsx', 'const f = <T,>(x: T) => <b>{x}</b>', 'const a = <b>\n</i>', '2:3'],
    ['a.d.ts', 'export const a: number\nexport = a', 'export const a: = 1', '1:17'],
    ['a.py', 'match x:\n    case [a, *_]: print(f"{a!r}")\n', 'x = 1\nreturn x\n', '2:1'],
    ['package.json', '{"a": [1e3, null]}', '{\n  "a": 1 // note\n}', '2:10'],
    ['tsconfig.build.json', '{ // note\n "a": [1,], }', '{"a" 1}', '1:6'],
    ['.vscode/settings.json', '// empty', '{"a": }', '1:7'],
    ['a.yml', 'a: !Ref b\nc: &x [1]\nd: *x\n---\na: ${{ b }}', 'a: 1\nb: 2\na: 3', '3:1'],
    ['alias.yaml', 'a: &x 1\nb: {a: *x}', 'a: *x', '1:4'],
    ['play.yaml', 'a: "{{ b }}"', 'a: "{{ b }}"\n b: [', '2:2'],
    ['a.toml', 'n = 9223372036854775807\n[a.b]', 'a = 1\nb = ?', '2:5'],
    ['a.sh', 'cat <<E\n(\nE\ncase $1 in a) ;; esac', 'echo ok\necho "$(if a; then b)"', '2:21'],
    ['bin/tool', '#!/usr/bin/env python3\nprint(1)', '#!/usr/bin/env python3\nprint(1))', '2:9'],
  ])(
    'accepts a valid %s and reports the error position in an invalid one',
    async (name, valid, invalid, expectedPosition) => {
      expect(await getErrorPositions(name, valid)).toEqual([])
      expect((await getErrorPositions(name, invalid))[0]).toBe(expectedPosition)
    },
  )

  it.each([
    ['a.js', '// @flow\nconst a: number = 1', 'Flow'],
    ['chart.yaml', '{{- if .Values.on }}\na: 1\n{{- end }}', 'template'],
    ['a.sh', '#!/bin/zsh\nfor a (1 2) echo $a', 'no checker'],
    ['a.txt', '(', 'no checker'],
  ])('reports the reason why %s is unchecked', async (name, text, expectedReason) => {
    expect(await getErrorPositions(name, text)).toContain(expectedReason)
  })

  it('reports invalid regex literals, and ignores strings, comments and divisions', async () => {
    expect(
      await getErrorPositions('a.ts', 'const 名 = 1\nname.replace(/(a|b/g, "")\nif (/\\-/u.test(s)) f(/[z-a]/)'),
    ).toEqual(['2:14', '3:5', '3:22'])
    const validSources = [
      'f("=/(/", \'x:/)/\', `${a}=/(/`) // see: /(/',
      'const half = a! / (b / c)',
      'const view = <b>/(/</b>',
      'f(/=/, (a / b), /[/(]:/, /a|\\/(b)/)',
    ]
    for (const text of validSources) expect(await getErrorPositions('a.tsx', text)).toEqual([])
  })

  it('accepts a file with a BOM and CRLF', async () => {
    const directory = scratchDir({ 'a b.json': '\ufeff{\r\n"名": 1\r\n}', 'a.sh': 'if a; then\r\n b\r\nfi\r\n' })
    for (const name of ['a b.json', 'a.sh']) expect(formatPositions(await checkFile(directory.path(name)))).toEqual([])
    expect(formatPositions(await checkFile(directory.dir))).toBe('it is not a file')
  })

  it.each([
    ['a.ts', '['.repeat(1999)],
    ['a.ts', `${'do '.repeat(4600)}${'('.repeat(1999)}`],
    ['a.ts', `x${'/a'.repeat(7990)}`],
    ['a.ts', `${'new '.repeat(3990)}a`],
    ['a.ts', '('.repeat(100_000)],
    ['a.py', `x = ${'('.repeat(100_000)}`],
    ['a.py', `x = ${'a+'.repeat(100_000)}a`],
    ['a.json', '['.repeat(100_000)],
    ['a.yaml', '['.repeat(100_000)],
    ['a.toml', `a = ${'['.repeat(100_000)}`],
    ['a.sh', '$('.repeat(20_000)],
  ])('still checks %s after deep nesting (case %#)', async (name, text) => {
    await checkText(`/p/${name}`, text)
    expect(await getErrorPositions(name, `${'\n'.repeat(20_000)}a: b: ) = "`)).not.toHaveLength(0)
    expect(await getErrorPositions(name, name.endsWith('json') ? '1' : '')).toEqual([])
  })

  it('createDiagnostic converts any offset to its line and column', async () => {
    const text = fc.string({ unit: fc.constantFrom('a', '\n', '名'), minLength: 1 })
    const property = fc.property(text, fc.nat(), (source, offset) => {
      const { line, column } = createDiagnostic(source, offset % source.length, '')
      const lines = source.split(/(?<=\n)/)
      expect(lines.slice(0, line - 1).join('').length + column - 1).toBe(offset % source.length)
      expect(column).toBeLessThanOrEqual(lines[line - 1].length)
    })
    await fc.assert(property, { seed: 5 })
  })
})

describe('findIntroducedErrors', () => {
  const getIntroducedPositions = async (name, before, after) =>
    formatPositions(await findIntroducedErrors(`/p/${name}`, after, async () => before))

  it('omits an existing error that moved, and reports a new one', async () => {
    expect(await getIntroducedPositions('a.py', 'return 1\n', '# note\nreturn 1\n')).toEqual([])
    expect(await getIntroducedPositions('a.py', 'return 1\n', 'return 1\nreturn 1\nbreak\n')).toEqual(['2:1', '3:1'])
    expect(await getIntroducedPositions('a.py', undefined, 'return 1\n')).toEqual(['1:1'])
  })

  it('allows trailing commas in a JSON file that already had them', async () => {
    expect(await getIntroducedPositions('a.json', '[1,]', '[1,2,]')).toEqual([])
    expect(await getIntroducedPositions('a.json', '[1]', '[1,]')).toEqual(['1:4'])
  })
})

describe('external parsers', () => {
  it.for([
    ['gofmt', 'a.go', () => 'package a\nfunc  f() {}\n', 'package a\nfunc f( {\n', '2:9'],
    ['php', 'a.php', (markerPath) => `<?php touch('${markerPath}');`, '<?php\n$a = ;', '2:1'],
    [
      'ruby',
      'a.rb',
      (markerPath) => `#!/usr/bin/ruby -r${markerPath}.rb\nBEGIN { File.write('${markerPath}', '名') }`,
      'a = 1\nb = )\n',
      /^2:/,
    ],
    [
      'pwsh',
      'a.ps1',
      (markerPath) => `using module ${markerPath}.psm1\nNew-Item '${markerPath}'`,
      '$a = 1\nif ($a { }',
      '2:8',
    ],
  ])(
    '%s reports syntax errors without executing the file',
    async ([program, name, valid, invalid, expectedPosition], test) => {
      requireProgram(test, program)
      const directory = scratchDir()
      const markerPath = directory.path('ran')
      directory.write({ 'ran.rb': `File.write('${markerPath}', '')` })
      expect(await getErrorPositions(name, valid(markerPath))).toEqual([])
      expect((await getErrorPositions(name, invalid))[0]).toMatch(expectedPosition)
      expect(existsSync(markerPath)).toBe(false)
    },
  )

  it('reports the file as unchecked when the program is not installed', async (test) => {
    vi.stubEnv('PATH', '')
    test.onTestFinished(() => void vi.unstubAllEnvs())
    expect(await getErrorPositions('a.go', '(')).toBe('gofmt is not installed')
  })
})
