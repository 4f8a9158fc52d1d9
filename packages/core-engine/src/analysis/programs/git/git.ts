import type { CommandInvocation } from '../../command-invocation.ts'
import type { Arg } from '../../values.ts'
import { type HandlerTable, indexByName } from '../handler.ts'
import { analyzeConfig, isExecutableConfig } from './config.ts'
import { readConfigFiles } from './config-files.ts'
import { READ_ONLY_SUBCOMMANDS } from './read-only.ts'
import { REF_SUBCOMMANDS } from './refs.ts'
import { STAGING_SUBCOMMANDS } from './staging.ts'
import { GitInvocation } from './subcommand.ts'
import { WORK_TREE_SUBCOMMANDS } from './work-tree.ts'

const SUBCOMMANDS = indexByName({
  ...READ_ONLY_SUBCOMMANDS,
  ...WORK_TREE_SUBCOMMANDS,
  ...REF_SUBCOMMANDS,
  ...STAGING_SUBCOMMANDS,
  config: analyzeConfig,
})
const GLOBAL_OPTIONS =
  '[in-order] [exact] C= c= git-dir= work-tree= namespace= config-env= exec-path=? h|help v|version'

const COMMAND_VARIABLE = /^GIT_(?:SSH_COMMAND|EDITOR|SEQUENCE_EDITOR|EXTERNAL_DIFF|PAGER)$/

/** Returns the config overrides from `configArgs` (`-c`) and from the `GIT_CONFIG_*` variables. */
function collectConfigOverrides(call: CommandInvocation, configArgs: readonly Arg[]): Map<string, string> {
  const settings = new Map<string, string>()
  for (const [name, key] of call.context.env) {
    const value = name.startsWith('GIT_CONFIG_KEY_') && call.context.env.get(name.replace('KEY', 'VALUE'))
    if (value) settings.set(key.text.toLowerCase(), value.text)
  }
  const inherited = call.context.env.get('GIT_CONFIG_PARAMETERS')?.text.match(/(?:'[^']*'=?)+/g) ?? []
  for (const text of [...inherited.map((word) => word.replaceAll("'", '')), ...configArgs.map((arg) => arg.text)]) {
    const [key = '', ...value] = text.split('=')
    settings.set(key.toLowerCase(), value.length > 0 ? value.join('=') : 'true')
  }
  return settings
}

function analyzeGit(outer: CommandInvocation): void {
  const options = outer.parseOptions(GLOBAL_OPTIONS)
  const [name, ...args] = options.operands
  const isHelpRequest = args[0]?.text === '--help' || (args[0]?.text === '-h' && name?.text !== 'grep')
  if (!name || options.has('help', 'version') || isHelpRequest) return
  const workTree = options.get('work-tree') ?? outer.context.env.get('GIT_WORK_TREE')
  const directories = workTree ? [...options.getAll('C'), workTree] : options.getAll('C')
  const call = directories.reduce((from: CommandInvocation, cwd) => from.withSubprocessOptions({ cwd }), outer)
  const settings = collectConfigOverrides(call, options.getAll('c'))
  for (const [key, value] of settings) {
    if (!key.startsWith('alias.') && isExecutableConfig(key, value)) call.emitEffect({ kind: 'git-setting', key })
  }
  for (const [variable, command] of call.context.env) {
    if (COMMAND_VARIABLE.test(variable))
      call.withSubprocessOptions({}).runScript('bash', command, { env: [[variable, { text: '' }]] })
  }
  const subcommand = SUBCOMMANDS.get(name.text)
  const gitInvocation = new GitInvocation(call, args, settings)
  const aliasName = name.text.toLowerCase()
  const alias = subcommand
    ? undefined
    : (settings.get(`alias.${aliasName}`) ?? readConfigFiles(gitInvocation).get(`alias.${aliasName}`)?.at(-1))
  if (subcommand) subcommand(gitInvocation)
  else if (alias === undefined) call.emitOpaque()
  else {
    const configArgs = [...settings]
      .filter(([, value]) => value !== alias)
      .flatMap(([key, value]) => ['-c', `${key}=${value}`])
    const quoted = configArgs.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ')
    const command = alias.startsWith('!') ? alias.slice(1) : `git ${quoted} ${alias}`
    call.runScript('bash', `${command} "$@"`, {
      args: [outer.name, ...args],
      cwd: alias.startsWith('!') ? gitInvocation.findWorkTreeRoot() : undefined,
    })
  }
  outer.stdout = call.stdout
}

export const GIT_HANDLERS: HandlerTable = {
  git: analyzeGit,
  'git-filter-repo bfg': (call) => call.runProgram(['git', 'filter-repo', ...call.args]),
}
