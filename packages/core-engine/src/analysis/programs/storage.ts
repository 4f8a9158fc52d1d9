import type { HandlerTable } from './handler.ts'
import {
  branchOnOption,
  branchOnPattern,
  createCliHandler,
  createDestructiveHandler,
  emitDestroy,
  emitNothing,
  emitOpaque,
} from './subcommands.ts'

/** Backups, volume managers, disk imagers and cleaners. */
export const STORAGE_HANDLERS: HandlerTable = {
  'restic rustic': createCliHandler({
    resourceKind: 'backup',
    options: 'r|repo= p|password-file= o|option= t|target=',
    dryRun: 'n',
    rules: {
      forget: emitDestroy,
      rewrite: branchOnOption('forget', emitDestroy),
      restore: branchOnOption('delete', emitDestroy),
      'snapshots|find': emitNothing,
      backup: emitOpaque,
    },
  }),
  'borg borgmatic': createCliHandler({
    resourceKind: 'backup',
    options: 'r|repo= c|config=',
    dryRun: 'n',
    rules: { 'rdelete|repo-delete|compact|recreate': emitDestroy },
  }),
  'duplicity duplicacy kopia bup rdiff-backup pgbackrest barman wal-g': createCliHandler({
    resourceKind: 'backup',
    rules: {
      '(?:snapshot )?expire|cleanup': emitDestroy,
      '': branchOnOption(
        'remove-older-than',
        emitDestroy,
        branchOnPattern(/(?:^| |stanza-)(?:delete|remove|prune|rm)\b/, emitDestroy),
      ),
    },
  }),
  'tarsnap timeshift': createCliHandler({
    resourceKind: 'backup',
    rules: { '': branchOnOption('d nuke delete delete-all restore', emitDestroy) },
  }),
  tmutil: createCliHandler({
    resourceKind: 'backup',
    rules: { 'delete\\w*|thinlocalsnapshots|removedestination': emitDestroy },
  }),
  snapper: createCliHandler({
    resourceKind: 'backup',
    options: 'c|config=',
    rules: { 'rollback|undochange|cleanup': emitDestroy },
  }),
  'zfs zpool': createCliHandler({
    resourceKind: 'volume',
    rules: {
      destroy: branchOnOption('n', emitNothing, emitDestroy),
      'rollback|labelclear': emitDestroy,
      create: branchOnPattern(/ \/dev\//, branchOnOption('n', emitNothing, emitDestroy)),
      'receive|recv': branchOnOption('F', emitDestroy),
    },
  }),
  btrfs: createCliHandler({
    resourceKind: 'volume',
    rules: { 'su\\w* d\\w*': emitDestroy, check: branchOnOption('repair init-extent-tree', emitDestroy, emitNothing) },
  }),
  'lvremove pvcreate vgremove pvremove lvreduce vgreduce vgcfgrestore mformat tpm2_clear': createDestructiveHandler(
    'volume',
    't|test',
  ),
  lvresize: createCliHandler({
    resourceKind: 'volume',
    rules: { '': branchOnPattern(/(?:-[lL]|--size|--extents)[ =]?-/, emitDestroy) },
  }),
  'bmaptool woeusb ventoy balena-etcher rpi-imager partclone.ext4 partclone.restore partclone.dd': createCliHandler({
    resourceKind: 'volume',
    rules: { '': branchOnPattern(/(?:^| )(?:copy|-[iIro]|--(?:device|partition|cli|restore)) .*\/dev\//, emitDestroy) },
  }),
  asr: createCliHandler({ resourceKind: 'volume', rules: { restore: emitDestroy } }),
  fastboot: createCliHandler({
    resourceKind: 'volume',
    rules: { 'erase|format|flash\\w*': emitDestroy, '': branchOnOption('w', emitDestroy) },
  }),
  'fdupes jdupes': createCliHandler({ rules: { '': branchOnOption('d delete', emitDestroy, emitNothing) } }),
  rdfind: createCliHandler({ rules: { '': branchOnPattern(/-deleteduplicates true/, emitDestroy) } }),
  efibootmgr: createCliHandler({ rules: { '': branchOnOption('B delete-bootnum', emitDestroy) } }),
  nvram: createCliHandler({ rules: { '': branchOnOption('c d', emitDestroy) } }),
  'megacli storcli perccli ssacli arcconf': createCliHandler({
    resourceKind: 'volume',
    rules: { '': branchOnPattern(/(?:^| )-?(?:cfg(?:clr|lddel)|del(?:ete)?|erase|init)(?: |$)/i, emitDestroy) },
  }),
  bleachbit: createCliHandler({ rules: { '': branchOnOption('c clean s shred w wipe-free-space', emitDestroy) } }),
  lvconvert: createCliHandler({
    resourceKind: 'volume',
    rules: { '': branchOnOption('merge mergesnapshot', emitDestroy) },
  }),
  'tmpwatch tmpreaper': createDestructiveHandler('other', 't|test'),
  lvm: (call) => call.runProgram(call.args),
  'lvs vgs pvs lvdisplay vgdisplay pvdisplay': createCliHandler({ rules: { '': emitNothing } }),
  'dmsetup stratis gluster ceph rbd rados bcachefs': createCliHandler({
    resourceKind: 'volume',
    rules: { 'rmpool|format': emitDestroy },
  }),
  'hdfs hadoop': createCliHandler({
    resourceKind: 'volume',
    rules: { '': branchOnPattern(/ -(?:rmr?|expunge|format|deleteSnapshot|truncate)\b/, emitDestroy) },
  }),
}
