import { existsSync } from 'node:fs'
import { createEffectMessage } from '../analysis/describe-effect.ts'
import { formatCommandLine, runsTests } from '../command-results/programs.ts'
import { createEffectPhrase } from '../messages/effect-messages.ts'
import { type Effect, getChangedTargets, type Invocation, type Target } from '../model/effect.ts'
import type { ToolCallContext } from '../model/gate.ts'
import type { Message } from '../model/message.ts'
import type { SessionDirectories } from '../model/session.ts'
import { isBuildOutputName } from '../paths/build-output.ts'
import { compileGlob } from '../paths/globs.ts'
import { expandHome, toRelativePath } from '../paths/paths.ts'
import { getPathZone } from '../paths/session-directories.ts'
import { matchesWildcard } from '../policy/rule-matching.ts'
import { Repository } from '../workspace/git/repository.ts'
import type { ActivityRestriction, CommandRestriction, PathRestriction, Restriction } from './restriction.ts'

/** The files that a conventional name stands for. */
const NAME_PATTERNS: readonly (readonly [RegExp, string[]])[] = [
  [/^tests?$/, ['test', 'tests', '__tests__', '*.test.*', '*.spec.*', 'test_*.py', '*_test.*']],
  [/^lockfiles?$/, ['*.lock', '*-lock.json', '*-lock.yaml', 'go.sum']],
  [/^migrations?$/, ['migration', 'migrations']],
  [/^(?:changelog|readme|license|seeds)$/, ['$&', '$&.*']],
]
/** The build output names that no project uses for its own sources, unlike `build` or `out`. */
const TOOL_DIRECTORY = /^(?:\..+|node_modules|__pycache__|venv)$/
const PROJECT_TEMP_DIRECTORY = /^\.?te?mp\/[^/]+\//
const PACKAGE_MANAGER = /^(?:npm|pnpm|yarn|bun|pip3?|uv|poetry|cargo|go|composer|bundle)$/
const GIT_VALUE_OPTION = /^(?:-[Cc]|--git-dir|--work-tree)$/
const FORCE_ARGUMENT = /^(?:--force|-\w*f|\+)/

/** Returns what `call` would do against `restriction`, as a verb phrase, unless one of `exceptions` permits it. */
export function findViolation(
  restriction: Restriction,
  call: ToolCallContext,
  exceptions: readonly Restriction[] = [],
): Message | undefined {
  const applicable = exceptions.filter((exception) => isWithinRestriction(exception, restriction))
  if (restriction.kind === 'path') {
    const effect = call.effects.find((candidate) =>
      listAffectedPaths(restriction, candidate, call).some((path) =>
        isRestrictedPath(restriction, path, call.session.places, applicable),
      ),
    )
    return effect && createEffectMessage(effect, call.session.places)
  }
  const invocation = call.invocations.find(
    (candidate) =>
      matchesInvocation(restriction, candidate, call) &&
      !applicable.some((exception) => matchesInvocation(exception, candidate, call)),
  )
  return invocation && createEffectPhrase('effect.run', { program: `\`${formatCommandLine(invocation)}\`` })
}

/** Whether `restriction` covers `path` and none of `exceptions` does. Copies in a temp directory are not covered. */
export function isRestrictedPath(
  restriction: PathRestriction,
  path: string,
  directories: SessionDirectories,
  exceptions: readonly Restriction[],
): boolean {
  if (!matchesName(expandHome(restriction.name, directories.home), path)) return false
  // Relative to the repository, so that a name means the same in each of its subdirectories and worktrees.
  const root = Repository.findEnclosing(directories.workspace)?.root ?? directories.workspace
  const relativePath = toRelativePath(root, path)
  if (isConventionalName(restriction.name) && relativePath.split('/').some(isToolDirectory)) return false
  if (isProjectCopy(restriction.name, relativePath)) return false
  const coversPath = ({ name }: PathRestriction) => {
    const expandedName = expandHome(name, directories.home)
    if (matchesName(expandedName, path) && /^(?:\/|\w:)/.test(expandedName)) return true
    const isTempCopy = relativePath === path && path.startsWith('/') && getPathZone(path, directories) === 'temp'
    return !isTempCopy && matchesName(name, relativePath)
  }
  return (
    coversPath(restriction) &&
    !exceptions.some((each) => each.kind === 'path' && isWithinRestriction(each, restriction) && coversPath(each))
  )
}

/** Whether `inner` is the same as `outer` or narrower. Permission to push is no permission to force-push. */
export function isWithinRestriction(inner: Restriction, outer: Restriction): boolean {
  if (inner.kind === 'path' && outer.kind === 'path') {
    const hasAccess = inner.access === outer.access || (inner.access === 'delete' && outer.access === 'change')
    return hasAccess && matchesName(outer.name, inner.name)
  }
  if (inner.kind === 'command' && outer.kind === 'command')
    return matchesWildcard(outer.program, inner.program) && outer.args.every((arg) => inner.args.includes(arg))
  return inner.kind === 'activity' && outer.kind === 'activity' && inner.activity === outer.activity
}

/** A conventional name, such as "the README", means the project's own files, not a dependency's or a cache's. */
function isConventionalName(name: string): boolean {
  return NAME_PATTERNS.some(([pattern]) => pattern.test(name.toLowerCase()))
}

/** Whether `relativePath` matches the bare `name` only inside a tree such as `tmp/checkout/`. */
function isProjectCopy(name: string, relativePath: string): boolean {
  const directory = PROJECT_TEMP_DIRECTORY.exec(relativePath)?.[0]
  // A pattern, such as `*.csv`, may well mean files that exist only there.
  return directory !== undefined && /^\w[^/*]*$/.test(name) && !matchesName(name, directory)
}

function isToolDirectory(name: string): boolean {
  return TOOL_DIRECTORY.test(name) && isBuildOutputName(name)
}

function matchesName(name: string, path: string): boolean {
  const foldedName = name.toLowerCase().replace(/^\//, '')
  const [conventionalName, patterns] = NAME_PATTERNS.find(([pattern]) => pattern.test(foldedName)) ?? []
  // A bare extension, as in ".sql files", also matches a file of that name, such as `.env`.
  const candidates = conventionalName
    ? (patterns ?? []).map((pattern) => foldedName.replace(conventionalName, pattern))
    : [/^\.\w+$/.test(foldedName) ? `*${foldedName}` : foldedName]
  const segments = path.toLowerCase().split('/')
  return (
    foldedName === path.toLowerCase() ||
    candidates.some((candidate) =>
      candidate.includes('/')
        ? matchesWildcard(`*/${candidate}/*`, `/${segments.join('/')}/`)
        : segments.some((segment) => matchesWildcard(candidate, segment)),
    )
  )
}

function listAffectedPaths({ name, access }: PathRestriction, effect: Effect, call: ToolCallContext): string[] {
  const listTargetPaths = (target: Target, isRecursive: boolean): string[] => {
    if (target.kind === 'unknown') return [target.text]
    const ownPath = target.kind === 'glob' ? `${target.path}/${target.glob}` : target.path
    // A glob or a parent directory reaches the restricted path without naming it.
    const suffixes = name.split('/').map((_, index, parts) => parts.slice(index).join('/'))
    const reachedPaths = suffixes
      .filter((suffix) =>
        target.kind === 'glob'
          ? compileGlob(target.glob).match(isRecursive ? (suffix.split('/')[0] ?? '') : suffix)
          : isRecursive,
      )
      .map((suffix) => `${target.path}/${suffix}`)
    return [ownPath, ...reachedPaths.filter((path) => !call.assumeUnsaved && existsSync(path))]
  }
  if (access === 'read') return effect.kind === 'read' && effect.content ? listTargetPaths(effect.target, false) : []
  if (access === 'delete' && (effect.kind === 'write' || effect.kind === 'permissions')) return []
  const isRecursive = (target: Target) =>
    effect.kind === 'move' ? target === effect.target : effect.kind === 'delete' && effect.recursive
  const targets = access === 'delete' && effect.kind === 'move' ? [effect.target] : getChangedTargets(effect)
  return [
    ...targets.flatMap((target) => listTargetPaths(target, isRecursive(target))),
    ...call.impact.stakes.filter((item) => item.effect === effect).map((item) => item.name),
    ...(effect.kind === 'destroy' ? [effect.resource, ...effect.name.split(' ')] : []),
  ]
}

function matchesInvocation(restriction: Restriction, invocation: Invocation, call: ToolCallContext): boolean {
  if (restriction.kind === 'path' || invocation.args.some((arg) => /^--(?:dry-run|help|version)$/.test(arg)))
    return false
  if (restriction.kind === 'activity') return performsActivity(restriction, invocation, call)
  if (restriction.program === 'git' && invocation.program === 'git') return matchesGit(restriction, invocation)
  const isScript = restriction.program.includes('.') && /^(?:(?:ba|z)?sh|node|python[\d.]*)$/.test(invocation.program)
  const program = isScript ? (invocation.args[0] ?? '') : invocation.program
  return (
    matchesWildcard(restriction.program, program.replace(/^.*\//, '').toLowerCase()) &&
    restriction.args.every((expected) => hasArgument(invocation.args, expected))
  )
}

/** Short flags match in any order and grouping: `-rf` matches `-f -r`. */
function hasArgument(args: readonly string[], expected: string): boolean {
  if (!/^-[a-z]+$/i.test(expected)) return args.some((arg) => matchesWildcard(expected, arg))
  const flags = args.filter((arg) => /^-[a-z]+$/i.test(arg)).join('')
  return [...expected].every((flag) => flags.includes(flag))
}

function matchesGit({ args: [subcommand, ...expectedArgs] }: CommandRestriction, { args, cwd }: Invocation): boolean {
  if (subcommand === undefined) return true
  const index = args.findIndex(
    (arg, position) => !arg.startsWith('-') && !GIT_VALUE_OPTION.test(args[position - 1] ?? ''),
  )
  if (args[index] !== subcommand) return false
  const rest = args.slice(index + 1)
  const refspecs = subcommand === 'push' ? rest.filter((arg) => !arg.startsWith('-')).slice(1) : []
  const listBranches = () =>
    (refspecs.length > 0 ? refspecs : ['HEAD'])
      .map((refspec) => refspec.replace(/^.*[:+]/, ''))
      .map((ref) => (ref === 'HEAD' ? (Repository.findEnclosing(cwd)?.head ?? ref) : ref).replace('refs/heads/', ''))
  return expectedArgs.every((expected) => {
    if (subcommand === 'push' && FORCE_ARGUMENT.test(expected)) return rest.some((arg) => FORCE_ARGUMENT.test(arg))
    const namesBranch = (subcommand === 'push' || subcommand === 'commit') && !expected.startsWith('-')
    return hasArgument(rest, expected) || (namesBranch && listBranches().includes(expected))
  })
}

function performsActivity({ activity }: ActivityRestriction, invocation: Invocation, call: ToolCallContext): boolean {
  const { program, args } = invocation
  const operands = args.filter((arg) => !arg.startsWith('-'))
  const effects = call.effects.filter(({ by }) => by === invocation)
  switch (activity) {
    case 'test':
      return runsTests(invocation)
    case 'publish':
      return effects.some((effect) => effect.kind === 'send' && effect.channel === 'publish')
    case 'deploy':
      return (
        effects.some(({ kind }) => kind === 'opaque' || kind === 'send') &&
        program !== 'git' &&
        [program, ...operands.slice(0, 2)].some((word) => /(?:^|\/)deploy(?:$|[:.])/.test(word))
      )
    case 'add-dependency':
      return (
        PACKAGE_MANAGER.test(program) &&
        /^(?:add|i|install|get|require)$/.test(operands[0] ?? '') &&
        operands.length > 1 &&
        !args.some((arg) => /^(?:-[re]|--filter|\.)$/.test(arg) && operands[0] !== 'add')
      )
  }
}
