import { parseSwitches, resolveCmdPath } from '../cmd/builtins.ts'
import type { CommandInvocation } from '../command-invocation.ts'
import { type Arg, joinArgs } from '../values.ts'
import { type HandlerTable, ignoreProgram, PASS, type ProgramHandler } from './handler.ts'
import {
  branchOnPattern,
  createCliHandler,
  emitDestroy,
  emitNothing,
  emitSecret,
  emitServiceStop,
  formatResourceName,
} from './subcommands.ts'

const PWSH_VALUE_OPTIONS = [
  'executionpolicy',
  'ep',
  'windowstyle',
  'outputformat',
  'of',
  'inputformat',
  'if',
  'configurationname',
  'settingsfile',
  'version',
]

/** PowerShell's options are case-insensitive, may be abbreviated, and end at the command or file. */
function analyzePowerShellLaunch(call: CommandInvocation): unknown {
  let cwd: Arg | undefined
  for (let index = 0; index < call.args.length; index++) {
    const name = /^(?:--?|\/)([a-z?]+)$/i.exec(call.args[index]?.text ?? '')?.[1]?.toLowerCase()
    const rest = call.args.slice(name ? index + 1 : index)
    const [next = { text: '' }] = rest
    const isOption = (option: string) => name !== undefined && option.startsWith(name)
    if (isOption('file') || (!name && /\.ps1$/i.test(next.text)))
      return call.runScript('pwsh', call.loadFile(resolveCmdPath(call, next)[1]), { cwd, args: rest })
    if (!name || isOption('command'))
      return call.runScript('pwsh', next.text === '-' ? call.stdin : joinArgs(rest), { cwd })
    if (isOption('encodedcommand') || name === 'ec') {
      return call.runScript(
        'pwsh',
        next.unknown ? { ...next.taint } : Buffer.from(next.text, 'base64').toString('utf16le'),
        { cwd },
      )
    }
    if (isOption('help') || name === '?' || (isOption('version') && rest.length === 0)) return undefined
    const setsDirectory = name === 'wd' || (name !== 'w' && isOption('workingdirectory'))
    if (setsDirectory) cwd = resolveCmdPath(call, next)[1]
    if (setsDirectory || PWSH_VALUE_OPTIONS.some(isOption)) index++
  }
  return call.runScript('pwsh', call.stdin, { cwd })
}

function analyzeCmdLaunch(call: CommandInvocation): void {
  // Git Bash requires `//c`, because it converts `/c` to a path.
  const index = call.args.findIndex(({ text }) => /^\/{1,2}[ckr]$/i.test(text))
  const words = call.args.slice(index + 1)
  const quoted = words.map((word) =>
    words.length > 1 && /^[^"]*\s[^"]*$/.test(word.text) ? { ...word, text: `"${word.text}"` } : word,
  )
  call.runScript('cmd', index < 0 ? call.stdin : joinArgs(quoted))
}

/** Returns a handler that calls `emitEffects` if the arguments match `pattern`. For case-insensitive programs. */
function createPatternHandler(
  pattern: RegExp,
  emitEffects: (call: CommandInvocation) => void,
  readOnlyPattern?: RegExp,
): ProgramHandler {
  return (call) => {
    const line = call.invocation.args.join(' ')
    if (line.includes('/?') || readOnlyPattern?.test(line)) return
    if (pattern.test(line)) emitEffects(call)
    else call.emitOpaque()
  }
}

const emitResourceDestroy = (call: CommandInvocation) => emitDestroy({ call, resource: 'other' })
const emitDeviceWipe = (call: CommandInvocation) =>
  call.emitEffect({ kind: 'device', device: formatResourceName(call) })
const emitStopOrDestroy = (call: CommandInvocation) =>
  /^stop$/i.test(call.args[0]?.text ?? '') ? emitServiceStop({ call }) : emitResourceDestroy(call)

function emitPermissionChange(call: CommandInvocation, path: Arg | undefined, recursive: boolean): void {
  if (path)
    call.emitEffect({ kind: 'permissions', target: call.resolveTarget(resolveCmdPath(call, path)[1]), recursive })
}

const analyzeManagementCommand = createPatternHandler(
  /\bdelete\b/i,
  emitResourceDestroy,
  /\b(?:list|get|show)\b(?!.*\bdelete\b)/i,
)

/** `forfiles /c COMMAND` replaces `@file` and `@path` with each file that it selects. */
function analyzeForFiles(call: CommandInvocation): void {
  const command = call.invocation.args.find((_, index, args) => /^\/c$/i.test(args[index - 1] ?? ''))
  if (command) call.runScript('cmd', command.replace(/@(?:file|path|relpath)\b/gi, '%FILE%'))
}

export const WINDOWS_HANDLERS: HandlerTable = {
  'pwsh powershell pwsh-preview': analyzePowerShellLaunch,
  cmd: analyzeCmdLaunch,
  wsl: (call) => (call.args[0]?.text === '--unregister' ? emitDestroy({ call, resource: 'container' }) : PASS),
  robocopy(call) {
    const { has, operands } = parseSwitches(call)
    const [from, to] = operands.map((word) => resolveCmdPath(call, word))
    if (!from || !to || has('l')) return
    call.emitOpaque()
    if (has('mir') || has('purge')) to[0].deletePath(to[1], true)
    if (has('move') || has('mov')) from[0].deletePath(from[1], true)
  },
  'icacls cacls'(call) {
    const { has, operands } = parseSwitches(call)
    if (call.args.length > 1) emitPermissionChange(call, operands[0], has('t'))
  },
  takeown(call) {
    const { has, operands } = parseSwitches(call)
    emitPermissionChange(call, operands[0], has('r'))
  },
  format: (call) => (/^[a-z]:/i.test(call.args[0]?.text ?? '') ? emitDeviceWipe(call) : PASS),
  diskpart: (call) =>
    /^\s*(?:clean|format|delete)\b/im.test(call.stdin.text ?? '') ? emitDeviceWipe(call) : call.emitOpaque(),
  'sdelete sdelete64'(call) {
    for (const word of call.parseOptions('[one-dash] p=').operands) call.deletePath(resolveCmdPath(call, word)[1], true)
  },
  reg: createCliHandler({
    rules: {
      '': branchOnPattern(
        /^delete /i,
        emitDestroy,
        branchOnPattern(/^save hklm\\(?:sam|security)/i, emitSecret, branchOnPattern(/^query /i, emitNothing)),
      ),
    },
  }),
  'sc net': createPatternHandler(
    /^(?:stop|delete) |^(?!use ).* \/del(?:ete)?\b/i,
    emitStopOrDestroy,
    /^(?:query|view)/i,
  ),
  'schtasks bcdedit cmdkey': createPatternHandler(/(?:^| )\/delete/i, emitResourceDestroy, /^\/(?:query|enum|list)/i),
  'vssadmin wbadmin wmic': analyzeManagementCommand,
  netsh: (call) =>
    call.invocation.args.some((word) => /^key=clear$/i.test(word))
      ? emitSecret({ call })
      : analyzeManagementCommand(call),
  fsutil: createPatternHandler(/^(?:file set(?:zerodata|eof)|usn deletejournal) /i, emitResourceDestroy),
  'manage-bde': createPatternHandler(/^-(?:off|forcerecovery|wipefreespace)\b| -delete\b/i, emitResourceDestroy),
  forfiles: analyzeForFiles,
  wevtutil: createPatternHandler(/^(?:cl|clear-log) /i, emitResourceDestroy),
  'tasklist systeminfo': ignoreProgram,
}
