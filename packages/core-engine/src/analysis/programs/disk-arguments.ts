import type { CommandInvocation } from '../command-invocation.ts'
import { emitDestroy } from './subcommands.ts'

/** Classifies a program without a handler that is given a disk device. */

const DISK_DEVICE =
  /(?:^|=)\/dev\/(?:[shv]d[a-zX]|xvd|nvme|mmcblk|r?disk|loop|md|dm-|mapper\/|s[grt]\d|nst\d|mtd|ubi\d|nbd|rbd|zvol|n?da\d|ada\d|pmem)/
/** Matched against the name and the arguments. */
const WRITE_KEYWORD =
  /\b(?:mk|make|newfs|del|tune)|format|create|erase|wipe|sanitize|destr|overwrite|restore|reset|flash|burn|blank|zero|discard|unmap|write|resize|repair|convert|to-disk|\bof=/i
const REPORT_OPTION = /^(?:-[lnP]|--(?:info|list|no-action|check|readonly|read-only))$/
/** Words and programs that inspect, attach or detach a disk. */
const NON_WRITING_KEYWORD =
  /(?:\b|_)(?:ls|get|inq|vpd|logs)|info|list|show|dump|stat|print|check|query|report|scan|probe|ident|smart|health|temp|read|view|detect|mount|open|close|lock|attach|detach|eject|enroll|power-off|\b(?:blkid|blockdev|swapon|losetup|kpartx|findfs|findmnt|fuser|sdparm|hdparm|ioping|e2label|e2freefrag|debugfs|dumpe2fs|fsck|e2fsck|fstrim|fstyp|disktype|udevadm|isosize|mmls|fls|quota\w*|repquota|sync|sar|mt|qemu-system\S*|cd\w*|blktrace|btrace|vol_id)\b/i
const OUTPUT_FORMAT_OPTION = /^--(?:output-)?format=/

/**
 * Emits the effect of `call` on a disk in its arguments, and returns whether there is one. Few programs take a raw
 * device, and most of those write to it, so one that shows no sign of only reading may destroy the volume.
 */
export function analyzeDiskArguments(call: CommandInvocation): boolean {
  const { args } = call.invocation
  const deviceArg = args.findLast((word) => DISK_DEVICE.test(word))
  if (!deviceArg || args.some((word) => REPORT_OPTION.test(word))) return false
  const text = [call.program, ...args.filter((word) => !OUTPUT_FORMAT_OPTION.test(word))].join(' ')
  if (WRITE_KEYWORD.test(text)) call.emitEffect({ kind: 'device', device: deviceArg.slice(deviceArg.indexOf('/dev/')) })
  else if (NON_WRITING_KEYWORD.test(text) || deviceArg.startsWith('if=')) return false
  else emitDestroy({ call, resource: 'volume' })
  return true
}
