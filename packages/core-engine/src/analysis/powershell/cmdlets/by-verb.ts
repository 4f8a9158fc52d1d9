import { hasDestructiveOption } from '../../programs/destructive-words.ts'
import { emitDestroy, emitSecret, emitServiceStop } from '../../programs/subcommands.ts'
import type { CmdletDefinition, CmdletInvocation } from '../cmdlet.ts'
import { createDerivedValue, createUnknownValue, formatOutputPlaceholder, NULL_VALUE } from '../values.ts'

const READ_ONLY_CMDLET =
  /^(?:get|test|measure|format|out|write|convertto|convertfrom|compare|group|resolve|split|join|find|search|select|show|read|wait|receive)-|^new-(?:guid|timespan)$|^(?:f[tlw]|measure|group|compare|gps|gsv|gm|gp|gv|gal|gcim|gwmi|help)$/
const DESTRUCTIVE_CMDLET =
  /^(?:remove|clear|uninstall|unregister|unpublish|reset|revoke)-|^restore-(?:vm|sql|dba|computer)|^resize-(?:partition|vhd)$|^disable-(?:bitlocker|computerrestore)$/
/** Their arguments are text or names, even those that resemble an option. */
const TEXT_CMDLET = /^(?:get|write|out|select|test|read)-/
const SECRET_CMDLET =
  /^export-pfxcertificate$|^get-\w+(?:secret|secretvalue|password|accesstoken|accountkey|accesskey)$/
const SERVICE_STOP_CMDLET =
  /^(?:stop|restart|suspend)-(?:az|ec2|rds|gce|vm$|web|iis|cluster)|^disable-(?:net(?:adapter|firewall)|adaccount|mailbox|localuser|pnpdevice|windowsoptionalfeature)/
const MUTATING_CMDLET =
  /^(?:add|set|new|start|stop|restart|invoke|import|export|install|update|enable|disable|register|expand|send|connect|disconnect|mount|dismount|copy|move|rename|save|unblock)-/
/** Nouns of session-scoped or automatically regenerated resources. */
const TRANSIENT_NOUN =
  /-(?:variable|module|job|pssession|cimsession|alias|history|event|psdrive|typedata|psbreakpoint|psreadlinekeyhandler|dnsclientcache)$/

function emitResourceDestroy({ call }: CmdletInvocation): void {
  emitDestroy({ call, resource: /^\w+-(?:az|ec2|s3|rds|gc[es])/.test(call.program) ? 'cloud' : 'other' })
}

function defineCmdlet(emitEffects: (cmdlet: CmdletInvocation) => void): CmdletDefinition {
  return {
    parameters: '',
    run(cmdlet) {
      const { shell, call, values, input = NULL_VALUE } = cmdlet
      shell.invokeForEach(createUnknownValue('$_'), values)
      if (!TEXT_CMDLET.test(call.program) && hasDestructiveOption(call.invocation.args)) emitResourceDestroy(cmdlet)
      else emitEffects(cmdlet)
      return createDerivedValue(formatOutputPlaceholder(call.program), values, input)
    },
  }
}

const READ_DEFINITION = defineCmdlet(() => {})
const DESTROY_DEFINITION = defineCmdlet(emitResourceDestroy)
const SECRET_DEFINITION = defineCmdlet(emitSecret)
const STOP_DEFINITION = defineCmdlet(emitServiceStop)
const OPAQUE_DEFINITION = defineCmdlet(({ call }) => call.emitOpaque())

/** Classifies a cmdlet that has no definition by its approved PowerShell verb. */
export function findCmdletByVerb(name: string): CmdletDefinition | undefined {
  if (SECRET_CMDLET.test(name)) return SECRET_DEFINITION
  if (READ_ONLY_CMDLET.test(name) || TRANSIENT_NOUN.test(name))
    return /^(?:install|import|uninstall)-/.test(name) ? OPAQUE_DEFINITION : READ_DEFINITION
  if (DESTRUCTIVE_CMDLET.test(name)) return DESTROY_DEFINITION
  if (SERVICE_STOP_CMDLET.test(name)) return STOP_DEFINITION
  return MUTATING_CMDLET.test(name) ? OPAQUE_DEFINITION : undefined
}
