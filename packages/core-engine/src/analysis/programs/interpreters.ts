import type { CommandInvocation } from '../command-invocation.ts'
import { scanCode } from '../embedded/code.ts'
import { emitCodeOperations } from '../embedded/code-effects.ts'
import type { Language } from '../embedded/masked-code.ts'
import type { ParsedOptions } from '../options.ts'
import { getBaseName } from '../overlay-file-system.ts'
import { type AbstractValue, type Arg, joinArgs } from '../values.ts'
import type { HandlerTable, ProgramHandler } from './handler.ts'
import { emitPublish } from './subcommands.ts'
import { isDryRunOrHelp } from './verbs.ts'

/** Project scripts that are the entry point of a framework's CLI. */
const FRAMEWORK_CLI_SCRIPT =
  /^(?:manage\.py|django-admin(?:\.py)?|artisan|console|rails|rake|ace|yii|spark|occ|craft|magento)$/

/** Emits an opaque effect for `code`, plus the operations that `scanCode` finds in it. */
function analyzeCode(call: CommandInvocation, code: AbstractValue & Pick<Arg, 'taint'>, language: Language): void {
  call.emitOpaque(code.taint ?? code)
  emitCodeOperations(call, scanCode(code.text ?? code.template ?? '', language))
  call.stdout = undefined
}

/** Only a script that this tool call wrote or downloaded is scanned. Existing project scripts are opaque. */
function loadPendingScript(call: CommandInvocation, path: Arg): AbstractValue {
  const target = path.pipe || path.text === '-' ? undefined : call.resolveTarget(path)
  return target?.kind === 'path' ? call.context.files.getContents(target.path, false) : call.loadFile(path)
}

/** In `spec`, the option for inline code must have the name `eval`. */
function createInterpreterHandler(
  language: Language,
  spec: string,
  analyzeExtraOptions?: (call: CommandInvocation, options: ParsedOptions) => void,
): ProgramHandler {
  const fullSpec = `[in-order] [exact] ${spec}`
  return (call) => {
    const options = call.parseOptions(fullSpec)
    const inline = options.getAll('eval')
    const [script] = options.operands
    if (inline.length === 0 && !script && options.has('version', 'help')) return
    if (inline.length > 0) analyzeCode(call, joinArgs(inline, '\n'), language)
    else if (script && FRAMEWORK_CLI_SCRIPT.test(getBaseName(script.text))) call.runProgram(options.operands)
    else analyzeCode(call, script ? loadPendingScript(call, script) : call.stdin, language)
    analyzeExtraOptions?.(call, options)
  }
}

/** `-n` and `-p` loop over the files among the operands, and `-i` writes the result back. */
function analyzeLineLoop(call: CommandInvocation, options: ParsedOptions): void {
  if (!options.has('n', 'p', 'i')) return
  for (const file of options.operands.slice(options.has('eval') ? 0 : 1)) {
    if (options.has('i')) call.writePath(file, 'edit')
    else call.readPath(file)
  }
}

const analyzePython = createInterpreterHandler('python', 'c|eval= W= X= V|version')
const analyzeNode = createInterpreterHandler(
  'javascript',
  '[one-dash] e|p|pe|print|eval= r|require= import= loader= C|conditions= input-type= v|version',
)

function analyzeDenoOrBun(call: CommandInvocation): void {
  const [subcommand, code] = call.args
  if (subcommand?.text === 'publish' && !isDryRunOrHelp(call.invocation.args)) emitPublish({ call })
  else if (subcommand?.text === 'eval' && code) analyzeCode(call, code, 'javascript')
  else if (
    call.invocation.args.some((word) => /^https?:/.test(word)) &&
    subcommand?.text === 'run' &&
    call.program === 'deno'
  ) {
    call.emitOpaque({ downloaded: true })
  } else analyzeNode(call)
}

export const INTERPRETER_HANDLERS: HandlerTable = {
  'python pypy py ipython'(call) {
    const moduleIndex = call.invocation.args.findIndex(
      (word) => word === '-m' || word === '-c' || !word.startsWith('-'),
    )
    if (call.args[moduleIndex]?.text !== '-m') return analyzePython(call)
    // A project module can shadow a module of any name, so the call is opaque.
    call.emitOpaque()
    return call.runProgram(call.args.slice(moduleIndex + 1))
  },
  'node nodejs tsx ts-node': analyzeNode,
  'deno bun': analyzeDenoOrBun,
  perl: createInterpreterHandler('perl', 'e|E|eval= i=? I= M=? m=? F=? x=? v|version', analyzeLineLoop),
  'ruby jruby': createInterpreterHandler('ruby', 'e|eval= i=? I= r= C= F=? v|version', analyzeLineLoop),
  php: createInterpreterHandler('php', 'r|eval= d= c= v|version'),
  osascript(call) {
    call.emitOpaque()
    for (const { text } of call.parseOptions('e= l= s=').getAll('e')) {
      const [, script] = /do shell script "((?:[^"\\]|\\.)*)"/.exec(text) ?? []
      if (script) call.runScript('bash', script.replace(/\\(.)/g, '$1'))
    }
  },
  // Debuggers and Tcl start a program with one command word.
  'gdb lldb expect tclsh'(call) {
    const scripts = call
      .parseOptions('[one-dash] [exact] ex|iex|eval-command|o|c=')
      .getAll('ex')
      .map(({ text }) => text)
    call.emitOpaque()
    for (const [, command = ''] of [...scripts, call.stdin.text]
      .join('\n')
      .matchAll(/(?:^|;)\s*(?:(?:platform )?shell|spawn|exec) ([^\n;]+)/gm))
      call.runScript('bash', command, { stdin: {} })
  },
  'lua luajit rscript julia elixir groovy': createInterpreterHandler('other', 'e|eval='),
}
