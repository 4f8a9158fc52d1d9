import { isCredential } from '../../../paths/credentials.ts'
import { type Arg, mergeAllTaint, sliceArg } from '../../values.ts'
import { CURRENT_DIRECTORY_ARGS, joinGlob } from '../file-read.ts'
import { printBranch } from './repository-files.ts'
import { type GitInvocation, type GitSubcommandTable, toPathspecs } from './subcommand.ts'

const ANY_FILE = [joinGlob({ text: '.' }, '**/*')]

/** `REVISION:path` emits a read of `path`; stdout is marked as the git version of that file. */
function analyzeShow(git: GitInvocation): void {
  const options = git.parseOptions('[exact] output= format=? pretty=? n= S= G= L= grep= author= since= until=')
  for (const [index, operand] of options.operands.entries()) {
    const start = /^(?::\d)?[^:]*:(?=[^/])/.exec(operand.text)?.[0].length
    if (start === undefined || index >= (options.operandCountBeforeDashes ?? Number.POSITIVE_INFINITY)) continue
    const path = sliceArg(operand, start)
    git.call.stdout = { files: git.call.readPath(path).files, gitBlobPath: git.call.resolveTarget(path) }
  }
  for (const path of options.getAll('output')) git.call.writePath(path, 'replace')
}

function analyzeDiff(git: GitInvocation): void {
  const options = git.parseOptions('[exact] output= S= G= n=')
  const showsText =
    git.call.args.some(({ text }) => text === 'diff' || text === '-p') &&
    !options.has('stat', 'name-only', 'name-status', 'quiet')
  const firstPathIndex = options.has('no-index') ? 0 : (options.operandCountBeforeDashes ?? options.operands.length)
  const contents = showsText ? options.operands.slice(firstPathIndex).map((path) => git.call.readPath(path, true)) : []
  const pathOperands = options.operands.filter(({ text }) => text !== 'HEAD')
  if (showsText && git.call.args[0]?.text === 'diff' && !pathOperands.some(({ text }) => /\.\.|[~^]/.test(text)))
    git.call.stdout = { ...mergeAllTaint(contents), diffPathspecs: toPathspecs(pathOperands) }
  if (options.has('name-only')) git.call.stdout = { paths: ANY_FILE }
  for (const path of options.getAll('output')) git.call.writePath(path, 'replace')
}

function toListedPaths({ text, unknown }: Arg): Arg[] {
  if (unknown) return ANY_FILE
  return text.includes('*') ? [joinGlob({ text: '.' }, `**/${text}`)] : [{ text }, joinGlob({ text }, '**/*')]
}

/** Subcommands that do not modify the repository. */
export const READ_ONLY_SUBCOMMANDS: GitSubcommandTable = {
  'show cat-file': analyzeShow,
  'diff log diff-tree diff-index diff-files whatchanged': analyzeDiff,
  'ls-files'(git) {
    const { operands } = git.parseOptions('x|exclude= X=')
    git.call.stdout = { paths: operands.length > 0 ? operands.flatMap(toListedPaths) : ANY_FILE }
  },
  'rev-parse'(git) {
    const root = git.args.length === 1 && git.args[0]?.text === '--show-toplevel' ? git.findWorkTreeRoot() : undefined
    if (root) git.call.stdout = { text: `${root}\n` }
    if (git.args.map(({ text }) => text).join(' ') === '--abbrev-ref HEAD') printBranch(git)
  },
  grep(git) {
    const options = git.parseOptions('O|open-files-in-pager=? e= f= m= A= B= C= l|L|c|q')
    for (const pager of options.getAll('O')) git.call.runScript('bash', pager)
    const paths = options.has('l') ? [] : options.operands.slice(options.has('e', 'f') ? 0 : 1)
    for (const path of paths) if (isCredential(git.call.resolveTarget(path), git.call.places)) git.call.readPath(path)
  },
  'blame annotate'(git) {
    const path = git.parseOptions('L= S= contents= date=').operands.at(-1)
    if (path) git.call.readPath(path)
  },
  archive(git) {
    const options = git.parseOptions('o|output= format= prefix= remote=')
    const paths = options.operands.slice(1)
    git.call.stdout = mergeAllTaint(
      (paths.length > 0 ? paths : CURRENT_DIRECTORY_ARGS).map((path) => git.call.readPath(path, true)),
    )
    for (const path of options.getAll('output')) git.call.writePath(path, 'replace', git.call.stdout)
  },
  'ls-remote': (git) => git.call.emitEffect({ kind: 'fetch', url: git.parseOptions('').operands[0]?.text ?? 'origin' }),
  credential: (git) =>
    git.args[0]?.text !== 'fill' || git.call.emitEffect({ kind: 'secret', name: "git's stored credentials" }),
  [`status shortlog describe rev-list ls-tree show-ref show-branch for-each-ref merge-base name-rev cherry range-diff
    count-objects check-ignore check-attr check-ref-format verify-commit verify-tag verify-pack var version help`]:
    () => {},
}
