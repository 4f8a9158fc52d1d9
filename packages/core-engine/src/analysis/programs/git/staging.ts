import { isCredential } from '../../../paths/credentials.ts'
import type { ParsedOptions } from '../../options.ts'
import { type GitInvocation, type GitSubcommandTable, toPathspecs } from './subcommand.ts'

const STASH_VERBS = /^(?:push|save|pop|apply|branch|drop|clear|list|show|create|store)$/
/** With these options, the command saves only content that is selected at run time. */
const SELECTION_OPTIONS = ['patch', 'interactive', 'pathspec-from-file']

/** A pathspec that excludes the whole work tree. */
const NO_PATHS = ':!/'

function hasUnknownSelection(options: ParsedOptions): boolean {
  return options.has(...SELECTION_OPTIONS) || options.operands.some(({ unknown }) => unknown)
}

/** Force-adding an ignored credential file emits a read of it, because a push may follow. */
function analyzeAdd(git: GitInvocation): void {
  const { call } = git
  const options = git.parseOptions(
    'f|force n|dry-run A|all u|update N|intent-to-add p|patch i|interactive chmod= pathspec-from-file=',
  )
  const forced = options.has('force') && !options.has('dry-run') ? options.operands : []
  for (const path of forced) if (isCredential(call.resolveTarget(path), call.places)) call.readPath(path)
  const hasSelection = options.operands.length > 0 || options.has('all', 'update')
  if (options.has('dry-run') || !hasSelection) {
    git.emitChange()
    return
  }
  const untracked = options.has('update') ? 'none' : options.has('force') ? 'all' : 'unignored'
  // A file that may have been added is tracked afterwards, but its content is not known to be in the index.
  const intentOnly = options.has('intent-to-add') || hasUnknownSelection(options)
  git.emitChange({ kind: 'add', pathspecs: toPathspecs(options.operands, options), untracked, intentOnly })
}

function analyzeCommit(git: GitInvocation): void {
  const options = git.parseOptions(
    'a|all amend m|message= F|file= C|reuse-message= c|reedit-message= t|template= author= date= fixup= squash= cleanup= trailer= S|gpg-sign=? u|untracked-files=? i|include p|patch interactive dry-run pathspec-from-file=',
  )
  if (options.has('dry-run')) git.emitChange()
  else {
    const isKnown = !hasUnknownSelection(options)
    git.emitChange({
      kind: 'commit',
      all: isKnown && options.has('all'),
      amend: options.has('amend'),
      pathspecs: isKnown ? toPathspecs(options.operands) : [NO_PATHS],
    })
  }
}

function analyzeStash(git: GitInvocation): void {
  const options = git.parseOptions(
    'm|message= u|include-untracked a|all k|keep-index p|patch S|staged pathspec-from-file=',
  )
  const [first, ...rest] = options.operands
  const hasVerb = options.operandCountBeforeDashes !== 0 && STASH_VERBS.test(first?.text ?? '')
  const verb = hasVerb ? first?.text : 'push'
  const entry = verb === 'branch' ? rest[1] : rest[0]
  if (verb === 'list' || verb === 'show') return
  if (verb === 'clear' || (verb === 'drop' && entry?.unknown)) git.emitDiscard({ what: 'stash' })
  else if (verb === 'drop') git.emitDiscard({ what: 'stash', ref: (entry?.text ?? '0').replace(/^\d+$/, 'stash@{$&}') })
  else if (verb === 'pop' || verb === 'apply' || verb === 'branch') {
    git.emitChange({
      kind: 'unstash',
      index: Number(/^(?:stash@\{)?(\d+)}?$/.exec(entry?.text ?? '')?.[1] ?? 0),
      drop: verb !== 'apply',
    })
  } else if (verb === 'push' || verb === 'save') {
    const isKnown = !options.has('staged', ...SELECTION_OPTIONS) && (verb === 'save' || !hasUnknownSelection(options))
    const paths = verb === 'save' ? [] : hasVerb ? rest : options.operands
    const untracked = options.has('all') ? 'all' : options.isEnabled('include-untracked') ? 'unignored' : 'none'
    git.emitChange({
      kind: 'stash',
      pathspecs: isKnown ? toPathspecs(paths) : [NO_PATHS],
      untracked,
      keepIndex: options.isEnabled('keep-index'),
    })
  } else git.emitChange()
}

/** The subcommands that copy content into the index, a commit or a stash. */
export const STAGING_SUBCOMMANDS: GitSubcommandTable = {
  'add stage': analyzeAdd,
  commit: analyzeCommit,
  stash: analyzeStash,
}
