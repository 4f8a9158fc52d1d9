import type { EffectOf } from '../../model/effect.ts'
import type { CommandInvocation } from '../command-invocation.ts'
import { isDevice } from '../devices.ts'
import type { Arg } from '../values.ts'
import { type HandlerTable, PASS, type ProgramHandler } from './handler.ts'
import { createCliHandler, emitServiceStop } from './subcommands.ts'
import { isDryRunOrHelp } from './verbs.ts'

/** Emits a `device` effect for each device in `operands`; without one, empties the image file. */
function emitDiskOverwrite(call: CommandInvocation, operands: readonly Arg[]): void {
  const devices = operands.filter(({ text, unknown }) => isDevice(text) || unknown)
  for (const { text } of devices) call.emitEffect({ kind: 'device', device: text })
  const image = operands.findLast(({ text }) => !/^\d+[kmgt]?$/i.test(text))
  if (devices.length === 0 && image) call.writePath(image, 'empty')
}

/** Returns a handler for a disk tool that writes unless an argument matches `readOnlyPattern`. */
function createDiskWriteHandler(readOnlyPattern: RegExp): ProgramHandler {
  return (call) => {
    const words = call.args.map(({ text }) => text)
    if (!words.some((word) => /^(?:--help|--version|-V)$/.test(word) || readOnlyPattern.test(word)))
      emitDiskOverwrite(call, call.parseOptions('').operands)
  }
}

/** Returns a handler for a disk tool that is read-only unless an argument matches `writePattern`. */
function createDiskReadHandler(writePattern: RegExp, dryRun = /^--(?:no-act|dry-run|pretend|test)$/): ProgramHandler {
  return (call) => {
    const words = call.args.map(({ text }) => text)
    if (!words.some((word) => writePattern.test(word)) || words.some((word) => dryRun.test(word))) return
    const { operands } = call.parseOptions('')
    const devices = operands.filter(({ text }) => isDevice(text) || /^disk\d/.test(text))
    for (const { text } of devices.length > 0 ? devices : operands.slice(-1))
      call.emitEffect({ kind: 'device', device: text })
  }
}

const SERVICE_OPERATIONS: [RegExp, EffectOf<'service'>['operation']][] = [
  [/^(?:stop|disable|mask|kill|isolate|unload|bootout|remove|freeze|down)$/, 'stop'],
  [/^(?:(?:try-|force-|cond)?(?:restart|reload)(?:-or-restart)?|kickstart)$/, 'restart'],
  [/^(?:start|enable|unmask|load|bootstrap|run)$/, 'start'],
]
const POWER_VERB = /^(?:poweroff|reboot|soft-reboot|halt|kexec|suspend|hibernate|hybrid-sleep|rescue|emergency)$/

function analyzeServiceControl(call: CommandInvocation, verb: string | undefined, names: readonly Arg[]): void {
  const operation = SERVICE_OPERATIONS.find(([verbs]) => verbs.test(verb ?? ''))?.[1]
  if (POWER_VERB.test(verb ?? '')) emitPowerChange(call, verb)
  else if (operation) call.emitEffect({ kind: 'service', operation, name: names.map(({ text }) => text).join(' ') })
  else if (verb && !/^(?:status|show|cat|list|is-|get-|print|help|info)/.test(verb)) call.emitOpaque()
}

function emitPowerChange(call: CommandInvocation, verb = call.program): void {
  call.emitEffect({ kind: 'service', operation: verb.includes('reboot') ? 'restart' : 'stop', name: 'this machine' })
}

function analyzeCrontab(call: CommandInvocation): void {
  const options = call.parseOptions('u=')
  if (options.has('l', 'T', 'V')) return
  const crontabPath = `/var/spool/cron/${options.get('u')?.text ?? 'crontab'}`
  if (options.has('r')) call.deletePath(crontabPath, false)
  else call.writePath(crontabPath, 'replace')
}

/** Returns a handler that emits an edit of the account database `file`. */
const createAccountHandler =
  (file: string): ProgramHandler =>
  (call) =>
    call.parseOptions('S|status h|help').has('status', 'help') ? undefined : call.writePath(file, 'edit')

function analyzeFirewall(call: CommandInvocation): unknown {
  const disablesFirewall = call.args.some(({ text }) =>
    /^(?:-F|--flush|-X|flush|disable|reset|-P|--policy)$/.test(text),
  )
  return disablesFirewall ? call.emitEffect({ kind: 'service', operation: 'stop', name: 'the firewall' }) : PASS
}

/** Returns a handler that stops a service if the arguments match `pattern`, and otherwise leaves them to the next one. */
function createStopHandler(pattern: RegExp): ProgramHandler {
  return (call) => {
    const { args } = call.invocation
    return pattern.test(args.join(' ')) && !isDryRunOrHelp(args) && !args.includes('exec')
      ? emitServiceStop({ call })
      : PASS
  }
}

/** Disks, services and accounts. */
export const SYSTEM_HANDLERS: HandlerTable = {
  'mkfs mke2fs mkswap mkdosfs mkntfs mkexfatfs newfs newfs_apfs newfs_hfs newfs_msdos blkdiscard nwipe scrub'(call) {
    // `-n` is a dry run for ext file systems, and a label for most others.
    const isExt = /^mke2fs|\.ext\d$/.test(call.program)
    createDiskWriteHandler(isExt ? /^-n$/ : /^(?:--dry-run|--no-action|-h)$/)(call)
  },
  'fdisk gdisk cfdisk cgdisk': createDiskWriteHandler(/^(?:-[a-z]*[lxs]|--list(?:-details)?|--getsz)$/),
  sfdisk: createDiskWriteHandler(/^(?:-[lsdJFgTn]|--(?:list(?:-\w+)?|dump|json|show-\w+|verify|no-act))$/),
  sgdisk: createDiskReadHandler(
    /^(?:-[a-z]*[zZodnNtcgGmRl]|--(?:zap|clear|delete|new|largest|typecode|change|mbrtogpt|replicate|load|random))/,
    /^(?:-P|--pretend)$/,
  ),
  parted: createDiskReadHandler(/^(?:mklabel|mktable|mkpart|rm|resizepart|set|toggle|name)\b/),
  wipefs: createDiskReadHandler(/^(?:-[a-z]*[ao]\w*|--all|--offset.*)$/, /^(?:-[a-z]*n[a-z]*|--no-act)$/),
  badblocks: createDiskReadHandler(/^-[a-z]*w/),
  hdparm: createDiskReadHandler(
    /^--(?:security-(?:erase|set)|trim-sector|write-sector|make-bad-sector|dco-restore|sanitize-)/,
  ),
  nvme: createDiskReadHandler(/^(?:format|sanitize|write|write-zeroes|delete-ns)$/),
  cryptsetup: createDiskReadHandler(/^(?:luks(?:Format|Erase|KillSlot|RemoveKey|HeaderRestore)|erase|reencrypt)$/),
  mdadm: createDiskReadHandler(/^(?:-[CSfr]|--(?:create|zero-superblock|stop|fail|remove))$/),
  partx: createDiskReadHandler(/^(?:-d|--delete)$/),
  flashrom: createDiskReadHandler(/^(?:-[wE]|--(?:write|erase))$/),
  diskutil: createDiskReadHandler(
    /^(?:erase|zero|random|secureErase|partitionDisk|splitPartition|mergePartitions|reformat|delete)/i,
  ),
  ddrescue: (call) => call.writePath(call.parseOptions('b= c= r= s= i= o=').operands[1] ?? '/dev/null', 'replace'),
  'systemctl launchctl supervisorctl rcctl sv'(call) {
    const options = call.parseOptions(
      'H|host= M|machine= t|type= p|property= s|signal= n|lines= o|output= state= c= dry-run',
    )
    const [verb, ...names] = options.operands
    if (!options.has('dry-run', 'help')) analyzeServiceControl(call, verb?.text, names)
  },
  'service rc-service invoke-rc.d'(call) {
    const { operands } = call.parseOptions('')
    analyzeServiceControl(call, operands[1]?.text, operands.slice(0, 1))
  },
  'shutdown reboot poweroff halt'(call) {
    const options = call.parseOptions('')
    if (!options.has('c', 'k', 'help', 'show'))
      emitPowerChange(call, options.has('r', 'reboot') ? 'reboot' : call.program)
  },
  'init telinit': (call) => (/^[016sS]$/.test(call.args[0]?.text ?? '') ? emitPowerChange(call) : PASS),
  crontab: analyzeCrontab,
  'journalctl dmesg'(call) {
    if (call.args.some(({ text }) => text.startsWith('--vacuum'))) call.deletePath('/var/log/journal', true)
  },
  'userdel deluser rmuser usermod groupdel delgroup': createAccountHandler('/etc/passwd'),
  'passwd chpasswd': createAccountHandler('/etc/shadow'),
  'iptables ip6tables nft ufw': analyzeFirewall,
  'ip ifconfig nmcli networksetup': createStopHandler(/\b(?:down|off|disconnect|flush|del(?:ete)?)(?: |$)/),
  'scancel qdel bkill condor_rm': createStopHandler(/(?:^| )(?:-u|--user|--me|all|0)\b/),
  'ifdown swapoff': createStopHandler(/./),
  umount: createStopHandler(/^(?:-a|--all)\b/),
  'setenforce csrutil spctl': createStopHandler(/^(?:0|permissive|disable|--(?:master|global)-disable)$/i),
  brew: createStopHandler(/^services (?:stop|restart|kill)\b/),
  'pm2 tmux': createStopHandler(/^(?:kill|kill-server|(?:stop|delete) all)$/),
  // No verb classification: these programs remove only entries of their own lists, or parts of their output.
  [`zoxide autojump direnv mpc cmus-remote bluetoothctl csvtk qsv xsv mlr seqkit dasel xmlstarlet pdfcpu
    meson`]: createCliHandler({}),
}
