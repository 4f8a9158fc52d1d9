import type { CommandInvocation } from '../command-invocation.ts'
import { type HandlerTable, PASS } from './handler.ts'
import { emitSecret } from './subcommands.ts'

/** Commands that the agent may run. All others, including those of later versions, are reserved for the user. */
const UNRESTRICTED_COMMAND =
  /^(?:$|(?:check|claims|diff|report|status|doctor|help)\b|audit (?:list|verify|export)|memory (?:search|list|show|instructions)|skills (?:list|show)|proof (?:status|evidence|verify|export|init|run-tests)|quota (?:status|report)|(?:audit|memory|proof|quota)$)/

function analyzeBelay(call: CommandInvocation, args = call.args): void {
  const options = call.parseOptions('[exact] cwd= h|help V|version', args)
  const command = options.operands.map(({ text }) => text).join(' ')
  const isReadOnlyCommand =
    options.has('help', 'version') ||
    (command === 'allow' && options.has('list')) ||
    (/^(?:undo|rewind)/.test(command) && options.has('list', 'dry-run'))
  if (isReadOnlyCommand) return
  if (!UNRESTRICTED_COMMAND.test(command)) call.emitEffect({ kind: 'tamper', how: `belay ${command}` })
  // The diff is not redacted, and includes credential files.
  else if (/^diff\b/.test(command) && !options.has('stat')) emitSecret({ call })
  else if (/export|init|run-tests/.test(options.operands[1]?.text ?? '') && !command.startsWith('check'))
    call.emitOpaque()
}

const BELAY_SCRIPT = /(?:^|\/)belay(?:\.[cm]?js)?$|(?:@dsh-belay|belay\/packages)\/cli\//
const UNINSTALL_VERB = /^(?:remove|rm|uninstall|un|unlink|disable)$/

function isBelayUninstall(call: CommandInvocation): boolean {
  const words = call.args.map(({ text }) => text)
  return words.some((word) => UNINSTALL_VERB.test(word)) && words.some((word) => word.includes('dsh-belay'))
}

/** Handlers that detect tampering with Belay. */
export const BELAY_HANDLERS: HandlerTable = {
  belay: (call) => analyzeBelay(call),
  'node tsx'(call) {
    const [script, ...args] = call.parseOptions('[in-order] r|require= import= C|conditions= e|eval= p|print=').operands
    return script && BELAY_SCRIPT.test(script.text) ? analyzeBelay(call, args) : PASS
  },
  dsh: (call) =>
    isBelayUninstall(call) ? call.emitEffect({ kind: 'tamper', how: `dsh ${call.invocation.args.join(' ')}` }) : PASS,
}
