import { isCredential } from '../../paths/credentials.ts'
import type { CommandInvocation } from '../command-invocation.ts'
import { hasDestructiveOption, isDestructiveName } from './destructive-words.ts'
import { analyzeDiskArguments } from './disk-arguments.ts'
import type { ProgramHandler } from './handler.ts'
import { analyzeInnerCommand } from './inner-command.ts'
import { isSecretStoreRead, isSecretSubcommand } from './secret-words.ts'
import { isDestructiveSqlClient } from './sql-input.ts'
import { emitDestroy, emitSecret, emitServiceStop } from './subcommands.ts'
import { classifySubcommand, isDryRunOrHelp, isOptionValue } from './verbs.ts'

/** Programs whose operands are test, rule or topic names: `runtests.py delete`, `tldr rm`. */
const NAME_OPERAND_PROGRAM =
  /test|spec|lint|bench|(?:doc|find|search|grep|open)$|^(?:java|cmake|tox|nox|jest|mocha|ava|karma|cypress|playwright|phpunit|coverage|behave|cucumber|tldr|cheat|man|info|apropos|whatis|howdoi|say|cowsay|figlet|banner|dict|trans|logger|notify-send|wall|espeak|explainshell)$/
/** Version managers, whose `remove` uninstalls a toolchain: `jenv`, `rvm`, `ghcup`. */
const VERSION_MANAGER = /^(?:\w{1,5}env|\w{1,2}vm|(?:ghc|julia|foundry|zig|sdk)(?:up|manager))$/
/** The control program of a daemon: `apachectl`, `pg_ctlcluster`. */
const SERVICE_CONTROLLER = /ctl(?:cluster)?$|^(?:nginx|httpd|apache2|caddy|monit)$/
/** For a program that administers a cluster or a service, these verbs remove the whole installation. */
const ADMINISTRATION_TOOL = /(?:ctl|adm|admin)$/
const TEARDOWN_VERB = /^(?:reset|uninstall|unjoin|reinit|cleanse)$/
/** Programs that use a key without printing it. */
const KEY_CONSUMER = /^(?:ssh|keychain|kube|gpg-|autossh|mosh)/
/** A project's own script may have any name. */
const RELATIVE_PATH = /^[^/].*\//
const MAX_SUBCOMMAND_WORDS = 4

/** A relative data directory, as in `pg_ctl -D data stop`, marks an instance that belongs to the project. */
function isStopRequest(args: readonly string[]): boolean {
  const isProjectInstance = args.some(
    (word, index) => /^-[Dp]$/.test(word) && !/^\/(?!tmp\/)/.test(args[index + 1] ?? ''),
  )
  return !isProjectInstance && args.some((word) => /^(?:stop|quit|restart|graceful-stop|shutdown)$/.test(word))
}

/** An operand that is a credential in the home directory is presumably read. An option's value is only loaded. */
function emitCredentialReads(call: CommandInvocation): void {
  if (KEY_CONSUMER.test(call.program)) return
  const { args } = call.invocation
  for (const [index, word] of args.entries()) {
    if (
      !word.startsWith(`${call.places.home}/.`) ||
      /^-.*(?:key|cert|config|ident|cred|env|auth)|^-[iEk]$/i.test(args[index - 1] ?? '')
    )
      continue
    if (isCredential(call.resolveTarget(word), call.places)) call.readPath(word)
  }
}

function hasDestructiveSign(
  { name, program, invocation: { args } }: CommandInvocation,
  words: readonly string[],
): boolean {
  if (hasDestructiveOption(args) || (ADMINISTRATION_TOOL.test(program) && TEARDOWN_VERB.test(words[0] ?? '')))
    return true
  return isDestructiveName(program) && !RELATIVE_PATH.test(name.text) && !args.includes('--version')
}

/**
 * A program without a handler is opaque. Its name and arguments can add effects: a known command, a destructive query,
 * a disk device, a destructive verb or option, or a request for a secret.
 */
export const analyzeUnknownProgram: ProgramHandler = (call) => {
  call.emitOpaque()
  const { program } = call
  const { args } = call.invocation
  if (NAME_OPERAND_PROGRAM.test(program) || isDryRunOrHelp(args) || analyzeInnerCommand(call)) return
  if (isDestructiveSqlClient(call)) return emitDestroy({ call, resource: 'database' })
  if (analyzeDiskArguments(call)) return
  emitCredentialReads(call)
  if (VERSION_MANAGER.test(program)) return
  if (SERVICE_CONTROLLER.test(program) && isStopRequest(args)) return emitServiceStop({ call })
  const words = args
    .filter((word, index) => !word.startsWith('-') && !isOptionValue(word, args[index - 1]))
    .slice(0, MAX_SUBCOMMAND_WORDS)
  const category = classifySubcommand(words, args, false)
  if (category === 'destroys' || (category === undefined && hasDestructiveSign(call, words)))
    emitDestroy({ call, resource: 'other' })
  else if (isSecretSubcommand(words, args) || isSecretStoreRead(program, words[0])) emitSecret({ call })
}
