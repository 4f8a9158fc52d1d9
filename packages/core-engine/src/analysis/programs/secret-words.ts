/** Signs that a subcommand without a rule prints a credential. */

const SECRET_SUBCOMMAND = new RegExp(
  `(?:^| )(?:${[
    '(?:get|list|show|print|reveal)-(?:[a-z]+-)*(?:(?:session|access|federation|auth|identity)-token|(?<!login-)password(?:-data)?|connection-strings?|key-string|secret(?:-value)?|private-key|publishing-(?:credentials|profiles))',
    'connection-string (?:show|list)|join-token|token (?:print|reveal)',
    '(?:secrets?|passwords?|credentials?|private-key)[ :](?:get|show|view|print|reveal|access|read|cat|export|decrypt)',
    'auth[ :](?:print-)?token(?=$)',
  ].join('|')})(?: |$)`,
)
const SECRET_OPTION =
  /^--(?:reveal|unmask|(?:show|print|reveal|include)-(?:secrets?|passwords?|tokens?|sensitive))(?:=true)?$/
/** A program that stores secrets, and its verb for printing one. */
const SECRET_STORE_NAME = /cred|secret|vault|passw|keychain|keyring|crypt|^e(?:json|yaml)$/
const PRINT_VERB = /^(?:get(?:all)?|show|view|print|reveal|access|read|cat|export|dump|decrypt)$/

/** Whether a subcommand or an option prints a credential. A password for `docker login` is routine. */
export function isSecretSubcommand(commandWords: readonly string[], args: readonly string[]): boolean {
  return SECRET_SUBCOMMAND.test(commandWords.join(' ')) || args.some((word) => SECRET_OPTION.test(word))
}

/** Whether `program` appears to be a secret store, and `verb` prints an entry. */
export function isSecretStoreRead(program: string, verb = ''): boolean {
  return PRINT_VERB.test(verb) && SECRET_STORE_NAME.test(program)
}
