import type { GitStep } from '../../../model/effect.ts'
import type { ParsedOptions } from '../../options.ts'
import { type Arg, joinArgs } from '../../values.ts'
import { analyzeReversePatch, listPatchedFiles } from '../editors.ts'
import { movePath, resolveCopyPairs } from '../file-copy.ts'
import { parseBoolean, readConfigFiles } from './config-files.ts'
import { isDetached } from './repository-files.ts'
import { type GitInvocation, type GitSubcommandTable, toPathspecs } from './subcommand.ts'

const PATH_HEURISTIC = /^\.|^:|[*?]|\/$|\.(?!x$)[A-Za-z]\w{0,9}$|^(?:Makefile|Dockerfile|README|LICENSE)$/

/** Without `--`, git treats `word` as a path if it is not a revision. Checks the file system, then `PATH_HEURISTIC`. */
function isPath({ call }: GitInvocation, word: Arg): boolean {
  if (word.unknown) return word.taint?.paths !== undefined
  const kind = call.getEntryKind(word)
  return kind === 'file' || kind === 'folder' || (kind ? /^:|[*?]/ : PATH_HEURISTIC).test(word.text)
}

/** `[REVISION] [--] [PATH…]`. */
function splitRevisionAndPaths(
  git: GitInvocation,
  { operands, operandCountBeforeDashes }: ParsedOptions,
): [string | undefined, Arg[]] {
  const [first] = operands
  const hasRevision =
    operandCountBeforeDashes === undefined ? first && !isPath(git, first) : operandCountBeforeDashes > 0
  return hasRevision ? [first?.text, operands.slice(1)] : [undefined, operands]
}

function discardEdits(git: GitInvocation, pathspecs: string[], staged: boolean, source?: string): void {
  git.emitDiscard({ what: 'edits', pathspecs, staged, ...(source && { source }) })
}

/** `-B` and `-C` reset an existing branch. */
function resetBranch(git: GitInvocation, branch: Arg | undefined, start: string | undefined): void {
  if (branch) git.emitDiscard({ what: 'ref', ref: `refs/heads/${branch.text}`, to: start ?? 'HEAD' })
}

/** Switching from a detached `HEAD` to `revision` can make its commits unreachable. */
function leaveDetachedHead(git: GitInvocation, revision: string | undefined): void {
  if (revision !== undefined && isDetached(git)) git.emitDiscard({ what: 'ref', ref: 'HEAD', to: revision })
}

/** Recreating a conflict also discards its staged resolution. */
function recreatesConflicts(options: ParsedOptions): boolean {
  return options.has('merge', 'conflict')
}

function createSwitchStep(revision: string | undefined, newBranch: Arg | undefined): GitStep {
  return { kind: 'switch', to: revision ?? 'HEAD', create: newBranch?.text }
}

function analyzeCheckout(git: GitInvocation): void {
  const options = git.parseOptions(
    'f|force m|merge b= B= orphan= conflict= U|unified= inter-hunk-context= pathspec-from-file= p|patch t|track=? recurse-submodules=?',
  )
  const [revision, paths] = options.has('b', 'B', 'orphan')
    ? [options.operands[0]?.text, []]
    : splitRevisionAndPaths(git, options)
  if (paths.length > 0 || options.has('pathspec-from-file', 'patch')) {
    discardEdits(git, toPathspecs(paths, options), revision !== undefined || recreatesConflicts(options), revision)
    return
  }
  if (options.isEnabled('force')) discardEdits(git, [], true, revision)
  resetBranch(git, options.get('B'), revision)
  leaveDetachedHead(git, revision)
  git.emitChange(createSwitchStep(revision, options.get('b') ?? options.get('B') ?? options.get('orphan')))
}

function analyzeSwitch(git: GitInvocation): void {
  const options = git.parseOptions('f|force|discard-changes c|create= C|force-create= orphan= conflict=')
  const revision = options.operands[0]?.text
  if (options.isEnabled('force')) discardEdits(git, [], true, revision)
  resetBranch(git, options.get('force-create'), revision)
  leaveDetachedHead(git, revision)
  git.emitChange(
    createSwitchStep(revision, options.get('create') ?? options.get('force-create') ?? options.get('orphan')),
  )
}

function analyzeRestore(git: GitInvocation): void {
  const options = git.parseOptions(
    's|source= U|unified= S|staged W|worktree m|merge pathspec-from-file= conflict= p|patch',
  )
  const pathspecs = toPathspecs(options.operands, options)
  if (pathspecs.length === 0 && !options.has('patch')) return
  if (options.has('staged') && !options.has('worktree')) git.emitDiscard({ what: 'index', pathspecs })
  else discardEdits(git, pathspecs, options.has('staged') || recreatesConflicts(options), options.get('source')?.text)
}

function analyzeReset(git: GitInvocation): void {
  const options = git.parseOptions('hard soft mixed merge keep pathspec-from-file=')
  if (options.has('hard', 'merge', 'keep')) {
    const revision = options.operands[0]?.text
    if (!options.has('keep')) discardEdits(git, [], true, revision)
    if (revision !== undefined && revision !== 'HEAD') git.emitDiscard({ what: 'ref', ref: 'HEAD', to: revision })
    if (options.has('keep')) git.emitChange()
    return
  }
  const [revision, paths] = splitRevisionAndPaths(git, options)
  const step: GitStep | undefined =
    revision && paths.length === 0 ? { kind: 'set-ref', name: 'HEAD', to: revision } : undefined
  if (options.has('soft')) git.emitChange(step)
  else git.emitDiscard({ what: 'index', pathspecs: toPathspecs(paths, options) }, step)
}

function analyzeClean(git: GitInvocation): void {
  const options = git.parseOptions('n|dry-run e|exclude= f|force i|interactive')
  if (options.isEnabled('dry-run')) return
  // Git requires `-f` unless `clean.requireForce` is false.
  const isForceOptional = () =>
    git.settings.has('clean.requireforce') ||
    git.findLastInvocation(/requireforce/i) ||
    parseBoolean(readConfigFiles(git).get('clean.requireforce')) === false
  if (!options.has('force', 'interactive') && !isForceOptional()) {
    git.emitChange()
    return
  }
  const { files, cwd } = git.call.context
  if (cwd) files.markRemoved({ kind: 'glob', path: cwd, glob: '*' })
  git.emitDiscard({
    what: 'untracked',
    pathspecs: toPathspecs(options.operands),
    folders: options.has('d') || options.operands.length > 0,
    ignored: options.has('x') ? 'too' : options.has('X') ? 'only' : 'keep',
    excludes: options.getAll('exclude').map(({ text }) => text),
  })
}

/** Without `-f`, git refuses to remove a modified file. */
function analyzeRm(git: GitInvocation): void {
  const options = git.parseOptions('f|force cached n|dry-run pathspec-from-file=')
  if (options.has('dry-run')) return
  const pathspecs = toPathspecs(options.operands, options)
  if (options.has('force') && options.has('cached')) git.emitDiscard({ what: 'index', pathspecs })
  else if (options.has('force')) discardEdits(git, pathspecs, true)
  const isKnown = !options.has('pathspec-from-file') && !options.operands.some(({ unknown }) => unknown)
  const gitRemoves = { cwd: git.call.context.cwd, pathspecs: isKnown ? pathspecs : undefined }
  if (options.has('cached', 'h', 'help')) git.emitChange({ kind: 'untrack', pathspecs })
  else git.call.emitEffect({ kind: 'opaque', gitRemoves })
}

function analyzeMv(git: GitInvocation): void {
  const options = git.parseOptions('f|force n|dry-run')
  if (options.has('dry-run')) return
  for (const pair of resolveCopyPairs(git.call, options)) movePath(git.call, pair, options.has('force'))
}

function analyzeApply(git: GitInvocation): void {
  const options = git.parseOptions(
    'p= C= directory= exclude= include= check stat numstat summary apply cached R|reverse',
  )
  if (options.has('check', 'stat', 'numstat', 'summary') && !options.has('apply')) return
  if (options.has('reverse') && !options.has('cached'))
    analyzeReversePatch(git.call, options.operands[0]?.pipe ?? git.call.stdin)
  const diff = options.has('cached', 'directory') ? '' : (git.call.loadFile(options.operands[0] ?? '-').text ?? '')
  for (const path of listPatchedFiles(diff, Number(options.get('p')?.text ?? 1))) git.call.writePath(path, 'edit')
  git.emitChange()
}

function analyzeWorktree(git: GitInvocation): void {
  const options = git.parseOptions('f|force b= B= reason=')
  const [verb, path] = options.operands
  if (verb?.text === 'list') return
  if (verb?.text !== 'remove' || !path) {
    git.emitChange()
    return
  }
  const target = git.call.resolveTarget(path)
  const onlyIgnored = !options.has('force')
  if (target.kind === 'path')
    git.emitDiscard({ what: 'worktree', path: target.path, ...(onlyIgnored && { onlyIgnored }) })
  else if (!onlyIgnored) git.call.deletePath(path, true)
  if (onlyIgnored) git.emitChange()
}

function analyzeSubmodule(git: GitInvocation): void {
  const [verb, ...rest] = git.parseOptions('[in-order]').operands
  if (!verb || verb.text === 'status' || verb.text === 'summary') return
  const options = git.call.parseOptions(`${verb.text === 'foreach' ? '[in-order]' : ''} f|force`, rest)
  if (verb.text === 'foreach') {
    git.call.runScript('bash', joinArgs(options.operands), { cwd: { text: '$SUBMODULE', unknown: true } })
  } else if (options.has('force') && (verb.text === 'deinit' || verb.text === 'update')) {
    const paths = options.operands.length > 0 ? options.operands : [{ text: '$SUBMODULE', unknown: true }]
    for (const path of paths) git.call.deletePath(path, true)
  }
  git.emitChange()
}

/** The subcommands that can overwrite or remove files in the work tree. */
export const WORK_TREE_SUBCOMMANDS: GitSubcommandTable = {
  checkout: analyzeCheckout,
  switch: analyzeSwitch,
  restore: analyzeRestore,
  reset: analyzeReset,
  clean: analyzeClean,
  rm: analyzeRm,
  init: (git) => git.emitChange(),
  mv: analyzeMv,
  apply: analyzeApply,
  worktree: analyzeWorktree,
  submodule: analyzeSubmodule,
  bisect(git) {
    if (git.args[0]?.text === 'run') git.call.runProgram(git.args.slice(1))
    git.emitChange()
  },
  'read-tree'(git) {
    const options = git.parseOptions('reset empty n|dry-run prefix=')
    if (options.has('dry-run')) return
    if (options.has('reset') && options.has('u')) discardEdits(git, [], true, options.operands[0]?.text)
    else if (!options.has('m', 'prefix')) git.emitDiscard({ what: 'index', pathspecs: [] })
    else git.emitChange()
  },
  'checkout-index'(git) {
    const options = git.parseOptions('f|force a|all prefix= stage= stdin temp')
    if (!options.has('force') || options.has('prefix', 'temp')) git.emitChange()
    else discardEdits(git, toPathspecs(options.operands), false)
  },
  'merge rebase cherry-pick revert am'(git) {
    const options = git.parseOptions('x|exec= abort skip m|message= s= X= onto=')
    for (const command of options.getAll('exec'))
      if (git.call.args[0]?.text !== 'cherry-pick') git.call.runScript('bash', command)
    // Aborting a rebase does a hard reset. The other commands restore only staged or conflicted files.
    const onlyStaged = !git.call.args.some(({ text }) => text === 'rebase' || text === 'am')
    if (options.has('abort', 'skip'))
      git.emitDiscard({ what: 'edits', pathspecs: [], staged: true, ...(onlyStaged && { onlyStaged }) })
    // A merged branch remains reachable after its deletion.
    const merged =
      git.call.args[0]?.text === 'merge' && !options.has('squash', 'no-commit') ? options.operands[0] : undefined
    git.emitChange(merged && { kind: 'set-ref', name: `merged ${merged.text}`, to: merged.text })
  },
}
