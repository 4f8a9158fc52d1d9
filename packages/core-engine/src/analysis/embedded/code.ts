import type { WriteMode } from '../../model/effect.ts'
import type { Arg } from '../values.ts'
import { type Aliases, findAliases, findPythonImports, resolveAlias } from './aliases.ts'
import { ConstantEvaluator } from './constant-evaluator.ts'
import { type Language, type MaskedCode, maskCode, splitExpression } from './masked-code.ts'

/** A child process. `cwd` is set if it differs from the working directory of the code. */
export type ProcessOperation = { cwd?: Arg | undefined } & (
  | { kind: 'shell'; script: string }
  /** An element of `words` is `undefined` if it is known only at run time. */
  | { kind: 'program'; words: (string | undefined)[] }
)

/** A process or file operation whose command or path is a compile-time constant in the scanned code. */
export type CodeOperation =
  | ProcessOperation
  | { kind: 'delete'; path: string; recursive: boolean }
  | { kind: 'read'; path: string }
  | { kind: 'write'; path: string; mode: WriteMode }

interface CallSite {
  /** The value of the first argument, or of the receiver for a method of a path object. */
  subject: string | undefined
  args: string[]
  literals: ConstantEvaluator
}

type CallParser = (site: CallSite) => CodeOperation | undefined

const parseProcessCall: CallParser = ({ subject, args, literals }) => {
  const words = literals.evaluateList(args[0])
  if (words) return { kind: 'program', words }
  if (subject === undefined) return undefined
  const rest =
    literals.evaluateList(args[1]) ??
    args.slice(1).flatMap((arg) => (/^"\d+"$/.test(arg) ? [literals.evaluateText(arg)] : []))
  return rest.length > 0 && !subject.includes(' ')
    ? { kind: 'program', words: [subject, ...rest] }
    : { kind: 'shell', script: subject }
}

const createDeleteParser =
  (isAlwaysRecursive: boolean): CallParser =>
  ({ subject: path, args }) =>
    path
      ? {
          kind: 'delete',
          path,
          recursive: isAlwaysRecursive || args.some((arg) => /recursive\s*[:=]\s*true/i.test(arg)),
        }
      : undefined
const createWriteParser =
  (mode: WriteMode): CallParser =>
  ({ subject: path }) =>
    path ? { kind: 'write', path, mode } : undefined
const parseReadCall: CallParser = ({ subject: path }) => (path ? { kind: 'read', path } : undefined)

const createTransferParser =
  (...command: string[]): CallParser =>
  ({ subject, args, literals }) => ({
    kind: 'program',
    words: [...command, '--', subject, literals.evaluateText(args[1])],
  })

const parseOpenCall: CallParser = (site) => {
  const mode = site.literals.evaluateText(site.args[1]?.replace(/^mode\s*=\s*/, '')) ?? ''
  const modeFlags = /^[rwaxbt+]{1,3}$/.test(mode) ? mode : 'r'
  if (/[wx]/.test(modeFlags)) return createWriteParser(modeFlags.includes('w') ? 'replace' : 'create')(site)
  return (
    modeFlags.includes('a')
      ? createWriteParser('append')
      : modeFlags.includes('+')
        ? createWriteParser('edit')
        : parseReadCall
  )(site)
}

/** Parsers by qualified function name. Names shared with collection methods, such as `remove`, require their module. */
const CALL_PARSERS: readonly (readonly [RegExp, CallParser])[] = [
  [
    /(?:^|\.)(?:system|popen|Popen|shell_exec|passthru|proc_open|check_call|check_output|get(?:status)?output|execa|(?:exec|execFile|spawn)Sync|execFile|spawn|exec[lv]p?)$|^(?:subprocess|sp)\.(?:run|call)$|^(?:(?:child_process|cp|Kernel)\.)?exec$|^os\.execute$/,
    parseProcessCall,
  ],
  [
    /(?:^|\.)(?:rmtree|remove_tree|rm_rf|rm_r|remove_dir|remove_entry(?:_secure)?|rimraf(?:Sync)?|removeSync|emptyDir(?:Sync)?)$/,
    createDeleteParser(true),
  ],
  [
    /(?:^|\.)(?:unlink(?:Sync)?|rmSync|rmdir(?:Sync)?|rm_f|rm|removedirs)$|^(?:(?:os|file|Deno|fs|fse|FileUtils)\.)?remove$|^File\.delete$/,
    createDeleteParser(false),
  ],
  [
    /^(?:os\.(?:rename|replace)|shutil\.move|fs\.rename|FileUtils\.mv)$|(?:^|\.)renameSync$/,
    createTransferParser('mv'),
  ],
  [/^fs\.copyFile$|(?:^|\.)copyFileSync$/, createTransferParser('cp')],
  [/^fs\.cp$|(?:^|\.)cpSync$/, createTransferParser('cp', '-rT')],
  [/^(?:os|fs|File)\.truncate$|truncateSync$/, createWriteParser('empty')],
  [
    /(?:^|\.)(?:writeFile(?:Sync)?|writeTextFile(?:Sync)?|createWriteStream|write_text|write_bytes|file_put_contents)$|^(?:File|IO|Bun)\.write$/,
    createWriteParser('replace'),
  ],
  [/(?:^|\.)appendFile(?:Sync)?$/, createWriteParser('append')],
  [
    /(?:^|\.)(?:readFile(?:Sync)?|readTextFile(?:Sync)?|createReadStream|read_text|read_bytes|file_get_contents|readfile)$|^(?:File|IO)\.read(?:lines)?$/,
    parseReadCall,
  ],
  [/^(?:(?:io|codecs|File|fs)\.)?f?open$|(?:^|\.)openSync$/, parseOpenCall],
]

const TRIGGER =
  /system|open|exec|spawn|subprocess|check_|output|passthru|\brm|rimraf|move|rename|os\.replace|\.mv|unlink|delete|truncate|emptyDir|write|read|appendFile|copyFile|\bcp|file_|`|\bqx|%x/i
const CALL = /(?<![\w$.])(\.?[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)(?:\s*\(|[ \t]+(?=["$]|glob\b))/g
const PATH_METHOD = /\.(?:unlink|rmdir|rmtree|(?:read|write)_(?:text|bytes))$/
const RECEIVER = /(?:[\w.]*\((?:[^()]|\([^()]*\))*\))(?:\.\w+\(\))?$/
const UNKNOWN_DIRECTORY: Arg = { text: 'cwd', unknown: true }
const MAX_RECEIVER_LENGTH = 200
/** Matches library functions that create a file at the path in their first argument. */
const FILE_CREATING_CALL = /write|save|dump|\.to_|mkdir|makedirs|create|touch|connect|export/i

/** Finds the process and file operations in `source`, ignoring comments and strings. */
export function scanCode(source: string, language: Language): CodeOperation[] {
  if (!TRIGGER.test(source)) return []
  const masked = maskCode(source, language)
  return scanMaskedCode(masked, language, language === 'javascript' ? findAliases(masked.code) : undefined)
}

/** `aliases` is given for JavaScript, whose function names are resolved through it. */
export function scanMaskedCode(masked: MaskedCode, language: Language, aliases?: Aliases): CodeOperation[] {
  const { code } = masked
  const literals = new ConstantEvaluator(masked)
  const imports = language === 'python' ? findPythonImports(code) : undefined
  const operations: CodeOperation[] = []
  const creationOffsets: number[] = []
  const seen = new Map<string, CodeOperation['kind']>()
  let hasChangedDirectory = false
  for (const { 0: head, 1: rawText = '', index } of code.matchAll(CALL)) {
    const name = aliases ? resolveAlias(rawText, aliases) : imports ? resolveAlias(rawText, imports) : rawText
    // A call of a host tool is evaluated when it is made.
    if (aliases && name.startsWith('tools.')) continue
    hasChangedDirectory ||= name.endsWith('chdir')
    const parseCall =
      TRIGGER.test(name) || name.startsWith('sp.') ? CALL_PARSERS.find(([names]) => names.test(name))?.[1] : undefined
    if (!parseCall) {
      if (FILE_CREATING_CALL.test(name)) creationOffsets.push(index + head.length)
      continue
    }
    const args = splitExpression(code, index + head.length, ',').map((arg) =>
      arg.replace(/^(?:glob\s+|(?:path|file|args|src)\s*=\s*)/, ''),
    )
    const subject =
      evaluateReceiver(name, code.slice(Math.max(0, index - MAX_RECEIVER_LENGTH), index), literals) ??
      literals.evaluateText(args[0])
    if (language === 'python' && name === 'exec') {
      if (subject !== undefined && subject.length < masked.sourceLength) operations.push(...scanCode(subject, language))
      continue
    }
    // In `for (const path of ['a', 'b'])`, the loop variable takes the value of each item.
    const loopItems =
      aliases && subject === undefined && /^\w+$/.test(args[0] ?? '') ? literals.evaluateList(args[0]) : undefined
    for (const item of loopItems ?? [subject]) {
      const operation = parseCall({ subject: item, args: loopItems ? args.with(0, '') : args, literals })
      if (!operation) continue
      if (aliases && !('path' in operation))
        operation.cwd = hasChangedDirectory ? UNKNOWN_DIRECTORY : findWorkingDirectory(args, literals)
      const isRelative = !('path' in operation && /^(?:[/~]|[A-Za-z]:)/.test(operation.path))
      if (hasChangedDirectory && isRelative && 'path' in operation) continue
      if (operation.kind === 'delete') {
        for (const start of creationOffsets.splice(0))
          seen.set(literals.evaluateText(splitExpression(code, start, ',')[0]) ?? '', 'write')
        // Ignore the deletion of a file that the code created. If that is wrong, the opaque call's checkpoint has the
        // file.
        if (isRelative && seen.get(operation.path) === 'write') continue
      }
      if (operation.kind === 'write' && operation.mode === 'replace' && seen.get(operation.path) === 'read')
        operation.mode = 'edit'
      else if ('path' in operation && !seen.has(operation.path)) seen.set(operation.path, operation.kind)
      operations.push(operation)
    }
  }
  return operations
}

/** The `cwd` option of a `child_process` function. */
function findWorkingDirectory(args: readonly string[], literals: ConstantEvaluator): Arg | undefined {
  const options = args.find((arg) => arg.startsWith('{')) ?? ''
  const property = splitExpression(`(${options.slice(1)}`, 1, ',').find((entry) => /^cwd\b/.test(entry))
  if (property === undefined) return undefined
  const text = literals.evaluateText(property.replace(/^cwd\s*:\s*/, ''))
  return text === undefined ? UNKNOWN_DIRECTORY : { text }
}

/** Returns the receiver's path in `Path("a").unlink()` or `target.unlink()`. */
function evaluateReceiver(name: string, before: string, literals: ConstantEvaluator): string | undefined {
  if (!PATH_METHOD.test(name)) return undefined
  const receiver = name.startsWith('.') ? RECEIVER.exec(before)?.[0] : name.replace(PATH_METHOD, '')
  // The argument of `write_text` is the text, so an unknown object must not fall back to it.
  return literals.evaluateText(receiver) ?? (name.includes('write_') ? '' : undefined)
}
