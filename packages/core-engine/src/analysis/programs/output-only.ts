import { isSecretName } from '../../util/secret-names.ts'
import type { CommandInvocation } from '../command-invocation.ts'
import { getBaseName, getParentDirectory } from '../overlay-file-system.ts'
import {
  type AbstractValue,
  type Arg,
  createUnknownNumber,
  getTaint,
  isExact,
  joinArgs,
  UNKNOWN_VALUE,
} from '../values.ts'
import { type HandlerTable, ignoreProgram } from './handler.ts'

const ESCAPES: Record<string, string> = {
  n: '\n',
  t: '\t',
  r: '\r',
  a: '\x07',
  b: '\b',
  e: '\x1b',
  f: '\f',
  v: '\v',
  '\\': '\\',
}
const MAX_FORMATTED_CHARS = 100_000

function decodeEscapes(text: string): string {
  return text.replace(/\\(?:x([0-9a-fA-F]{1,2})|(0?[0-7]{1,3})|(.))/g, (match, hex, octal, letter) =>
    hex || octal ? String.fromCharCode(Number.parseInt(hex ?? octal, hex ? 16 : 8)) : (ESCAPES[letter] ?? match),
  )
}

function createOutputValue(text: string, args: readonly Arg[]): AbstractValue {
  const taint = getTaint(args)
  return args.every(isExact) ? { ...taint, text } : { ...taint, template: text }
}

/** Returns the stdout of `printf` for `args`. */
export function evaluatePrintf(args: readonly Arg[]): AbstractValue {
  const [format, ...values] = args[0]?.text === '--' ? args.slice(1) : args
  if (!format || /%[^sbd]/.test(format.text.replaceAll('%%', ''))) return getTaint(args)
  if (format.text.length * values.length > MAX_FORMATTED_CHARS) return getTaint(args)
  if (/^%s(?:\\[n0]|\n)$/.test(format.text) && values.some((value) => value.glob)) return { paths: values }
  let [text, valueIndex] = ['', 0]
  do {
    text += format.text.replace(/%.|[^%]+/gs, (piece) => {
      if (piece[0] !== '%' || piece === '%%') return piece === '%%' ? '%' : decodeEscapes(piece)
      const value = values[valueIndex++]?.text ?? ''
      return piece === '%b' ? decodeEscapes(value) : value
    })
  } while (valueIndex > 0 && valueIndex < values.length)
  return createOutputValue(text, args)
}

function evaluateEcho({ args }: CommandInvocation): AbstractValue {
  let [flags, start] = ['', 0]
  while (/^-[neE]+$/.test(args[start]?.text ?? '')) flags += args[start++]?.text
  const words = args.slice(start)
  if (words.length === 1 && words[0]?.glob) return { paths: words }
  const { text } = joinArgs(words)
  return createOutputValue(
    (flags.includes('e') ? decodeEscapes(text) : text) + (flags.includes('n') ? '' : '\n'),
    words,
  )
}

/** Returns a handler that only sets `call.stdout` to the result of `computeOutput`. */
const createOutputHandler =
  (computeOutput: (call: CommandInvocation) => AbstractValue) => (call: CommandInvocation) => {
    call.stdout = computeOutput(call)
  }

const toOutputLine = (text: string | undefined): AbstractValue =>
  text === undefined ? UNKNOWN_VALUE : { text: `${text}\n` }

function evaluateMktemp(call: CommandInvocation): AbstractValue {
  const options = call.parseOptions('d|directory p= tmpdir=? t suffix= u|dry-run')
  const [template = { text: 'tmp.XXXXXXXXXX' }] = options.operands
  const inTemp = options.operands.length === 0 || options.has('t', 'tmpdir')
  const directoryOption = options.get('p') ?? options.get('tmpdir')
  const temp = call.context.env.get('TMPDIR') ?? { text: call.places.temps[0] ?? '/tmp' }
  const directory = directoryOption?.text ? directoryOption : inTemp ? temp : undefined
  // Keep the X's in the name: the real name is unknown, and only needs to differ from every existing file.
  const name = {
    ...template,
    text: `${template.text}${call.context.collector.effects.length}${options.get('suffix')?.text ?? ''}`,
  }
  const path = directory ? joinArgs([directory, name], '/') : name
  call.writeTarget(call.resolveTarget(path), 'create', UNKNOWN_VALUE, { folder: options.has('directory') })
  return path.unknown ? UNKNOWN_VALUE : toOutputLine(path.text)
}

function evaluateRealpath(call: CommandInvocation): AbstractValue {
  const options = call.parseOptions(
    'f|canonicalize e|canonicalize-existing m|canonicalize-missing relative-to= relative-base= s',
  )
  const [path, extraOperand] = options.operands
  const isCanonicalizing =
    call.program === 'realpath' ? !options.has('relative-to', 'relative-base', 's') : options.has('f', 'e', 'm')
  const target = path && !extraOperand && isCanonicalizing ? call.resolveTarget(path) : undefined
  return toOutputLine(target?.kind === 'path' ? target.path : undefined)
}

/** Handlers for programs that neither modify nor read files. Some compute the stdout that a later command uses. */
export const OUTPUT_ONLY_HANDLERS: HandlerTable = {
  echo: createOutputHandler(evaluateEcho),
  printf: createOutputHandler((call) => evaluatePrintf(call.args)),
  mktemp: createOutputHandler(evaluateMktemp),
  'realpath readlink': createOutputHandler(evaluateRealpath),
  which: createOutputHandler(({ args: [name, extraOperand] }) =>
    toOutputLine(name && !extraOperand && isExact(name) ? `/usr/bin/${name.text}` : undefined),
  ),
  whoami: createOutputHandler((call) => toOutputLine(getBaseName(call.places.home))),
  dirname: createOutputHandler(({ args: [path, extraOperand] }) => {
    if (!path || extraOperand || !isExact(path)) return UNKNOWN_VALUE
    const trimmed = path.text.replace(/(?<=[^/])\/$/, '')
    return toOutputLine(trimmed.includes('/') ? getParentDirectory(trimmed) : '.')
  }),
  basename: createOutputHandler(({ args: [path, suffix] }) => {
    if (!path || path.text[0] === '-' || (suffix && !isExact(suffix))) return UNKNOWN_VALUE
    if (!isExact(path))
      return { paths: [{ text: '$NAME', unknown: true, glob: suffix ? '*' : getBaseName(path.glob ?? '*') }] }
    const name = getBaseName(path.text)
    return toOutputLine(
      suffix?.text && name !== suffix.text && name.endsWith(suffix.text) ? name.slice(0, -suffix.text.length) : name,
    )
  }),
  'seq nproc': createOutputHandler((call) => ({ paths: [createUnknownNumber(`$(${call.program})`)] })),
  date(call) {
    const options = call.parseOptions('s|set= d|date= r|reference= f|file= I|iso-8601=?')
    const format = options.operands[0]?.text ?? ''
    if (options.has('set')) call.emitOpaque()
    else if (/^\+%[YymdHMSsF][-\w%.:]*$/.test(format) && !/%[Dxc]/.test(format))
      call.stdout = { paths: [createUnknownNumber('$(date)')] }
  },
  getent(call) {
    const database = call.parseOptions('s|service=').operands[0]?.text ?? ''
    if (/^g?shadow$/.test(database)) call.readPath(`/etc/${database}`)
  },
  printenv: createOutputHandler(({ args }) => {
    const secrets = args.map(({ text }) => text).filter(isSecretName)
    return args.length === 0 ? ENVIRONMENT_VALUE : secrets.length > 0 ? { secrets } : UNKNOWN_VALUE
  }),
  [`true false test [ pwd sleep yes expr factor cal ncal tty uname hostname hostid id groups logname users who w
    last lastlog finger uptime free vmstat iostat mpstat sar top htop ps pgrep pidof pstree lsof lscpu lsmem lsblk lsusb
    lspci lsmod lshw lsns lsb_release sw_vers df findmnt blkid getconf locale tput clear reset stty type whereis
    whatis apropos man info help hash history jobs fg bg disown dirs times umask ulimit unalias compgen complete
    tr numfmt uuidgen bc dc units sync netstat ss ping ping6 traceroute tracepath mtr dig host nslookup whois`]:
    ignoreProgram,
}

/** A dump of all environment variables. It is treated as a credential only when it is sent over the network. */
export const ENVIRONMENT_VALUE: AbstractValue = { secrets: ['the environment'] }
