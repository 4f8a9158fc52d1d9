import { CommandInvocation } from '../command-invocation.ts'
import type { AnalysisContext, DialectAnalyzer } from '../context.ts'
import { type AbstractValue, type Arg, joinArgs, UNKNOWN_VALUE } from '../values.ts'
import { getInheritedVariable } from '../windows-paths.ts'
import { BUILTINS, parseSwitches, resolveCmdPath } from './builtins.ts'

const COMMENT = /^[ \t@]*(?:rem\b|:)[^\n]*/gim
const TOKEN = /\d?>&\d|&&|\|\||[&|()\n<]|\d?>>?|(?:"[^"\n]*"?|\^[\s\S]|[^\s&|()<>"^])+/g
const SEPARATOR = /^(?:&&?|\|\|?|\n|[()])$/
const REDIRECT = /^(?:\d?>>?|<)$/
const VARIABLE = /%([\w()]+)(?::[^%]*)?%|!(\w+)!|%%?(?:~[a-z]*)?([a-z\d*])/gi

/** Analyzes a `cmd.exe` script. Every command is assumed to run, regardless of conditions. */
export const analyzeCmd: DialectAnalyzer = (source, context) => new CmdInterpreter(context).runSource(source)

class CmdInterpreter {
  readonly #context: AnalysisContext
  readonly #variables = new Map<string, Arg>()
  #cwd: string | undefined

  constructor(context: AnalysisContext) {
    this.#context = context
    this.#cwd = context.cwd
  }

  runSource(source: string) {
    const tokens: string[] =
      source
        .replace(/\^\r?\n/g, '')
        .replace(COMMENT, '')
        .match(TOKEN) ?? []
    let stdout = UNKNOWN_VALUE
    let start = 0
    for (let index = 0; index <= tokens.length; index++) {
      const token = tokens[index] ?? '\n'
      if (token === '(' && /^@?for$/i.test(tokens[start] ?? '') && /^in$/i.test(tokens[index - 1] ?? '')) {
        const end = tokens.indexOf(')', index)
        this.#bindLoopVariable(tokens.slice(start, index), tokens.slice(index + 1, end))
        index = end < 0 ? tokens.length : end
        start = index + 1
      } else if (SEPARATOR.test(token)) {
        if (index > start)
          stdout = this.#runCommand(
            tokens.slice(start, index),
            tokens[start - 1] === '|' ? stdout : this.#context.stdin,
          )
        start = index + 1
      }
    }
    return { stdout }
  }

  /**
   * Binds a `for` variable to its single name or pattern. With several items, or with `/f`, the variable is unknown.
   */
  #bindLoopVariable(head: string[], items: string[]): void {
    const name = head.at(-2)?.replaceAll('%', '').toLowerCase() ?? ''
    const value = this.#expandToken(items[0] ?? '')
    const hasOption = (option: string) => head.some((word) => word.toLowerCase() === option)
    if (items.length !== 1 || hasOption('/f')) this.#variables.delete(name)
    else this.#variables.set(name, hasOption('/r') ? { ...value, text: `**/${value.text}` } : value)
  }

  #expandToken(token: string): Arg {
    const parts: Arg[] = []
    const text = token
      .replace(/\^([\s\S])|"/g, '$1')
      .replace(VARIABLE, (rawText, long?: string, delayed?: string, short?: string) => {
        const name = (long ?? delayed ?? short ?? '').toLowerCase()
        const cwdValue = name === 'cd' && this.#cwd !== undefined ? { text: this.#cwd } : undefined
        const value: Arg =
          this.#variables.get(name) ?? cwdValue ?? getInheritedVariable(name, this.#context.collector.places)
        parts.push(value)
        return value.unknown ? rawText : value.text
      })
    return { ...joinArgs(parts), text }
  }

  #runCommand(tokens: string[], stdin: AbstractValue): AbstractValue {
    const words: Arg[] = []
    const redirects: [string, Arg][] = []
    for (let index = 0; index < tokens.length; index++) {
      const token = tokens[index] as string
      if (REDIRECT.test(token)) redirects.push([token, this.#expandToken(tokens[++index] ?? '')])
      else if (!/^\d?>&/.test(token)) words.push(this.#expandToken(token))
    }
    const call = new CommandInvocation(stripCommandPrefix(words), { ...this.#context, cwd: this.#cwd, stdin })
    const source = redirects.find(([operator]) => operator === '<')?.[1]
    const output = this.#dispatchCommand(
      source ? call.withSubprocessOptions({ stdin: call.readPath(resolveCmdPath(call, source)[1]) }) : call,
    )
    for (const [operator, word] of redirects) {
      const [pathCall, path] = resolveCmdPath(call, word)
      if (operator !== '<')
        pathCall.writePath(path, operator.endsWith('>>') ? 'append' : 'replace', operator[0] === '2' ? {} : output)
    }
    return output
  }

  #dispatchCommand(call: CommandInvocation): AbstractValue {
    const builtin = BUILTINS.get(call.program)
    call.context.collector.consumeSteps()
    if (call.program === 'set') {
      const assignment = joinArgs(call.args)
      const [, name = '', text = ''] = /^(?:\/[ap] )?([^=]+)=(.*)/is.exec(assignment.text) ?? []
      this.#variables.set(name.toLowerCase(), {
        ...assignment,
        text,
        unknown: assignment.unknown || assignment.text.startsWith('/'),
      })
    } else if (/^(?:cd|chdir|pushd|popd)$/.test(call.program)) {
      const { operands } = parseSwitches(call)
      if (operands.length > 0)
        this.#cwd = call.createChildContext({ cwd: resolveCmdPath(call, joinArgs(operands))[1] }).cwd
      else if (call.program === 'popd') this.#cwd = undefined
    } else if (builtin) {
      call.context.collector.invocations.push(call.invocation)
      if (!parseSwitches(call).has('?')) builtin(call)
    } else if (call.program !== '') return call.analyzeProgram()
    return call.stdout ?? UNKNOWN_VALUE
  }
}

/** Removes the prefixes of a command: `@`, `call`, `start`, `do`, `else` and an `if` with its condition. */
function stripCommandPrefix(words: Arg[]): Arg[] {
  let position = 0
  const getLowercaseWord = (index: number) => words[index]?.text.toLowerCase().replace(/^@/, '') ?? ''
  for (;;) {
    const keyword = getLowercaseWord(position)
    if (!/^(?:if|call|start|do|else)$/.test(keyword)) break
    position++
    while (words[position] && /^(?:\/\w+|not|)$/.test(getLowercaseWord(position))) position++
    if (keyword !== 'if') continue
    if (/^(?:==|equ|neq|lss|leq|gtr|geq)$/.test(getLowercaseWord(position + 1))) position += 3
    else position += getLowercaseWord(position).includes('==') ? 1 : 2
  }
  // `rd/s/q` needs no spaces.
  const [, name, switches] = /^@?([a-z]+)(\/.*)?$/i.exec(words[position]?.text ?? '') ?? []
  if (name === undefined || (switches && !BUILTINS.has(name.toLowerCase()))) return words.slice(position)
  return [{ text: name }, ...(switches ? [{ text: switches }] : []), ...words.slice(position + 1)]
}
