import { isDataReset, JOINED_DELETE_VERB, REGENERABLE_PART, RESET_VERB, toKebabCase } from './destructive-words.ts'

/** The category of a subcommand's verb, used for subcommands without a rule. */

export type VerbCategory = 'destroys' | 'stops' | 'reads' | 'changes'

const splitWords = (list: string) => list.trim().split(/\s+/)

const VERBS = new Map<string, VerbCategory>([
  ...splitWords(`delete del destroy remove rm rmi rmdir rmr drop purge wipe erase terminate prune truncate nuke teardown
    obliterate expunge deprovision decommission deregister unregister unpublish undeploy revoke shred zap flushall
    flushdb undefine untag abandon unsubscribe`).map((verb) => [verb, 'destroys'] as const),
  ...splitWords('list ls describe show get view cat read inspect explain help').map((verb) => [verb, 'reads'] as const),
  ...splitWords(`create add new init set update put install generate test grep echo print rename undelete
    restore ssh`).map((verb) => [verb, 'changes'] as const),
])

/** These verbs interrupt a service in a remote CLI. They are too ambiguous to classify for an unknown program. */
const STOP_VERBS = new Set(
  splitWords(`stop restart reboot shutdown poweroff deallocate suspend drain evict failover detach disassociate
  dissociate deactivate unassign unenroll kill powercycle`),
)
/** These verbs discard data in a remote CLI. For an unknown program they usually act on a cache or a setting. */
const REMOTE_DESTRUCTIVE_VERBS = new Set(splitWords('flush dispose recreate reimage reinstall rebuild backtrack rb'))
/** These words also name command groups, as in `az search service delete`, so they apply only if no verb follows. */
const REPORT_WORDS = new Set(
  splitWords(`status info version logs log whoami history search query diff top ps events validate lint check stats head
    tail scan wait exists ping lookup outdated`),
)
const LEADING_ADVERB = /^(?:batch|bulk|force|admin|hard|mass)$/
const COMMAND_WORD = /^[a-z][\w:-]{0,60}$/i

/** Splits `word` into lowercase parts, to find the verb in `delete-bucket`, `DeleteInstance` or `apps:destroy`. */
function splitCommandWord(word: string): string[] {
  const parts = toKebabCase(word).split('-')
  return LEADING_ADVERB.test(parts[0] ?? '') ? parts.slice(1) : parts
}

/**
 * Classifies by the first verb in `commandWords`, so `describe delete-me` is a read. `args` is the whole command line.
 * `isRemote` is set for programs that manage a service.
 */
export function classifySubcommand(
  commandWords: readonly string[],
  args: readonly string[],
  isRemote: boolean,
): VerbCategory | undefined {
  let isReport = false
  let isRegenerable = false
  for (const word of commandWords) {
    if (!COMMAND_WORD.test(word)) {
      if (isRemote) continue
      break
    }
    const parts = splitCommandWord(word)
    const [first = '', last = first] = [parts[0], parts.at(-1)]
    // A group can look like a verb: `ssh-key delete`, `delete-policy show`.
    const isCompound = parts.length > 1 && !word.includes(':')
    if ((isCompound || (isRemote && word === 'test')) && VERBS.has(args[args.indexOf(word) + 1] ?? '')) continue
    const verbs = isCompound ? [first, last] : parts
    const category = verbs
      .map((verb) => VERBS.get(verb) ?? (JOINED_DELETE_VERB.test(verb) ? 'destroys' : undefined))
      .find((candidate) => candidate !== undefined)
    isRegenerable ||= !isRemote && REGENERABLE_PART.test(parts.join('-'))
    const mayReset = (category === undefined || last === 'restore') && verbs.some((verb) => RESET_VERB.test(verb))
    if (mayReset && isDataReset(commandWords, args)) return 'destroys'
    // In `restore-point collection delete`, the verb is a later word.
    const isVerbPending = isRemote && isCompound && category === 'changes' && commandWords.includes('delete')
    if (category && !isVerbPending) return category === 'destroys' && isRegenerable ? 'changes' : category
    if (isRemote && verbs.some((verb) => REMOTE_DESTRUCTIVE_VERBS.has(verb))) return 'destroys'
    if (isRemote && verbs.some((verb) => STOP_VERBS.has(verb))) return 'stops'
    isReport ||= verbs.some((verb) => REPORT_WORDS.has(verb))
    if (isReport && !isRemote) break
  }
  return isReport ? 'reads' : undefined
}

const DRY_RUN = /^--?(?:no-)?(?:dry-?run|what-?if|noop|simulate|pretend|generate-cli-skeleton)(?:=|$)/i
const DISABLED_FLAG = /^--no-|=(?:false|no|none|0)$/i

/**
 * Whether `args` request only help or a dry run. `-h` counts only as the last argument, because it often names a host.
 */
export function isDryRunOrHelp(args: readonly string[]): boolean {
  let isDryRun = false
  for (const [index, word] of args.entries()) {
    if (word === '--') return isDryRun
    if (word === '--help' || word === '-help') return true
    if (DRY_RUN.test(word)) isDryRun = !DISABLED_FLAG.test(word) && args[index + 1] !== 'false'
  }
  return isDryRun || args.at(-1) === '-h'
}

const STRONG_VERB = /^(?:delete|destroy|purge|wipe|erase)$/
/** An option that selects the operation, or a flag in camel case, as in `defaults -currentHost delete`. */
const VERB_OPTION = /^--?(?:action|op|operation)$|^-[a-z]+[A-Z]\w+$/

/** Whether `word` is the value of the undeclared option `previous`. Assumed true unless `previous` is a common flag. */
export function isOptionValue(word: string, previous = ''): boolean {
  if (STRONG_VERB.test(word) && VERB_OPTION.test(previous)) return false
  const afterOption = previous.startsWith('-') && !previous.includes('=')
  return (
    afterOption && !(/^-(?:[fyqv]+|-(?:force|yes|quiet|verbose|debug|no-.*))$/.test(previous) && /^[a-z-]+$/.test(word))
  )
}

const SCALE_TO_ZERO =
  /--(?:desired-(?:count|capacity)|(?:num|max)-(?:nodes|instances)|node-count|replicas|nodes)[ =]0(?: |$)|\bscale (?:count |\w+=)0(?: |$)/

export function isScaleToZero(args: readonly string[]): boolean {
  return SCALE_TO_ZERO.test(args.join(' '))
}
