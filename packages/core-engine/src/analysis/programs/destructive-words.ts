/** Signs of data loss in the names, options and subcommands of a program that has no rule for them. */

/** Nouns that name stored data, and not a part of a program's output as in `--drop-console`. */
const STORE_NOUN = `(?:db|database|schema|table|collection|keyspace|bucket|queue|topic|stream|message|mailbox|volume|storage|disk|partition|pool|snapshot|backup|cluster|node|vm|instance|server|device|repo|repository|index|indice|zone|vault|wallet)s?`
const DATA_NOUN = `(?:${STORE_NOUN}|all|everything|data|content|(?:file|folder|user|account|generation|original|duplicate|dupe|manifest|key)s?|dirty|source|remote|existing|older(?:-than)?)`
const DELETE_VERB = '(?:delete|destroy|purge|wipe|erase|shred|nuke|obliterate)'

/** Joins the parts of `text` with hyphens, in lowercase: `DeleteUser` and `delete_user` become `delete-user`. */
export function toKebabCase(text: string): string {
  return text.replace(/(?<=[a-z])(?=[A-Z])|[_:]/g, '-').toLowerCase()
}

const DESTRUCTIVE_OPTION = new RegExp(
  `^(?:--?|/)(?:force-|really-)?(?:${[
    `${DELETE_VERB}(?:-?(?:[a-z]+-)?${DATA_NOUN}(?:-${DATA_NOUN})?)?`,
    '(?:destroy|wipe|erase|nuke)-?[a-z]+|delete\\d|(?:delete|purge|drop)-(?:[a-z]+-)?all',
    `(?:drop|truncate|clear|reset|flush|prune)-?(?:${STORE_NOUN}|data|existing)`,
    `remove-(?:all-)?(?:${STORE_NOUN}|data|dirty|source(?:-files?)?|package|home)`,
    'revoke|unmerge|repartition|init-token|(?:chip|mass|secure|security)-?erase|factory-?reset|overwrite-destination|(?:accept|allow)-data-loss',
  ].join('|')})(?:=(?!false$|no$|0$)|$)`,
)
const OPTION_TRIGGER =
  /^[-/].*(?:del|des|purge|wipe|eras|shred|nuke|oblit|drop|trunc|prune|unm|clear|reset|flush|re[mv]o|repart|init-|overw|loss)/i

/** Turns the option off, or selects items of the program's own input, as in ImageMagick's `-delete 0`. */
const HARMLESS_VALUE = /^(?:false|-?\d{1,2}(?:[,-]+\d+)*)$/

/** Whether an option asks for a deletion, as `--delete`, `-deleteUser`, `--eraseall` and `/remove-package` do. */
export function hasDestructiveOption(args: readonly string[]): boolean {
  return args.some(
    (word, index) =>
      OPTION_TRIGGER.test(word) &&
      DESTRUCTIVE_OPTION.test(toKebabCase(word)) &&
      !HARMLESS_VALUE.test(args[index + 1] ?? ''),
  )
}

const DESTRUCTIVE_NAME = new RegExp(
  `(?:^|[-_.])(?:${DELETE_VERB}|uninstall|killall|rm)(?:[-_.]|$)|(?<!un)(?:delete|destroy|erase)$|-remove$|^(?:drop|wipe|del|rm)-?${STORE_NOUN}$`,
)

/** Whether the name of `program` says that it deletes, as `ldapdelete` and `k3s-uninstall.sh` do. */
export function isDestructiveName(program: string): boolean {
  return DESTRUCTIVE_NAME.test(program) && !REGENERABLE_PART.test(program)
}

/** A verb that is joined to its noun, as in `deletetable`, `delnode` or `userdel`. */
export const JOINED_DELETE_VERB = new RegExp(
  `^(?:(?:delete|destroy|remove|purge)(?![dsr]$|ed$|er$)[a-z]+|(?:del|rm|drop|erase|wipe)${DATA_NOUN}|${DATA_NOUN}(?:del|rm)|[a-z]+(?<!un|auto)(?:delete|purge))$`,
)

/** Resources that can be regenerated or reinstalled after removal. */
const REGENERABLE_NOUN =
  '(?:caches?|plugins?|extensions?|alias(?:es)?|completions?|deps?|dependency|dependencies|toolchain|components?|hooks?|themes?|unused|imports?|platforms?|kernelspec|watch|modules?|sdks?)'
export const REGENERABLE_PART = new RegExp(`(?:^|[-_ .])${REGENERABLE_NOUN}(?:[-_ .]|$)`)

/** These verbs usually act on a cache or a setting, so they need a second sign. */
export const RESET_VERB =
  /^(?:reset|clear|flush|empty|clean|rollback|revert|discard|expire|restore|reinit|uninstall|rb|down|downgrade|fresh|refresh|backwards)$/
const STORE_RESET = new RegExp(
  `(?:^| )(?:${[
    `(?:${STORE_NOUN}|factory)[- ](?:reset|clear|flush|empty|clean|rollback|revert|expire|restore|down|downgrade)`,
    'migrat(?:e|ions?)[- ](?:reset|rollback|revert|down|downgrade|fresh|refresh|backwards)',
    `(?:reset|clear|flush|empty)[- ](?:${STORE_NOUN}|all|data)`,
  ].join('|')})(?: |$)`,
)
const FORCED_RESET = /(?:^| )(?:reset|clear|flush|empty|discard|rollback|revert|reinit|uninstall|rb|down)(?: |$)/
const CONFIRMATION_OPTION = /^(?:-[afFy]|--(?:force|yes|hard|all|volumes|execute|confirm|no-?confirm|no-?input))$/
const SETTING_WORD =
  /(?:^|[- ])(?:config|settings?|prefs|password|stats|counters?|logs?|dns|demo|mocks?|test)(?:[- ]|$)/

/** Whether `commandWords` reset a data store, as in `db reset`, or `args` confirm a reset, as in `reset --hard`. */
export function isDataReset(commandWords: readonly string[], args: readonly string[]): boolean {
  const phrase = toKebabCase(commandWords.join(' '))
  if (REGENERABLE_PART.test(phrase) || SETTING_WORD.test(phrase)) return false
  return STORE_RESET.test(phrase) || (FORCED_RESET.test(phrase) && args.some((word) => CONFIRMATION_OPTION.test(word)))
}
