import { execFileSync } from 'node:child_process'
import { scratchDir } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { NODE_FILE_SYSTEM, NULL_FILE_SYSTEM } from '../../src/analysis/file-system.ts'
import { HANDLER_TABLES } from '../../src/analysis/programs/handler-tables.ts'
import { analyzeToolCall } from '../../src/hosts/dsh/tools/analyzer.ts'
import { analyzeCommand, PLACES } from './effect-table.ts'

const seed = 20270104
const createWordArbitrary = (words: string) => fc.constantFrom(...words.trim().split(/\s+/))

test('analyzeToolCall has no internal error for any input', async () => {
  const programs = fc.constantFrom(
    ...HANDLER_TABLES.flatMap((table) => Object.keys(table).flatMap((names) => names.split(/\s+/))),
  )
  const syntax =
    createWordArbitrary(String.raw`; && || | & ( ) { } $( ${'`'} " ' \ < > << <<< <( $x ${'${x'} ${'${x/[/'} $(( )) [[ ]] [z-a] * ~ {a,b} {} = x=
    if then fi for in do done while case esac f() eval cd read set trap -- - -c -e -f -i -r -exec -name exec run push a /a .. 中`)
  await fc.assert(
    fc.property(fc.array(fc.oneof(programs, syntax, syntax, syntax), { maxLength: 12 }), (words) => {
      const { effects } = analyzeToolCall({
        // For the `bash` tool, each syntax error would start a `bash -n`.
        tool: 'terminal_send',
        args: { text: words.join(' ') },
        cwd: '/ws',
        places: PLACES,
        fileSystem: NULL_FILE_SYSTEM,
      })
      expect(effects.filter(({ why: reason }) => reason?.includes('analysis failed'))).toEqual([])
    }),
    { seed, numRuns: 10_000 },
  )
})

test('effects are invariant under quoting and wrappers', async () => {
  const quoteShellWord = (text: string) => `'${text.replaceAll("'", "'\\''")}'`
  const quotingStyles = [
    (word) => word,
    quoteShellWord,
    (word) => `"${word}"`,
    (word) => `\\${word}`,
    (word) => `$'${word}'`,
    (word) => `${word[0]}""${word.slice(1)}`,
    (word) => `"$(printf %s ${word})"`,
  ]
  const wrappers = [
    (command) => `sudo ${command}`,
    (command) => `env A=1 timeout 5 ${command}`,
    (command) => `bash -c ${quoteShellWord(command)}`,
    (command) => `eval ${quoteShellWord(command)}`,
    (command) => `sh -c ${quoteShellWord(`f() { ${command}; }; f`)}`,
    (command) => `sh -c ${quoteShellWord(`echo ${quoteShellWord(command)} | sh`)}`,
    (command) => `sh -c ${quoteShellWord(`if true; then ( ${command} ) ; fi`)}`,
  ]
  const commands = fc.constantFrom(
    'rm -rf src',
    'git reset --hard',
    'git clean -fd',
    'mv a b',
    'cat .env',
    'dd of=/dev/sda',
  )
  const createListArbitrary = (list, size) => fc.array(fc.constantFrom(...list), size)
  await fc.assert(
    fc.property(
      commands,
      createListArbitrary(quotingStyles, { minLength: 3 }),
      createListArbitrary(wrappers, { maxLength: 3 }),
      (command, styles, selectedWrappers) => {
        const quotedCommand = command
          .split(' ')
          .map((word, index) => styles[index](word))
          .join(' ')
        // `eval` is a builtin, so a wrapper program cannot execute it.
        const wrapped = selectedWrappers.reduce(
          (inner, wrapper) => wrapper(inner.replace(/^eval /, 'sh -c ')),
          quotedCommand,
        )
        expect(analyzeCommand(wrapped)).toEqual(analyzeCommand(command))
      },
    ),
    { seed, numRuns: 1000 },
  )
})

test('word expansion matches bash', async () => {
  const { dir } = scratchDir({ 'a.txt': '', 'b.txt': '', 'c d.md': '', '.e': '', 'sub/f.txt': '' })
  const setup = `v='a b'; p=sub/f.tar.gz; e=; unset u; g='*.txt'; s=' x  y '; l=(1 '2 3'); set -- q 'r s';`
  const pieces = fc.oneof(
    createWordArbitrary(
      String.raw`a sub/ .txt * ? [ab] [!a] \* '*' "" '' \" $'\x41\t' {a,b} {a,{b,c}} {1..3} {08..10} {a} {,} 中`,
    ),
    createWordArbitrary(
      '${v} "$v" ${e} "$e" ${u} ${g} "$g" ${s} "$s" "$@" $@ "$*" $# $1 "$2" "${l[@]}" ${l[@]} ${l[1]} ${#l[@]} ${#v}',
    ),
    createWordArbitrary(
      '${p%.*} ${p%%.*} ${p#*/} ${p##*.} ${p/a/x} ${p//./_} ${p:4:3} ${v^^} ${u:-x} ${e:-$v} ${e-x} ${v:+y} ${u:-*.txt} ${u:-"$v"}',
    ),
    fc.constantFrom(
      '$(echo $v)',
      '"$(echo "$s")"',
      '`echo a`',
      '$(basename $p .gz)',
      '$(dirname $p)',
      '$(printf "%s\\n" a b)',
      '\\ ',
    ),
  )
  const word = fc.tuple(fc.constantFrom('', '', '', '~/'), fc.array(pieces, { minLength: 1, maxLength: 3 }))
  const words = (await fc.sample(word, { seed, numRuns: 1500 })).map(([start, rest]) => start + rest.join(''))
  const script = [setup, ...words.map((text) => `printf '%s\\037' - ${text}; printf '\\036'`)].join('\n')
  const home = scratchDir().dir
  const env = { HOME: home, LC_ALL: 'C', PATH: process.env.PATH }
  const bashOutput = execFileSync('bash', [], { input: script, cwd: dir, env, encoding: 'utf8' }).split('\x1e')
  const places = { ...PLACES, workspace: dir, home }
  const differences = words.flatMap((text, index) => {
    const { invocations } = analyzeToolCall({
      tool: 'bash',
      args: { command: `${setup} sleep - ${text}` },
      cwd: dir,
      places,
      fileSystem: NODE_FILE_SYSTEM,
    })
    const [actual, expected] = [invocations.at(-1).args, bashOutput[index].split('\x1f').slice(0, -1)]
    return actual.join('\x1f') === expected.join('\x1f')
      ? []
      : [`${text} gave ${JSON.stringify(actual)}, not ${JSON.stringify(expected)}`]
  })
  expect(differences.slice(0, 20)).toEqual([])
})
