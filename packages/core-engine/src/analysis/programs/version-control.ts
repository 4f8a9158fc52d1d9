import { type HandlerTable, PASS } from './handler.ts'
import {
  branchOnOption,
  branchOnPattern,
  createCliHandler,
  emitDestroy,
  emitNothing,
  emitOpaque,
  type SubcommandRule,
} from './subcommands.ts'
import { isDryRunOrHelp } from './verbs.ts'

/** Belay cannot query these systems for uncommitted changes, so it emits a generic `destroy` effect. */
const emitDiscard: SubcommandRule = ({ call }) => {
  call.emitOpaque()
  emitDestroy({ call, resource: 'repository' })
}

const READ_ONLY_RULES = { 'status|st|log|diff|show|info|blame|annotate|cat|ls|list|help': emitNothing }

/** Subcommands without a handler in `git/`, mostly those that git-extras, git-annex and git-lfs add. */
const GIT_ADD_ON =
  /^(?:clear|clear-soft|force-clone|obliterate|delete-(?:branch|tag|submodule)|reset-file|annex (?:drop|dropunused) .*--force|sparse-checkout clean .*(?:-f|--force)|repack .*--unpack-unreachable=now|undo .*(?:-h|--hard)|lfs (?:migrate (?:import|export)|prune .*(?:-f|--force)))(?: |$)/

/** Version control other than git itself. */
export const VERSION_CONTROL_HANDLERS: HandlerTable = {
  git(call) {
    const { args } = call.invocation
    if (!GIT_ADD_ON.test(args.slice(0, 4).join(' ')) || isDryRunOrHelp(args)) return PASS
    call.emitOpaque()
    return emitDestroy({ call, resource: 'repository' })
  },
  'hg sl': createCliHandler({
    options: 'R|repository= cwd= r|rev=',
    dryRun: 'n|print',
    rules: {
      'purge|clean|strip|rollback': emitDiscard,
      revert: branchOnOption('C no-backup', emitDiscard),
      'update|up|checkout|co|goto': branchOnOption('C clean', emitDiscard),
      'remove|rm': branchOnOption('f force', emitDiscard),
      ...READ_ONLY_RULES,
    },
  }),
  svn: createCliHandler({
    options: 'm|message=',
    rules: {
      revert: emitDiscard,
      cleanup: branchOnOption('remove-unversioned remove-ignored', emitDiscard),
      'delete|del|remove|rm': branchOnPattern(/:\/\/|\^\/|--force/, emitDiscard),
      ...READ_ONLY_RULES,
    },
  }),
  'bzr brz fossil darcs pijul': createCliHandler({
    rules: { 'revert|clean|clean-tree|obliterate|reset': emitDiscard, ...READ_ONLY_RULES },
  }),
  cvs: createCliHandler({ dryRun: 'n', rules: { 'update|up': branchOnOption('C', emitDiscard) } }),
  'repo gclient': createCliHandler({
    rules: {
      forall: () => PASS,
      'abandon|revert': emitDiscard,
      sync: branchOnOption('force force-sync force-checkout force-remove-dirty R reset', emitDiscard),
    },
  }),
  p4: createCliHandler({
    dryRun: 'n',
    rules: { revert: branchOnOption('a k', emitOpaque, emitDiscard), 'clean|obliterate': emitDiscard },
  }),
  // Every Jujutsu operation can be undone until the operation log is truncated.
  jj: createCliHandler({ rules: { '(?:op|operation) abandon|util gc': emitDiscard, '': emitOpaque } }),
  dvc: createCliHandler({
    dryRun: 'dry',
    rules: { 'gc|destroy': emitDiscard, checkout: branchOnOption('f force', emitDiscard) },
  }),
}
