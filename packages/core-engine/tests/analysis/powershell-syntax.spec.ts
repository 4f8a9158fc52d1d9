import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { MAX_NESTING, PowerShellSyntaxError } from '../../src/analysis/powershell/syntax/cursor.ts'
import { parsePowerShell } from '../../src/analysis/powershell/syntax/statements.ts'

const SEEDED = { seed: 3, numRuns: 400 }

/** Returns the name of every command in `tree`, in source order. */
function listCommandNames(tree) {
  if (typeof tree !== 'object') return []
  const ownNames = tree.type === 'command' && tree.name.type === 'text' ? [tree.name.value] : []
  return [...ownNames, ...Object.values(tree).flatMap(listCommandNames)]
}

const parseArguments = (source) => parsePowerShell(source).body[0].args

describe('parsePowerShell finds commands in every syntactic position', () => {
  it.each([
    ['a; b\r\nc', 'a b c'],
    ['a |\n b\n | c', 'a b c'],
    ['a && b || c', 'a b c'],
    ['a `\r\n -Path x', 'a'],
    ['<# a #> b # c', 'b'],
    ['[CmdletBinding()] param([Parameter(Mandatory=$true)][string[]]$x = (a), [switch]$y) b', 'a b'],
    ['try { a } catch [IO.IOException], [Exception] { b }\nfinally { c }', 'a b c'],
    ['if (a) { b }\nelseif (c) { d } else { e }', 'a b c d e'],
    [':outer foreach ($x in a) { b; break outer }', 'a b'],
    ['for ($i = 0; $i -lt (a); $i++) { b }', 'a b'],
    ['do { a } until (b)', 'a b'],
    ["switch -regex (a) { '^x' { b } { c } { d } default { e } }", 'a b c d e'],
    ['function Get-X($p = (a)) { begin { b } process { c } }', 'a b c'],
    ['class A : B { [int]$n = (a); static [void] Run([int]$x) { b } }; enum E { X = 1 }', 'a b'],
    ['$h = @{ k = a; "l" = @(b)\n 1 = { c } }', 'a b c'],
    ['a "x $(b "y $(c)") z"', 'a b c'],
    ['$t = @"\r\n"quoted" $(a)\r\n"@', 'a'],
    ["$t = @'\n$(a)\n'@; b", 'b'],
    ['[Collections.Generic.List[string]]::new((a)).Add((b))', 'a b'],
    ['$x = [int](a) -gt 1KB ? (b) : (c)', 'a b c'],
    ['$a, $b = c', 'c'],
    ['(a).Where{ b }[0]', 'a b'],
    ['& "a" x; . b; .\\c.ps1', 'a b .\\c.ps1'],
    ['7z x a.zip', '7z'],
    ['a | % { b } | ? Name | foreach { c }', 'a % b ? foreach c'],
    ['a 2>&1 > (b) *>> log', 'a b'],
    ['a --% $(b) ; c', 'a'],
    ['\uFEFFa “b; c” –Force', 'a'],
  ])('%j', (source, names) => {
    expect(listCommandNames(parsePowerShell(source)).join(' ')).toBe(names)
  })
})

describe('arguments', () => {
  it('distinguishes parameters from strings that start with a dash', () => {
    expect(parseArguments("a -Recurse:$false '-Force' --hard -Dx=y x,y")).toMatchObject([
      { type: 'parameter', name: 'Recurse', value: { name: 'false' } },
      { type: 'text', value: '-Force' },
      { type: 'text', value: '--hard' },
      { type: 'text', value: '-Dx=y' },
      { type: 'list', items: [{ value: 'x' }, { value: 'y' }] },
    ])
  })

  it('keeps backslashes, and expands variables inside a word', () => {
    expect(parseArguments('a $env:TEMP\\x')).toMatchObject([{ parts: [{ name: 'env:temp' }, { value: '\\x' }] }])
  })
})

describe('invalid input', () => {
  it.each([
    ['a "b', 'unclosed string on line 1'],
    ['a\nif ($x) { b', 'expected } on line 2'],
    ['a )', 'expected a value on line 1'],
    ['a < b', 'no < redirection'],
  ])('throws a descriptive syntax error for %j', (source, expectedMessage) => {
    expect(() => parsePowerShell(source)).toThrow(expectedMessage)
  })

  it.each(['(', '{', '"$(', '@{a=', '[int]', '!', '$a=', '$a[', '$a.b(', '1?', '[a({', 'if(1){', '{param($a='])(
    'rejects %s nested beyond MAX_NESTING',
    (opener) => {
      expect(() => parsePowerShell(opener.repeat(20_000))).toThrow(`more than ${MAX_NESTING} levels`)
    },
  )
})

describe('properties', () => {
  const text = fc.string({ unit: fc.constantFrom(...'a 文\\\'"`$(){};|#@\n“’') })

  it('round-trips any text through each quoting style', async () => {
    const quotings = [
      (value) => `'${value.replace(/['’]/g, '$&$&')}'`,
      (value) => `"${value.replace(/["“`$]/g, '`$&')}"`,
      (value) => `@'\n${value}\n'@`,
    ]
    await fc.assert(
      fc.property(text, fc.constantFrom(...quotings), (value, quote) => {
        fc.pre(!`\n${value}`.includes("\n'@"))
        expect(parseArguments(`a ${quote(value)}`)).toEqual([{ type: 'text', value }])
      }),
      SEEDED,
    )
  })

  it('finds a command under any nesting, with either line ending', async () => {
    const wrapper = fc.constantFrom(
      ...['if ($x) {\n_\n}', '$v = $(_)', '"a $(_) b"', '& {\n_\n}', '@{ k = @(_) }', 'try { _ } catch {}'],
      ...['foreach ($i in 1..3) { _ }', '# no\n_', '$o.Run({ _ })', '[void]$(_)', 'function f { _ }', '$x = 1; _'],
    )
    await fc.assert(
      fc.property(fc.array(wrapper, { maxLength: 8 }), fc.constantFrom('\n', '\r\n'), (wrappers, lineEnding) => {
        const source = wrappers.reduce((inner, outer) => outer.replace('_', () => inner), 'Remove-Item x')
        expect(listCommandNames(parsePowerShell(source.replaceAll('\n', lineEnding)))).toEqual(['Remove-Item'])
      }),
      SEEDED,
    )
  })

  it('returns a tree or throws PowerShellSyntaxError for any input', async () => {
    const token = fc.constantFrom(...'(){}[]"\'`$@,.;|&<>#=-?: \n', 'a', '1', 'if ', 'class ', 'switch ', '::', '`u{')
    await fc.assert(
      fc.property(fc.string({ unit: token, maxLength: 24 }), (source) => {
        try {
          return parsePowerShell(source).type === 'block'
        } catch (error) {
          return error instanceof PowerShellSyntaxError
        }
      }),
      { ...SEEDED, numRuns: 5000 },
    )
  })
})
