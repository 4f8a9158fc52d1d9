import { resolvePath } from '../../../paths/paths.ts'
import { REFTABLE_HEAD, Repository } from '../../../workspace/git/repository.ts'
import type { CommandInvocation } from '../../command-invocation.ts'
import type { GitInvocation } from './subcommand.ts'

/** Reads the current branch from git's files. Only a reftable needs git itself. */

const BRANCH_SWITCH = /^(?:checkout|switch)(?: -q| --quiet)?(?: -[bBcC] (\S+)(?: \S+)?| ([^-.$]\S*))$/

export const readTrimmedText = (call: CommandInvocation, path: string) => call.loadFile(path).text?.trim()

/** A bare repository is its own git directory. In a linked work tree or a submodule, `.git` is a file that contains the git directory's path. */
export function findGitDirectory(git: GitInvocation): string | undefined {
  const { cwd } = git.call.context
  if (cwd?.endsWith('.git') && git.call.getEntryKind('HEAD') === 'file') return cwd
  const root = git.findWorkTreeRoot()
  return root && resolvePath(root, readTrimmedText(git.call, `${root}/.git`)?.replace(/^gitdir: /, '') ?? '.git')
}

function readHead(git: GitInvocation): string | undefined {
  const directory = findGitDirectory(git)
  const head = directory && readTrimmedText(git.call, `${directory}/HEAD`)
  const repository = head === REFTABLE_HEAD ? Repository.findEnclosing(git.call.invocation.cwd) : undefined
  return repository ? `ref: ${repository.head}` : head
}

export function isDetached(git: GitInvocation): boolean {
  return /^(?:[0-9a-f]+|ref: HEAD)$/.test(readHead(git) ?? '')
}

/** Accounts for a simple branch switch earlier in the call. Returns `undefined` after any other form of switch. */
export function getCurrentBranch(git: GitInvocation): string | undefined {
  const last = git.findLastInvocation(/^(?:checkout|switch)$/)
  if (!last) return /^ref: refs\/heads\/(.+)/.exec(readHead(git) ?? '')?.[1]
  const [, created, existing] = BRANCH_SWITCH.exec(last.args.join(' ')) ?? []
  return last.cwd === git.call.invocation.cwd ? (created ?? existing) : undefined
}

export function printBranch(git: GitInvocation): void {
  const branch = getCurrentBranch(git)
  if (branch) git.call.stdout = { text: `${branch}\n` }
}
