import type { CommandInvocation } from '../command-invocation.ts'
import {
  type AbstractValue,
  type Arg,
  concatValues,
  isExact,
  mergeAllTaint,
  splitLines,
  UNKNOWN_VALUE,
} from '../values.ts'
import { escapeGlob } from '../wildcards.ts'
import type { HandlerTable, ProgramHandler } from './handler.ts'

const STDIN_ARGS: readonly Arg[] = [{ text: '-' }]
export const CURRENT_DIRECTORY_ARGS: readonly Arg[] = [{ text: '.' }]

export const defaultToStdin = (paths: readonly Arg[]) => (paths.length > 0 ? paths : STDIN_ARGS)

/** Returns a glob argument for `pattern` below `directory`. */
export function joinGlob(directory: Arg, pattern: string): Arg {
  const base = directory.glob ?? (directory.unknown ? undefined : escapeGlob(directory.text))
  const slash = directory.text.endsWith('/') ? '' : '/'
  return { text: directory.text + slash + pattern, unknown: directory.unknown, glob: base && base + slash + pattern }
}

/** Models the output of a line filter. A path list is returned unchanged, because any of its lines may pass. */
export function selectLines(inputs: readonly AbstractValue[]): AbstractValue {
  const [firstInput] = inputs
  const paths = firstInput && inputs.length === 1 && !firstInput.files ? splitLines(firstInput) : undefined
  return paths ? { paths } : mergeAllTaint(inputs)
}

/** Returns a handler that reads its operands and writes the file named by the `output` option, if `spec` has one. */
function createReadHandler(
  spec: string,
  combine: (inputs: AbstractValue[]) => AbstractValue = mergeAllTaint,
): ProgramHandler {
  return (call) => {
    const options = call.parseOptions(spec)
    call.stdout = combine(defaultToStdin(options.operands).map((path) => call.readPath(path)))
    for (const path of options.getAll('output')) if (path.text !== '-') call.writePath(path, 'replace', call.stdout)
  }
}

/** Returns a handler for the form `uniq INPUT OUTPUT`. */
function createInputOutputHandler(
  spec: string,
  combine: (inputs: AbstractValue[]) => AbstractValue = mergeAllTaint,
): ProgramHandler {
  return (call) => {
    const [input = '-', output] = call.parseOptions(spec).operands
    call.stdout = combine([call.readPath(input)])
    if (output && output.text !== '-') call.writePath(output, 'replace', call.stdout)
  }
}

/** Returns a handler for a program that outputs only names, sizes or digests of its operands. */
function createMetadataHandler(spec: string): ProgramHandler {
  return (call) => {
    for (const path of call.parseOptions(spec).operands) call.listPath(path)
    call.stdout = {}
  }
}

function analyzeLs(call: CommandInvocation): void {
  const options = call.parseOptions('I|ignore= hide= w|width= T|tabsize= sort= time= format= d|directory R|recursive')
  const { operands } = options
  for (const path of operands.length > 0 ? operands : CURRENT_DIRECTORY_ARGS)
    call.listPath(path, options.has('recursive'))
  if (options.has('l', 'g', 'o', 'n', 's', 'i', 'recursive')) return
  // ls prints a directory's entries without the directory prefix.
  const isListedDirectory = (path: Arg) =>
    !options.has('directory') && isExact(path) && call.getEntryKind(path) !== 'file'
  call.stdout = {
    get paths() {
      return operands.length === 0 || operands.some(isListedDirectory)
        ? [{ text: '*', glob: options.has('a', 'A', 'all', 'almost-all') ? '*' : '[!.]*' }]
        : operands
    },
  }
}

const GREP_OPTIONS = `e|regexp= f|file= m|max-count= A|after-context= B|before-context= C|context= d|directories= D|devices=
  r|R|recursive|dereference-recursive l|L|files-with-matches|files-without-match q|quiet|silent c|count o|only-matching
  exclude= exclude-dir= exclude-from= include= label= binary-files=`
const RIPGREP_OPTIONS = `[exact] e|regexp= f|file= m|max-count= A|after-context= B|before-context= C|context= g|glob|iglob|include=
  t|type= T|type-not= r|replace= E|encoding= M|max-columns= j|threads= d|max-depth= sort= sortr= color= colors= type-add=
  max-filesize= ignore-file= pre= l|files-with-matches|files-without-match q|quiet c|count o|only-matching G= ignore=`

function createSearchHandler(spec: string, alwaysRecursive: boolean): ProgramHandler {
  return (call) => {
    const options = call.parseOptions(spec)
    const recursive = alwaysRecursive || options.has('recursive') || options.get('directories')?.text === 'recurse'
    const pathOperands = options.operands.slice(options.has('regexp', 'file', 'files') ? 0 : 1)
    const isPiped = alwaysRecursive && call.stdin !== UNKNOWN_VALUE
    const roots = pathOperands.length > 0 ? pathOperands : recursive && !isPiped ? CURRENT_DIRECTORY_ARGS : STDIN_ARGS
    const names = options.getAll('include').filter(({ text }) => text[0] !== '!')
    const applyIncludeGlobs = (root: Arg) =>
      call.getEntryKind(root) === 'file' ? root : names.map(({ text }) => joinGlob(root, `**/${text}`))
    const paths = recursive && roots !== STDIN_ARGS && names.length > 0 ? roots.flatMap(applyIncludeGlobs) : roots
    for (const path of options.getAll('file')) call.readPath(path)
    if (options.has('pre')) call.emitOpaque()
    if (!options.has('l', 'quiet', 'count', 'files')) {
      const inputs = paths.map((path) => call.readPath(path, recursive))
      call.stdout = options.has('only-matching') ? mergeAllTaint(inputs) : selectLines(inputs)
      return
    }
    if (roots !== STDIN_ARGS) for (const path of paths) call.listPath(path, recursive)
    const isTree = (path: Arg) => recursive && isExact(path) && call.getEntryKind(path) !== 'file'
    call.stdout = options.has('l', 'files')
      ? { paths: paths.map((path) => (isTree(path) ? joinGlob(path, '**/*') : path)) }
      : {}
  }
}

/**
 * `--arg` and similar jq options take two values, which `ParsedOptions` does not support, so they are removed first.
 */
function analyzeJq(call: CommandInvocation): void {
  const args = [...call.args]
  for (let index = args.length - 1; index >= 0; index--) {
    if (!/^--(?:arg|argjson|slurpfile|rawfile)$/.test(args[index]?.text ?? '')) continue
    const [option, , value] = args.splice(index, 3)
    if (value && option?.text.endsWith('file')) call.readPath(value)
  }
  const options = call.parseOptions(
    '[exact] f|from-file= indent= L= o|output-format= p|input-format= i|inplace|in-place',
    args,
  )
  const operands = options.operands.slice(/^(?:e|ea|eval|eval-all)$/.test(options.operands[0]?.text ?? '') ? 1 : 0)
  const isSingleFile =
    call.program === 'yq' && operands.length === 1 && /\.(?:ya?ml|json)$/.test(operands[0]?.text ?? '')
  if (options.has('args', 'jsonargs')) return
  for (const path of operands.slice(options.has('from-file') || isSingleFile ? 0 : 1)) {
    if (options.has('inplace')) call.writePath(path, 'edit')
    else call.readPath(path)
  }
}

function analyzeBase64(call: CommandInvocation): void {
  const options = call.parseOptions('d|D|decode w|wrap= b= i|input=? o|output=')
  const input = call.readPath(options.operands[0] ?? '-')
  const decodes = call.program === 'base64' && options.has('decode') && input.text !== undefined
  if (decodes) call.stdout = { ...input, text: Buffer.from(input.text, 'base64').toString() }
  for (const path of options.getAll('output')) call.writePath(path, 'replace', mergeAllTaint([input]))
}

function analyzeDiff(call: CommandInvocation): void {
  const options = call.parseOptions('r|recursive x|exclude= X|exclude-from= I= L|label= U= C= W|width= F= S= q|brief')
  for (const path of options.operands) {
    if (options.has('brief')) call.listPath(path, options.has('recursive'))
    else call.readPath(path, options.has('recursive'))
  }
}

/** Handlers for programs that read files and write to stdout. */
export const FILE_READ_HANDLERS: HandlerTable = {
  cat(call) {
    const options = call.parseOptions('')
    const inputs = defaultToStdin(options.operands).map((path) => call.readPath(path))
    call.stdout = options.operands.length === call.args.length ? concatValues(inputs) : mergeAllTaint(inputs)
  },
  'head tail': createReadHandler('n|lines= c|bytes= s|sleep-interval= pid=', selectLines),
  sort: createReadHandler(
    'o|output= k|key= t|field-separator= S|buffer-size= T|temporary-directory= parallel=',
    selectLines,
  ),
  shuf: createReadHandler('o|output= n|head-count= i|input-range=', selectLines),
  tac: createReadHandler('s|separator=', selectLines),
  uniq: createInputOutputHandler('f|skip-fields= s|skip-chars= w|check-chars=', selectLines),
  xxd: createInputOutputHandler('[one-dash] [exact] c|cols= g= l|len= s|seek= o= n='),
  iconv: createReadHandler('o|output= f|from-code= t|to-code='),
  xmllint: createReadHandler('[one-dash] o|output= xpath= schema= relaxng= dtdvalid= encode='),
  cut: createReadHandler('b|bytes= c|characters= d|delimiter= f|fields= output-delimiter='),
  'paste comm': createReadHandler('d|delimiters= output-delimiter='),
  join: createReadHandler('1= 2= a= e= j= o= t= v='),
  'column nl fold fmt pr expand unexpand': createReadHandler('w|width= s=? c=? b= v= l= h= o='),
  'od hexdump hd strings': createReadHandler('A= j= N= t= n|bytes= s= e='),
  'bat batcat': createReadHandler('l|language= r|line-range= H= style= theme= paging='),
  [`less more most tsort look col pv zcat gzcat bzcat xzcat zstdcat lz4cat zless zmore readelf objdump nm size
    sdiff diff3 colordiff zdiff pygmentize highlight ccat glow hexyl vis uuencode xclip`]: createReadHandler(''),
  rev: createReadHandler('', (inputs) => ({
    ...mergeAllTaint(inputs),
    text: concatValues(inputs).text?.replace(/.+/g, (line) => [...line].reverse().join('')),
  })),
  'base64 base32 basenc': analyzeBase64,
  diff: analyzeDiff,
  'grep egrep fgrep zgrep zegrep bzgrep xzgrep ggrep': createSearchHandler(GREP_OPTIONS, false),
  'rg ag ack': createSearchHandler(RIPGREP_OPTIONS, true),
  'jq gojq jaq yq': analyzeJq,
  'ls dir vdir exa eza lsd': analyzeLs,
  tree(call) {
    const options = call.parseOptions('L= P= I= o= H= T= filelimit= charset= sort=')
    for (const path of options.operands.length > 0 ? options.operands : CURRENT_DIRECTORY_ARGS)
      call.listPath(path, true)
    for (const path of options.getAll('o')) call.writePath(path, 'replace')
  },
  stat: createMetadataHandler('c|format= printf='),
  du: createMetadataHandler('d|max-depth= B|block-size= t|threshold= exclude='),
  [`wc file cmp cksum sum md5 md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum getfacl lsattr namei
    zipinfo locate`]: createMetadataHandler(''),
}
