import type { CommandInvocation } from '../command-invocation.ts'
import { getParentDirectory } from '../overlay-file-system.ts'
import { type Arg, sliceArg } from '../values.ts'
import { type HandlerTable, PASS, type ProgramHandler } from './handler.ts'
import { analyzeWrappedCommand } from './wrappers.ts'

/** Packages whose executable name differs from the package name. */
const PROGRAM_BY_PACKAGE: Record<string, string> = { '@dsh-belay/cli': 'belay' }

const EXEC_OPTIONS = `[in-order] [exact] p|package= c|call|command= from= with= python= extra= group= project= env-file= spec= n|name=
  w|workspace= F|filter= directory|chdir= m|module`

/** Analyzes `npx rimraf@5 dist` as `rimraf dist`. */
function analyzeExec(call: CommandInvocation, args: readonly Arg[]): void {
  const options = call.parseOptions(EXEC_OPTIONS, args)
  const [first] = options.operands
  if (first && !options.has('command')) {
    const name = sliceArg(first, 0, /(?<=.)(?:@|==)[^/]*$/.exec(first.text)?.index)
    options.operands[0] = Object.hasOwn(PROGRAM_BY_PACKAGE, name.text)
      ? { text: PROGRAM_BY_PACKAGE[name.text] as string }
      : name
  }
  if (options.has('module', 'filter', 'workspace') || (!first && !options.has('command'))) call.emitOpaque()
  if (!options.has('module')) analyzeWrappedCommand(call, options, {})
}

/** Returns a handler for the form `uv run COMMAND…`, where `verb` matches the subcommand. */
function createRunHandler(verb: RegExp): ProgramHandler {
  return (call) => {
    const options = call.parseOptions('[in-order] directory|C= project=')
    const [first, second] = options.operands
    const skip = first?.text === 'tool' && second?.text === 'run' ? 2 : verb.test(first?.text ?? '') ? 1 : 0
    if (skip === 0) return PASS
    const inner = call.withSubprocessOptions({ cwd: options.get('directory') })
    analyzeExec(inner, options.operands.slice(skip))
    call.stdout = inner.stdout
    return undefined
  }
}

/** Returns the scripts and the directory of the nearest package.json. */
function findScripts(call: CommandInvocation): { directory: string; scripts: Record<string, unknown> } | undefined {
  for (
    let directory = call.context.cwd;
    directory?.includes('/');
    directory = directory === '/' ? undefined : getParentDirectory(directory)
  ) {
    const { text } = call.loadFile(`${directory}/package.json`)
    if (text === undefined) continue
    try {
      return { directory, scripts: { ...JSON.parse(text).scripts } }
    } catch {
      // The package manager also rejects invalid JSON.
      return undefined
    }
  }
  return undefined
}

/** Analyzes the package.json script `name` with its pre and post hooks. Returns false if it does not exist. */
function runPackageScript(call: CommandInvocation, name: string, args: readonly Arg[]): boolean {
  const { directory, scripts = {} } = findScripts(call) ?? {}
  if (typeof scripts[name] !== 'string') return false
  for (const hook of [`pre${name}`, name, `post${name}`]) {
    const text = scripts[hook]
    if (typeof text !== 'string') continue
    const code = { text: hook === name && args.length > 0 ? `${text} "$@"` : text, onDisk: true }
    call.runScript('bash', code, { cwd: directory, args: [{ text: 'sh' }, ...args] })
  }
  return true
}

/** Built-in package manager commands, which take precedence over a script of the same name. */
const BUILTIN_COMMAND =
  /^(?:i|install|ci|add|remove|rm|uninstall|update|up|publish|unpublish|pack|link|unlink|audit|why|ls|list|init|config|cache|store|prune|version|info|view)$/

function analyzePackageManager(call: CommandInvocation): unknown {
  const spec = '[exact] prefix|C|dir|cwd= F|filter|workspace= r|recursive|workspaces|ws loglevel='
  const leadingOptions = call.parseOptions(`[in-order] ${spec}`)
  const [verb, ...rest] = leadingOptions.operands
  if (!verb) return PASS
  if (/^(?:exec|x|dlx)$/.test(verb.text))
    return analyzeExec(call.withSubprocessOptions({ cwd: leadingOptions.get('prefix') }), rest)
  const isRun = /^(?:run|run-script|rum|urn)$/.test(verb.text)
  const isNpm = call.program === 'npm'
  if (!isRun && (isNpm ? !/^(?:t|test|start|stop|restart)$/.test(verb.text) : BUILTIN_COMMAND.test(verb.text)))
    return PASS
  // npm consumes every option before `--`; the others forward all arguments after the script name.
  const options = isNpm ? call.parseOptions(spec) : leadingOptions
  const [name, ...args] = options.operands.slice(isRun ? 1 : 0).filter(({ text }) => text !== '--')
  if (!name || options.has('filter', 'recursive') || (isNpm && options.has('w'))) return PASS
  const inner = call.withSubprocessOptions({ cwd: options.get('prefix') })
  if (runPackageScript(inner, name.text === 't' ? 'test' : name.text, args)) return undefined
  if (isRun || isNpm) return PASS
  // `pnpm rimraf dist` runs a program from node_modules/.bin.
  return call.context.collector.registry.hasHandler(name.text) && call.program !== 'bun'
    ? inner.runProgram([name, ...args])
    : PASS
}

/** Handlers for the package manager subcommands that run another command. */
export const RUNNER_HANDLERS: HandlerTable = {
  'npx pnpx bunx uvx': (call) => analyzeExec(call, call.args),
  'npm pnpm yarn bun': analyzePackageManager,
  'uv poetry pipenv pdm hatch rye pipx pixi conda mamba micromamba': createRunHandler(/^run$/),
  'bundle asdf rbenv pyenv': createRunHandler(/^exec$/),
  corepack: (call) => (/^(?:npm|pnpm|yarn)/.test(call.args[0]?.text ?? '') ? analyzeExec(call, call.args) : PASS),
}
