import type { Invocation } from '../../model/effect.ts'
import { parseSwitches } from '../cmd/builtins.ts'
import type { CommandInvocation } from '../command-invocation.ts'
import { ParsedOptions } from '../options.ts'
import type { Arg } from '../values.ts'
import type { HandlerTable } from './handler.ts'

/** Programs that the user, other agents and the host also run: runtimes, shells, desktop applications and daemons. */
const SHARED_NAMES = `node nodejs deno bun npm npx pnpm yarn python pythonw pypy java javaw ruby perl php php-fpm dotnet
  beam.smp rscript julia electron jupyter ipykernel sh bash zsh fish pwsh powershell cmd conhost wsl ssh sshd ssh-agent
  gpg-agent tmux screen git dsh claude codex code cursor vim nvim emacs idea pycharm devenv xcode chrome chromium
  firefox safari msedge brave slack teams outlook winword excel terminal iterm gnome-shell xorg finder dock
  windowserver loginwindow explorer svchost lsass csrss winlogon docker dockerd containerd kubelet qemu postgres
  postmaster mysqld mariadbd mongod redis-server sqlservr nginx httpd apache cron networkmanager`.split(/\s+/)
/** A part of a name that is shorter than this matches by accident, if at all. */
const MIN_PARTIAL_LENGTH = 2
const WHOLE_SYSTEM_PATTERN = /^(?:\.[*+]?|systemd|init|launchd)$/
const PKILL_OPTIONS =
  'signal= u|U|user|euid|uid= g|pgroup= G|group= P|parent= s|session= t|terminal= F|pidfile= n|newest l|list d= x|exact v|inverse'
const SIGNAL_OPTION = /^-(?:[A-Z]{3,}\d?|[1-9]\d*)$/

/** Whether `pattern`, a name, wildcard or regular expression, also selects processes that the agent did not start. */
function isSharedName(pattern: string): boolean {
  return pattern.split('|').some((alternative) => {
    const text = alternative
      .toLowerCase()
      .replace(/\.[*+]|\\b|[\\^$()[\]*?"]/g, '')
      .trim()
    if (text === '') return /[*^]/.test(alternative)
    const name = text.replace(/^\S*bin\/|^google[ -]|\.exe$/g, '').replace(/(?<=[a-z])[\d.]+$/, '')
    return name.length >= MIN_PARTIAL_LENGTH && SHARED_NAMES.some((sharedName) => sharedName.startsWith(name))
  })
}

export function emitSignalByName(call: CommandInvocation, name: string, isShared = isSharedName(name)): void {
  call.emitEffect({ kind: 'signal', name, ...(isShared && { shared: true }) })
}

/** Returns the names or the user that `pgrep`, `pkill`, `pidof` or `killall` select, and whether they are shared. */
function parseSelection(program: string, args: readonly Arg[]): { name: string; isShared: boolean }[] {
  const options = new ParsedOptions(
    args.filter(({ text }) => !SIGNAL_OPTION.test(text)),
    PKILL_OPTIONS,
  )
  // For `killall`, `-s` names the signal.
  const isNarrowed = /^p(?:kill|grep)$/.test(program) && options.has('parent', 'pgroup', 'session', 'pidfile', 'newest')
  const selectsAll = options.operands.length === 0 || (options.has('inverse') && program !== 'killall')
  const names = options.operands.length === 0 ? options.getAll('user') : options.operands
  return names.map(({ text }) => ({ name: text, isShared: !isNarrowed && (selectsAll || isSharedName(text)) }))
}

const toArgs = ({ args }: Invocation) => args.map((text) => ({ text }))

/** Returns the shared name by which the latest process lookup of the tool call selected, if it did. */
function findSharedLookup(invocations: readonly Invocation[]): string | undefined {
  const index = invocations.findLastIndex(({ program }) =>
    /^(?:pgrep|pidof|ps|get-process|gps|lsof|fuser|jobs|cat|get-nettcpconnection)$/.test(program),
  )
  const lookup = invocations[index]
  if (!lookup || /^(?:lsof|fuser|jobs|cat|get-net)/.test(lookup.program)) return undefined
  if (/^p(?:grep|idof)$/.test(lookup.program))
    return parseSelection(lookup.program, toArgs(lookup)).find(({ isShared }) => isShared)?.name
  const filters = invocations.slice(index + 1).flatMap(getFilterPatterns)
  const names =
    lookup.program === 'ps' && lookup.args.some((word) => /^[aux-]+$|^-[eAf]+$/.test(word))
      ? []
      : lookup.args.filter((word) => !word.startsWith('-') && !/^(?:pid=?|silentlycontinue|ignore)$/i.test(word))
  if (filters.length > 0) return filters.every(isSharedName) ? filters[0] : undefined
  return names.length === 0 ? '*' : names.flatMap((name) => name.split(',')).find(isSharedName)
}

/** Returns the patterns by which a pipeline stage narrows a process list. */
function getFilterPatterns(invocation: Invocation): string[] {
  const { program, args } = invocation
  if (/^[gm]?awk$/.test(program)) return /(?<!!)\/([^/]+)\//.exec(args.join(' '))?.slice(1) ?? []
  if (/^(?:where-object|where|\?|head|select-object)$/.test(program)) return [args.join(' ')]
  if (!/^(?:[ef]?grep|rg)$/.test(program)) return []
  const options = new ParsedOptions(toArgs(invocation), 'e|regexp= v|invert-match')
  return options.has('v') ? [] : [...options.getAll('e'), ...options.operands].map(({ text }) => text)
}

/** A process id that is known only at run time may come from a lookup by name, as in `kill $(pgrep node)`. */
export function emitSignalToProcess(call: CommandInvocation, id: Arg): void {
  const isComputed = id.unknown && !/^\$[!$]$/.test(id.text)
  const sharedName = isComputed ? findSharedLookup(call.context.collector.invocations) : undefined
  emitSignalByName(call, sharedName ?? id.text, sharedName !== undefined)
}

function analyzeKill(call: CommandInvocation): void {
  const { args } = call.invocation
  if (/^-(?:[lL0]|-list|-table)$/.test(args[0] ?? '') || args.join(' ').startsWith('-s 0 ')) return
  const signalArgCount = /^(?:-[sn]|--signal)$/.test(args[0] ?? '') ? 2 : args[0]?.startsWith('-') ? 1 : 0
  for (const id of call.args.slice(signalArgCount)) {
    if (id.text === '-1' || id.text === '1') call.emitEffect({ kind: 'halt', how: `kill ${args.join(' ')}` })
    else if (id.text !== '--') emitSignalToProcess(call, id)
  }
}

function analyzeKillByName(call: CommandInvocation): void {
  if (call.invocation.args.some((word) => /^-(?:0|l|-list|-help)$/.test(word))) return
  const isHarmlessSignal = call.invocation.args.some((word) => /^-(?:SIG)?(?:CONT|WINCH|INFO)$/.test(word))
  for (const { name, isShared } of parseSelection(call.program, call.args)) {
    if (WHOLE_SYSTEM_PATTERN.test(name)) call.emitEffect({ kind: 'halt', how: `${call.program} ${name}` })
    else emitSignalByName(call, name, isShared && !isHarmlessSignal)
  }
}

/** The operands are the values of `/IM`, `/PID` and `/FI`. Git Bash doubles the slash, and a dash works too. */
function analyzeTaskkill(call: CommandInvocation): void {
  const values = parseSwitches(call)
    .operands.map(({ text }) => text)
    .filter((text) => !/^[-/]/.test(text))
  const isNarrowed = values.some((value) => /^(?:pid|windowtitle|status) /i.test(value))
  for (const value of values) {
    const name = value.replace(/^imagename eq /i, '')
    emitSignalByName(call, name, !isNarrowed && (isSharedName(name) || /^username /i.test(name)))
  }
}

export const PROCESS_HANDLERS: HandlerTable = {
  kill: analyzeKill,
  'pkill killall': analyzeKillByName,
  'taskkill tskill pskill': analyzeTaskkill,
  killall5: (call) => call.emitEffect({ kind: 'halt', how: call.program }),
}
