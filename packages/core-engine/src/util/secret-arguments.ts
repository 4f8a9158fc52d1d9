import { findCapturedSpans, type SecretSpan } from './secret-values.ts'

const SHELL_WORD = String.raw`(?:'([^'\n]{1,512})|\\?"([^"\n]{0,511}[^"\\\n])|([^\s"'\x60;|-][^\s"'\x60;|]*))`
const USER_PREFIX = String.raw`[^\s:%"']{0,128}[:%]`
const USER_AND_PASSWORD = String.raw`(?:["']${USER_PREFIX}([^"'\n]{1,512})|${USER_PREFIX}([^\s"'\x60]+))`

/** For each program, the text that precedes a password whose option has no secret-like name. */
const PASSWORD_ARGUMENTS = [
  ['curl|wget', ` (?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])${USER_AND_PASSWORD}`],
  ['(?:http|https|xh)(?= )', ` (?:-a |--auth[ =])${USER_AND_PASSWORD}`],
  ['smbclient|rpcclient|lftp', ` -[uU] ?${USER_AND_PASSWORD}`],
  [String.raw`mysql\w{0,6}|mariadb|7za?|unrar|rar`, ` -p${SHELL_WORD}`],
  ['sshpass', `^ -p ?${SHELL_WORD}`],
  [String.raw`login(?= )|mongo\w{0,7}|twine|cqlsh`, ` -p +${SHELL_WORD}`],
  ['(?:redis|valkey)-cli', String.raw` (?:-a|(?:AUTH|auth)(?: [\w-]{1,64}(?= [^\s-]))?) +${SHELL_WORD}`],
  ['sqlcmd|bcp|zip|unzip|mosquitto_[ps]ub|ipmitool', ` -P +${SHELL_WORD}`],
  ['ldap(?:search|add|modify|delete|whoami)|(?:add-generic|add-internet)-password', ` -w +${SHELL_WORD}`],
  ['ssh-keygen', ` -[NP] +${SHELL_WORD}`],
  ['openssl', `(?: -k +| ["']?pass:)${SHELL_WORD}`],
  ['htpasswd', String.raw`^(?=.{0,40} -\w{0,4}b).* ${SHELL_WORD}(?=["']? *$)`],
  ['sqlplus|expdp|impdp', String.raw` \w{1,64}/([^\s@]+)`],
  ['vault(?= login)', String.raw`^ login (?:-\S{1,64} ){0,4}(?!\w+=)${SHELL_WORD}`],
  [
    'operator unseal|(?:cargo|wandb) login',
    String.raw`^ (?:--(?:registry|host) \S{1,64} |-(?!-registry|-host)\S{1,64} ){0,4}${SHELL_WORD}`,
  ],
  ['vault(?= kv put| kv patch| write secret/)', String.raw` \w[\w-]{0,64}=(?!@)${SHELL_WORD}`],
  ['net user', String.raw`^ \S{1,128} (?![/*])${SHELL_WORD}`],
  ['rabbitmqctl', String.raw` (?:add_user|change_password) \S{1,128} ${SHELL_WORD}`],
  ['ConvertTo-SecureString', `(?:^| -String) +${SHELL_WORD}`],
  ['secrets? (?:set|create)|create-secret|put-parameter', ` (?:-b|--body|--value)[ =]${SHELL_WORD}`],
  [
    'echo|printf',
    String.raw`^ (?:-n |['"]?%s\S{0,3} )?${SHELL_WORD}(?=["']? *\|.{0,200}(?:-stdin|--with-token|sudo -S|chpasswd))`,
  ],
].map(([program, argument = '']) => ({ program, pattern: new RegExp(argument, 'g') }))

const PROGRAM_PATTERN = new RegExp(
  String.raw`\b(?:${PASSWORD_ARGUMENTS.map(({ program }) => `(${program})`).join('|')})\b`,
  'g',
)
/** The arguments of one command, and the command that it is piped to if that reads a password. */
const ARGUMENT_LIST =
  /(?:"[^"\n]*"|'[^'\n]*'|\\\r?\n|[^\n|;&]|&(?!&)){0,4000}(?:\|(?=.{0,200}(?:-stdin|-token|-S|chpasswd)).{0,220})?/y

/** Finds the passwords in the command lines of known programs. */
export function findArgumentSecrets(text: string): SecretSpan[] {
  const spans: SecretSpan[] = []
  // A program's name inside its own arguments is skipped, which keeps the time linear.
  const scannedOffsets = new Map<RegExp, number>()
  for (const match of text.matchAll(PROGRAM_PATTERN)) {
    const pattern = PASSWORD_ARGUMENTS[match.indexOf(match[0], 1) - 1]?.pattern
    const offset = match.index + match[0].length
    if (!pattern || offset <= (scannedOffsets.get(pattern) ?? 0)) continue
    ARGUMENT_LIST.lastIndex = offset
    const argumentList = ARGUMENT_LIST.exec(text)?.[0] ?? ''
    scannedOffsets.set(pattern, offset + argumentList.length)
    for (const { start, end } of findCapturedSpans(argumentList, pattern))
      spans.push({ start: offset + start, end: offset + end })
  }
  return spans
}
