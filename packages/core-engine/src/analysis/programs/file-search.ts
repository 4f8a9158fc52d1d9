import type { CommandInvocation } from '../command-invocation.ts'
import { type AbstractValue, type Arg, concatValues, isExact, joinArgs, splitLines, UNKNOWN_VALUE } from '../values.ts'
import { escapeGlob } from '../wildcards.ts'
import { CURRENT_DIRECTORY_ARGS, joinGlob } from './file-read.ts'
import type { HandlerTable } from './handler.ts'

const UNKNOWN_INPUT: Arg = { text: '$INPUT', unknown: true }
const FIND_PRIMARY_WITH_VALUE =
  /^-(?:i?(?:l?name|path|wholename|regex)|x?type|[acmB](?:time|min|newer)|newer\w*|m(?:ax|in)depth|size|perm|user|group|[ug]id|links|inum|samefile|fstype|used|context|printf|regextype|files0-from)$/
const FIND_NON_FILTERING_PRIMARY =
  /^-(?:depth|d|xdev|mount|follow|print0?|printf|ls|true|a|and|mindepth|regextype|noleaf)$/

/** Replaces `placeholder`, such as `{}`, in `word` with `item`. */
function substitutePlaceholder(word: Arg, placeholder: string, item: Arg): Arg {
  if (word.text === placeholder) return item
  if (!word.text.includes(placeholder)) return word
  const pieces = word.text.split(placeholder)
  const glob = item.glob && isExact(word) ? pieces.map(escapeGlob).join(item.glob) : undefined
  return { text: pieces.join(item.text), unknown: word.unknown || item.unknown, glob, taint: item.taint ?? word.taint }
}

/** The filter of one alternative of a `find` expression. Tests that are not modeled match every path. */
interface FindFilter {
  /** Name patterns, of which any one must match. */
  names?: string[] | undefined
  /** A required directory component, from a `-path` test. */
  path?: string | undefined
  narrowed?: boolean
  emptyOnly?: boolean
}

function buildMatchPatterns(roots: readonly Arg[], filter: FindFilter, maxDepth: string | undefined): Arg[] {
  const depth = maxDepth === '1' ? '' : '**/'
  const patterns = filter.names?.map((name) => depth + name) ?? [filter.path ?? `${depth}*`]
  if (maxDepth === '0') return [...roots]
  const descendants = roots.flatMap((root) => patterns.map((pattern) => joinGlob(root, pattern)))
  return filter.narrowed ? descendants : [...roots, ...descendants]
}

const toCaseInsensitiveGlob = (name: string) =>
  name.includes('[') ? '*' : name.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`)

class FindAnalyzer {
  readonly #call: CommandInvocation
  readonly #roots: readonly Arg[]
  readonly #words: readonly Arg[]
  readonly #maxDepth: string | undefined
  readonly #output: AbstractValue[] = []
  #index: number
  #hasAction = false

  constructor(call: CommandInvocation) {
    let start = 0
    while (/^-(?:[HLPEXsx]|O\d)$/.test(call.args[start]?.text ?? '')) start++
    let end = start
    while (end < call.args.length && !/^[-(!]/.test(call.args[end]?.text ?? '')) end++
    const depthIndex = call.args.findIndex(({ text }) => text === '-maxdepth')
    this.#call = call
    this.#roots = end > start ? call.args.slice(start, end) : CURRENT_DIRECTORY_ARGS
    this.#words = call.args
    this.#maxDepth = depthIndex < 0 ? undefined : call.args[depthIndex + 1]?.text
    this.#index = end
  }

  analyzeExpression(): AbstractValue {
    for (const root of this.#roots) this.#call.listPath(root, true)
    const filter = this.#parseAlternatives({})
    // When find follows symlinks, its actions can affect paths outside its roots.
    if (this.#hasAction && this.#words.some(({ text }) => text === '-L' || text === '-follow')) this.#call.emitOpaque()
    return this.#hasAction ? concatValues(this.#output) : { paths: this.#getMatches(filter) }
  }

  /** A root that is a regular file is always included, regardless of `filter`. */
  #getMatches(filter: FindFilter): Arg[] {
    const isFile = (root: Arg) => root.text !== '.' && this.#call.getEntryKind(root) === 'file'
    const files = this.#roots.filter(isFile)
    return [
      ...files,
      ...buildMatchPatterns(
        this.#roots.filter((root) => !files.includes(root)),
        filter,
        this.#maxDepth,
      ),
    ]
  }

  /** Parses up to the closing parenthesis and returns the union of the alternatives' filters. */
  #parseAlternatives(outer: FindFilter): FindFilter {
    const alternatives: FindFilter[] = []
    let current = outer
    let negated = false
    this.#call.context.collector.enterNesting()
    for (let word = this.#nextArg(); word && word.text !== ')'; word = this.#nextArg()) {
      const { text } = word
      if (text === '-o' || text === '-or' || text === ',') {
        alternatives.push(current)
        current = outer
      } else if (text !== '!' && text !== '-not') {
        const after = text === '(' ? this.#parseAlternatives(current) : this.#parsePrimary(text, current)
        current = negated ? { ...current, narrowed: true } : after
      }
      negated = text === '!' || text === '-not'
    }
    this.#call.context.collector.leaveNesting()
    if (alternatives.length === 0) return current
    alternatives.push(current)
    const names = alternatives.every((alternative) => alternative.names)
      ? alternatives.flatMap((alternative) => alternative.names ?? [])
      : undefined
    return { names, narrowed: alternatives.every((alternative) => alternative.narrowed) }
  }

  #nextArg(): Arg | undefined {
    return this.#words[this.#index++]
  }

  #parsePrimary(name: string, filter: FindFilter): FindFilter {
    const value = FIND_PRIMARY_WITH_VALUE.test(name) ? this.#nextArg() : undefined
    if (/^-(?:print0?|printf|ls|delete|exec|execdir|ok|okdir|fprint0?|fprintf|fls)$/.test(name)) {
      this.#hasAction = true
      this.#runAction(name, filter)
      return filter
    }
    if (FIND_NON_FILTERING_PRIMARY.test(name)) return name === '-mindepth' ? { ...filter, narrowed: true } : filter
    const pattern = value && !value.unknown ? value.text : undefined
    if (pattern && name === '-name') return { ...filter, names: [pattern], narrowed: true }
    if (pattern && name === '-iname') return { ...filter, names: [toCaseInsensitiveGlob(pattern)], narrowed: true }
    const [, directory, rest] = (name === '-path' && /^(?:\*|\.)\/([\w./-]+?)(\/\*)?$/.exec(pattern ?? '')) || []
    if (directory && this.#roots.every(({ text }) => text === '.'))
      return { ...filter, path: `**/${directory}${rest ? '/**/*' : ''}`, narrowed: true }
    return { ...filter, narrowed: true, ...(name === '-empty' && { emptyOnly: true }) }
  }

  #runAction(action: string, filter: FindFilter): void {
    const call = this.#call
    const matches = this.#getMatches(filter)
    if (action.startsWith('-print') && action !== '-printf') this.#output.push({ paths: matches })
    else if (action === '-printf' || action === '-ls') this.#output.push(UNKNOWN_VALUE)
    else if (action.startsWith('-f')) {
      call.writePath(this.#nextArg() ?? '', 'replace')
      if (action === '-fprintf') this.#nextArg()
    } else if (action !== '-delete') {
      const argv: Arg[] = []
      for (let word = this.#nextArg(); word && word.text !== ';'; word = this.#nextArg()) {
        if (word.text === '+' && argv.at(-1)?.text === '{}') break
        argv.push(word)
      }
      if (filter.emptyOnly && /^rm(?:dir)?$/.test(argv[0]?.text ?? '')) call.emitOpaque()
      else this.#output.push(runForEachItem(call, argv, '{}', matches, action.endsWith('dir')))
    } else if (filter.emptyOnly) call.emitOpaque()
    else if (filter.narrowed) for (const path of matches) call.deletePath(path, false)
    else for (const root of this.#roots) call.deletePath(root, true)
  }
}

function runForEachItem(
  call: CommandInvocation,
  argv: readonly Arg[],
  placeholder: string,
  items: readonly Arg[],
  inItemDirectory = false,
): AbstractValue {
  const usesItem = argv.some(({ text }) => text.includes(placeholder))
  // `-execdir` runs in each match's directory, so its other relative paths are unknown.
  const outputs = (usesItem ? items : items.slice(0, 1)).map((item) => {
    const target = inItemDirectory ? call.resolveTarget(item, false) : undefined
    const absolute =
      target && target.kind !== 'unknown'
        ? target.kind === 'glob'
          ? joinGlob({ text: target.path }, target.glob)
          : { text: target.path }
        : item
    const words = argv.map((word) => substitutePlaceholder(word, placeholder, absolute))
    return call.runProgram(words, { stdin: UNKNOWN_VALUE, cwd: inItemDirectory ? UNKNOWN_INPUT : undefined })
  })
  return concatValues(outputs)
}

function splitInputItems(input: AbstractValue, splitsOnSpace: boolean): readonly Arg[] {
  const lines = splitLines(input) ?? [{ ...UNKNOWN_INPUT, taint: input }]
  if (!splitsOnSpace || input.paths || input.text === undefined) return lines
  const words = input.text.match(/(?:"[^"\n]*"|'[^'\n]*'|\\.|[^\s\0])+/g) ?? []
  return words.map((word) => ({ text: word.replace(/"([^"]*)"|'([^']*)'|\\(.)/g, '$1$2$3') }))
}

const XARGS_OPTIONS = `[in-order] a|arg-file= d|delimiter= E= e|eof=? I|J= i|replace=? L= l|max-lines=? n|max-args= P|max-procs=
  s|max-chars= R= S= 0|null process-slot-var=`

function analyzeXargs(call: CommandInvocation): void {
  const options = call.parseOptions(XARGS_OPTIONS)
  const replaceOption = options.get('I') ?? options.get('replace')
  const placeholder = replaceOption && (replaceOption.text || '{}')
  const input = call.readPath(options.get('arg-file') ?? '-')
  const delimiter = options.get('delimiter')?.text.replace('\\n', '\n')
  const split = delimiter && input.text ? { text: input.text.replaceAll(delimiter, '\n') } : input
  const items = splitInputItems(split, !placeholder && !options.has('null', 'delimiter'))
  const argv = options.operands.length > 0 ? options.operands : [{ text: 'echo' }]
  if (placeholder && argv.some(({ text }) => text.includes(placeholder))) {
    call.stdout = runForEachItem(call, argv, placeholder, items)
  } else if (options.get('max-args')?.text === '1') {
    call.stdout = concatValues(items.map((item) => call.runProgram([...argv, item], { stdin: UNKNOWN_VALUE })))
  } else {
    // An earlier command may have removed the quotes that made each line a single `sh -c` script.
    const lines = argv.at(-1)?.text === '-c' ? splitInputItems(input, false) : items
    call.runProgram([...argv, ...(items.length === 1 ? items : lines)], { stdin: UNKNOWN_VALUE })
  }
}

const PARALLEL_OPTIONS = `[in-order] [exact] j|jobs|P= a|arg-file= I= n|max-args= N= L= S|sshlogin= d|delimiter= C|colsep= delay= timeout=
  joblog= results= retries= halt= workdir|wd= env= tagstring= dry-run|dryrun`

/** GNU parallel joins its command into shell text, and quotes each item into it. */
function analyzeParallel(call: CommandInvocation): void {
  const options = call.parseOptions(PARALLEL_OPTIONS)
  if (options.has('dry-run')) return
  const listIndex = options.operands.findIndex(({ text }) => text.startsWith(':::'))
  const command = options.operands.slice(0, listIndex < 0 ? undefined : listIndex)
  const listed = options.operands.slice(listIndex).filter(({ text }) => !text.startsWith(':::'))
  const isInline = options.operands[listIndex]?.text === ':::'
  const items = isInline
    ? listed
    : splitInputItems(listIndex < 0 ? call.readPath(options.get('arg-file') ?? '-') : UNKNOWN_VALUE, false)
  const placeholder = options.get('I')?.text ?? '{}'
  const words = command.map((word) =>
    substitutePlaceholder(substitutePlaceholder(word, '{1}', { text: placeholder }), '{.}', UNKNOWN_INPUT),
  )
  const argv = words.some(({ text }) => text.includes(placeholder)) ? words : [...words, { text: placeholder }]
  if (command.length === 0) for (const item of items) call.runScript('bash', item)
  else if (!/\s/.test(command[0]?.text ?? '')) runForEachItem(call, argv, placeholder, items)
  else
    for (const item of items)
      call.runScript('bash', substitutePlaceholder(joinArgs(argv), placeholder, { text: '"$1"' }), {
        args: [{ text: 'sh' }, item],
      })
  call.stdout = undefined
}

function analyzeFd(call: CommandInvocation): void {
  const execIndex = call.args.findIndex(({ text }) => /^(?:-[A-Za-z]*[xX]|--exec|--exec-batch)$/.test(text))
  const spec = 'e|extension= t|type= E|exclude= d|max-depth= S|size= c|color= j= changed-within= changed-before= g|glob'
  const options = call.parseOptions(spec, execIndex < 0 ? call.args : call.args.slice(0, execIndex))
  const [pattern, ...rootOperands] = options.operands
  const roots = rootOperands.length > 0 ? rootOperands : CURRENT_DIRECTORY_ARGS
  const extensions = options.getAll('extension').map(({ text }) => `*.${text}`)
  const name =
    pattern &&
    (options.has('glob') ? pattern.text : /^[\w-]+$/.test(pattern.text) && `*${toCaseInsensitiveGlob(pattern.text)}*`)
  const paths = buildMatchPatterns(
    roots,
    { names: extensions.length > 0 ? extensions : name ? [name] : undefined, narrowed: true },
    undefined,
  )
  for (const root of roots) call.listPath(root, true)
  const argv = execIndex < 0 ? [] : call.args.slice(execIndex + 1).filter(({ text }) => text !== ';')
  const withItem = argv.some(({ text }) => text.includes('{}')) ? argv : [...argv, { text: '{}' }]
  call.stdout = argv.length > 0 ? runForEachItem(call, withItem, '{}', paths) : { paths }
}

/** Handlers for programs that search for paths or run a command per input item. */
export const FILE_SEARCH_HANDLERS: HandlerTable = {
  'find gfind bfs'(call) {
    call.stdout = new FindAnalyzer(call).analyzeExpression()
  },
  'fd fdfind': analyzeFd,
  'xargs gxargs': analyzeXargs,
  parallel: analyzeParallel,
}
