import { type Arg, toArg } from '../../values.ts'
import { createDirectory } from '../file-mutation.ts'
import { parseBoolean, readConfigFiles } from './config-files.ts'
import { getCurrentBranch, printBranch } from './repository-files.ts'
import type { GitInvocation, GitSubcommandTable } from './subcommand.ts'

const LIST_OPTIONS = 'contains= no-contains= merged=? no-merged=? points-at= sort= format= l|list'
/** Expiry values that retain no objects. */
const IMMEDIATE_EXPIRY = /^(?:now|all|0|\d+\.?(?:seconds?|minutes?|hours?)(?:\.ago)?)$/

function analyzeBranch(git: GitInvocation): void {
  const options = git.parseOptions(`${LIST_OPTIONS} d|delete D f|force m|move M c|copy C r|remotes u|set-upstream-to=`)
  const names = options.operands.map(({ text }) => text)
  const force = options.isEnabled('force')
  if (options.has('show-current')) printBranch(git)
  else if (options.has('D') || (options.has('delete') && force)) {
    const prefix = options.has('remotes') ? 'refs/remotes' : 'refs/heads'
    for (const name of options.operands) deleteRef(git, prefix, name)
  } else if (options.has('M', 'C') || (options.has('move', 'copy') && force)) {
    git.emitDiscard({ what: 'ref', ref: `refs/heads/${names.at(-1)}`, to: names.at(-2) ?? 'HEAD' })
  } else if (force && names[0]) git.emitDiscard({ what: 'ref', ref: `refs/heads/${names[0]}`, to: names[1] ?? 'HEAD' })
  else if (names[0] && !options.has('list', 'merged', 'no-merged', 'delete', 'move', 'copy', 'u', 'unset-upstream'))
    git.emitChange({ kind: 'set-ref', name: names[0], to: names[1] ?? 'HEAD' })
  else if ((names.length > 0 && !options.has('list', 'merged', 'no-merged')) || options.has('u', 'unset-upstream'))
    git.emitChange()
}

function deleteRef(git: GitInvocation, prefix: string, name: Arg): void {
  if (name.unknown) git.call.deletePath(name, false)
  else git.emitDiscard({ what: 'ref', ref: prefix ? `${prefix}/${name.text}` : name.text })
}

function analyzeTag(git: GitInvocation): void {
  const options = git.parseOptions(`${LIST_OPTIONS} d|delete f|force m|message= F|file= u|local-user= v|verify n=?`)
  const [name, commit] = options.operands
  if (options.has('delete')) for (const operand of options.operands) deleteRef(git, 'refs/tags', operand)
  else if (name && options.has('force'))
    git.emitDiscard({ what: 'ref', ref: `refs/tags/${name.text}`, to: commit?.text ?? 'HEAD' })
  else if (name && !options.has('list', 'verify', 'n'))
    git.emitChange({ kind: 'set-ref', name: name.text, to: commit?.text ?? 'HEAD' })
}

function analyzeUpdateRef(git: GitInvocation): void {
  const options = git.parseOptions('m= d|delete stdin')
  const [ref, to] = options.operands
  if (!ref) git.call.deletePath({ text: 'the refs named on stdin', unknown: true }, false)
  else if (options.has('delete') || !to) deleteRef(git, '', ref)
  else git.emitDiscard({ what: 'ref', ref: ref.text, to: to.text })
}

/** Returns the refspecs that git's config files give to a push that names none. A mirror forces every ref. */
function readConfiguredRefspecs(git: GitInvocation, remote: string | undefined): string[] {
  const config = readConfigFiles(git)
  const branch = getCurrentBranch(git)?.toLowerCase()
  const [defaultRemote = 'origin'] = [
    `branch.${branch}.pushremote`,
    'remote.pushdefault',
    `branch.${branch}.remote`,
  ].flatMap((key) => config.get(key)?.at(-1) ?? [])
  const prefix = `remote.${remote ?? defaultRemote}`.toLowerCase()
  return parseBoolean(config.get(`${prefix}.mirror`)) ? ['+refs/*:refs/*'] : (config.get(`${prefix}.push`) ?? [])
}

function analyzePush(git: GitInvocation): void {
  const options = git.parseOptions(
    'f|force force-with-lease=? force-if-includes d|delete mirror prune n|dry-run o|push-option= repo= receive-pack|exec= all|branches',
  )
  if (options.isEnabled('dry-run')) return
  const [remote, ...refspecs] = options.operands
  const isForced = options.isEnabled('force') || options.isEnabled('force-with-lease')
  const configured = [...git.settings].filter(([key]) => /^remote\..*\.(?:mirror|push)$/.test(key))
  if (options.isEnabled('mirror') || configured.some(([, value]) => /^(?:true|yes|on|1)$/.test(value)))
    git.emitHistoryChange('mirror')
  if (options.has('prune')) git.emitHistoryChange('delete-remote')
  if (isForced && options.has('all')) git.emitHistoryChange('mirror')
  else if (isForced && refspecs.length === 0)
    git.emitHistoryChange('force-push', options.has('tags') ? undefined : getCurrentBranch(git))
  const listDefaultRefspecs = () => [
    ...configured.map(([, text]) => text),
    ...readConfiguredRefspecs(git, remote?.text),
  ]
  for (const { text, unknown } of refspecs.length > 0 ? refspecs : listDefaultRefspecs().map(toArg)) {
    const name = text.replace(/^\+?(?:.*:)?(?:refs\/heads\/)?/, '')
    const branchName =
      unknown || name.includes('*') ? undefined : /^(?:HEAD|@)$/.test(name) ? getCurrentBranch(git) : name
    if (options.has('delete') || /^\+?:./.test(text)) git.emitHistoryChange('delete-remote', branchName)
    else if (isForced || text[0] === '+') git.emitHistoryChange('force-push', branchName)
  }
  git.call.emitSend('push', remote?.text ?? 'origin')
}

function analyzeFetch(git: GitInvocation): void {
  const options = git.parseOptions('dry-run depth= j|jobs= o= s= X= f|force upload-pack=')
  const [remote, ...refspecs] = options.operands
  git.call.emitEffect({ kind: 'fetch', url: remote?.text ?? 'origin' })
  for (const command of options.getAll('upload-pack')) git.call.runScript('bash', command)
  for (const { text } of refspecs) {
    const local = /:(?:refs\/heads\/)?(?!refs\/)(.+)/.exec(text)?.[1]
    if (local && (text[0] === '+' || options.has('force'))) git.emitDiscard({ what: 'ref', ref: `refs/heads/${local}` })
  }
  if (!options.has('dry-run')) git.emitChange()
}

function analyzeClone(git: GitInvocation): void {
  const [url, directory] = git.parseOptions(
    'b|branch= depth= o|origin= c|config= j|jobs= reference= filter= template= u=',
  ).operands
  if (!url) return
  git.call.emitEffect({ kind: 'fetch', url: url.text })
  const name = /([^/:]+?)(?:\.git)?\/?$/.exec(url.text.slice(-300))?.[1]
  if (directory || (name && !url.unknown)) createDirectory(git.call, directory ?? { text: name ?? '' })
  git.emitChange()
}

function analyzeGc(git: GitInvocation): void {
  const expiries = [...git.settings].filter(([key]) => /^gc\..*expire/.test(key)).map(([, value]) => value)
  const options = git.parseOptions('prune=? no-prune')
  const prune = options.get('prune')?.text
  if (!options.has('no-prune') && (prune ? [prune] : expiries).some((time) => IMMEDIATE_EXPIRY.test(time)))
    git.emitHistoryChange('expire')
  else git.emitChange()
}

/** Subcommands that update refs, contact remotes or delete history. */
export const REF_SUBCOMMANDS: GitSubcommandTable = {
  branch: analyzeBranch,
  tag: analyzeTag,
  'update-ref': analyzeUpdateRef,
  push: analyzePush,
  'fetch pull': analyzeFetch,
  clone: analyzeClone,
  gc: analyzeGc,
  prune: (git) => git.parseOptions('n|dry-run expire=').has('dry-run') || git.emitHistoryChange('expire'),
  reflog(git) {
    const options = git.parseOptions('n|dry-run')
    if (/^(?:expire|delete|drop)$/.test(options.operands[0]?.text ?? '') && !options.has('dry-run'))
      git.emitHistoryChange('expire')
  },
  'filter-branch filter-repo': (git) =>
    git.parseOptions('[exact]').has('analyze', 'dry-run', 'version') || git.emitHistoryChange('rewrite'),
  remote: (git) => /^(?:show|get-url|)$/.test(git.parseOptions('').operands[0]?.text ?? '') || git.emitChange(),
}
