import type { CommandInvocation } from '../command-invocation.ts'
import type { ParsedOptions } from '../options.ts'
import { type AbstractValue, type Arg, mergeAllTaint } from '../values.ts'
import { defaultToStdin, selectLines } from './file-read.ts'
import { analyzeGeneratedScript } from './generated-scripts.ts'
import { type HandlerTable, PASS } from './handler.ts'

const SED_ADDRESS = String.raw`(?:\d+|\$|/(?:[^/\\\n]|\\.)*/)`
const SED_COMMAND = new RegExp(
  String.raw`[\s;{}]*(?:${SED_ADDRESS}(?:[,~]\+?${SED_ADDRESS})?)?[ !]*(?:[sy]([^\\\n])(?:(?:(?!\1)[^\\]|\\[^])*\1){2}[gpiImM\d]*)?(?:([wWrRe])[ \t]*(.*)|[aic#](?:\\\n|.)*|[^;\n{}]*)`,
  'gy',
)

/** sed's own commands can write files (`w`), read them (`r`) and run programs (`e`). */
function analyzeSedScript(call: CommandInvocation, script: string): void {
  if (!/[wWrRe]/.test(script)) return
  for (const [, , command, operand = ''] of script.matchAll(SED_COMMAND)) {
    if (command === 'e' && !operand) analyzeGeneratedScript(call, call.invocation)
    if (command === 'e') call.runScript('bash', operand || {})
    else if (command?.toLowerCase() === 'w') call.writePath(operand, 'replace')
    else if (command) call.readPath(operand)
  }
}

function editInPlace(call: CommandInvocation, paths: readonly Arg[], backupSuffix = '', sedArgs?: string[]): void {
  for (const path of paths) {
    // An in-place edit renames a temporary file over the path, which replaces a symlink.
    const [link, file] = [call.resolveTarget(path, false), call.resolveTarget(path)]
    const isLink = link.kind === 'path' && file.kind === 'path' && link.path !== file.path
    if (sedArgs && file.kind === 'path' && !isLink && !path.pipe) call.writeTarget(file, 'edit', {}, { sedArgs })
    else call.writePath(path, 'edit')
    if (isLink) call.writeTarget(link, 'edit', {})
    if (backupSuffix)
      call.writePath(
        { ...path, text: path.text + backupSuffix, glob: path.glob && path.glob + backupSuffix },
        'replace',
      )
  }
}

function analyzeSed(call: CommandInvocation): void {
  const options = call.parseOptions(
    'e|expression= f|file= i|I|in-place=? l|line-length= n|quiet|silent E|r|regexp-extended z|null-data',
  )
  // BSD sed disables the backup with `-i ''`.
  const paths = options.operands.filter(({ text }) => text !== '')
  const scripts = options.has('expression', 'file') ? options.getAll('expression') : paths.splice(0, 1)
  for (const { text } of scripts) analyzeSedScript(call, text)
  if (options.has('file')) call.emitOpaque()
  if (!options.has('in-place')) {
    const inputs = defaultToStdin(paths).map((path) => call.readPath(path))
    call.stdout = scripts.every(({ text }) => /^[\d,$]+[pdq]$/.test(text)) ? selectLines(inputs) : mergeAllTaint(inputs)
  } else if (scripts.length === 1 && /^(?:1,\$)?d$|^$/.test(scripts[0]?.text ?? '')) {
    for (const path of paths) call.writePath(path, 'empty')
  } else editInPlace(call, paths, options.get('in-place')?.text, buildSedPreviewArgs(options, scripts))
}

function buildSedPreviewArgs(options: ParsedOptions, scripts: readonly Arg[]): string[] | undefined {
  if (options.has('file', 'line-length') || scripts.some(({ unknown }) => unknown)) return undefined
  const flags = ['quiet', 'regexp-extended', 'null-data', 'posix'].filter((flag) => options.has(flag))
  return [...flags.map((flag) => `--${flag}`), ...scripts.map(({ text }) => `--expression=${text}`)]
}

const AWK_STRING = String.raw`"((?:[^"\\]|\\.)*)"`
const AWK_SHELL_COMMAND = new RegExp(
  String.raw`system\s*\(\s*${AWK_STRING}\s*(\))?|[^|]\|&?\s*${AWK_STRING}|${AWK_STRING}\s*\|\s*getline`,
  'g',
)
const AWK_OUTPUT =
  /\bprintf?\b(?:"(?:[^"\\]|\\.)*"|\([^()]*\)|[^;{}"(>\n]){0,200}>(>?)\s*(?:"([^"]*)"\s*(?=[;}\n]|$))?/g

function analyzeAwk(call: CommandInvocation): void {
  const options = call.parseOptions('[in-order] F|field-separator= v|assign= f|file= e|source= i|include= W=')
  const operands = [...options.operands]
  const programs = options.has('file', 'source') ? options.getAll('source') : operands.splice(0, 1)
  const code = programs.map(({ text }) => text).join('\n')
  const paths = operands.filter(({ text }) => !/^\w+=/.test(text))
  if (options.getAll('include').some(({ text }) => text.startsWith('inplace'))) editInPlace(call, paths)
  else for (const path of paths) call.readPath(path)
  if (code.includes('>')) {
    for (const [, appends, path] of code.matchAll(AWK_OUTPUT)) {
      if (path === undefined) call.emitOpaque()
      else call.writePath(path, appends ? 'append' : 'replace')
    }
  }
  const runsCommands = /\bsystem\s*\(|\|\s*getline|\bprint[^;}]{0,200}[^|]\|&?\s*["\w]/.test(code)
  if (runsCommands || options.has('file')) call.emitOpaque()
  if (!runsCommands) return
  if (/\|\s*"(?:\/bin\/)?(?:ba)?sh"/.test(code)) analyzeGeneratedScript(call, call.invocation)
  for (const [, system, isLiteral, ...piped] of code.matchAll(AWK_SHELL_COMMAND)) {
    const command = system === undefined ? (piped[0] ?? piped[1] ?? '') : isLiteral ? system : `${system}$FIELD`
    call.runScript('bash', command.replaceAll('\\"', '"'), { stdin: {} })
  }
  call.stdout = undefined
}

/** Returns the paths that the unified `diff` changes, without their first `strip` components. */
export function listPatchedFiles(diff: string, strip: number | undefined): string[] {
  const headerPaths = [...diff.matchAll(/^(?:---|\+\+\+) ([^\t\r\n]+)/gm)].map(([, path = '']) => path)
  const stripComponents = (path: string) =>
    path
      .split('/')
      .slice(strip ?? -1)
      .join('/')
  return [...new Set(headerPaths.filter((path) => path !== '/dev/null').map(stripComponents))].filter(Boolean)
}

/** `git diff | patch -R` discards the edits and saves no patch to restore them. */
export function analyzeReversePatch(call: CommandInvocation, { diffPathspecs }: AbstractValue): void {
  const { cwd } = call.context
  if (diffPathspecs && cwd)
    call.emitEffect({ kind: 'git-discard', cwd, what: 'edits', pathspecs: diffPathspecs, staged: false })
}

function analyzePatch(call: CommandInvocation): void {
  const options = call.parseOptions(
    'p|strip= i|input= d|directory= o|output= r|reject-file= F= B= z= dry-run R|reverse',
  )
  if (options.has('dry-run')) return
  if (options.has('reverse')) analyzeReversePatch(call, options.get('input')?.pipe ?? call.stdin)
  const directoryCall = call.withSubprocessOptions({ cwd: options.get('directory') })
  const [file, input = options.get('input') ?? '-'] = options.operands
  const strip = options.has('strip') ? Number(options.get('strip')?.text) : undefined
  const explicitTarget = options.get('output') ?? file
  for (const path of explicitTarget
    ? [explicitTarget]
    : listPatchedFiles(directoryCall.loadFile(input).text ?? '', strip))
    directoryCall.writePath(path, 'edit')
  // It may also leave .orig and .rej files.
  call.emitOpaque()
}

/** Stream editors, and programs that change part of a file. */
export const EDITOR_HANDLERS: HandlerTable = {
  'sed gsed': analyzeSed,
  'awk gawk mawk nawk': analyzeAwk,
  patch: analyzePatch,
  // Returns `PASS`, so that `INTERPRETER_HANDLERS` analyzes the code.
  'perl ruby'(call) {
    const options = call.parseOptions('[in-order] e|E= i=? I= M=? m=? F=? x=? C=? r=')
    if (options.has('i')) editInPlace(call, options.operands.slice(options.has('e') ? 0 : 1), options.get('i')?.text)
    else if (options.has('n', 'p')) for (const path of options.operands) call.readPath(path)
    return PASS
  },
  sd: (call) => editInPlace(call, call.parseOptions('f|flags= n=').operands.slice(2)),
  'dos2unix unix2dos': (call) => editInPlace(call, call.parseOptions('c=').operands),
  'ed ex vi vim nvim nano emacs'(call) {
    const options = call.parseOptions('c|cmd= u= S= p=? eval=')
    const { operands } = options
    for (const { text } of [...options.getAll('c'), ...operands.filter(({ text }) => text[0] === '+')]) {
      const command = /^\+?:?(?:sil(?:ent)?!? )?!(.+)/s.exec(text)?.[1]
      if (command) call.runScript('bash', command)
    }
    const deletesAllLines = call.invocation.args.some((word) => /^\+?:?(?:%|1,\$)d(?:elete)?\b/.test(word))
    for (const path of operands) if (path.text[0] !== '+') call.writePath(path, deletesAllLines ? 'empty' : 'edit')
    call.emitOpaque()
  },
}
