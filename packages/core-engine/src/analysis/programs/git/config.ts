import type { GitInvocation } from './subcommand.ts'

const EXECUTABLE_CONFIG_KEY =
  /^(?:core\.(?:hookspath|fsmonitor|sshcommand|gitproxy|askpass|editor|pager)|sequence\.editor|diff\.external|init\.templatedir|credential\.(?:.*\.)?helper|gpg\.(?:.*\.)?program|include(?:if\..*)?\.path|uploadpack\.packobjectshook|pager\..*|filter\..*\.(?:clean|smudge|process)|(?:diff|merge)(?:tool)?\..*\.(?:command|textconv|driver|cmd)|remote\..*\.(?:uploadpack|receivepack))$/
/** Values that disable such a setting or name a common pager, editor or credential helper. */
const SAFE_VALUE =
  /^(?:|:|true|false|cat|less(?: -\w+)*|more|delta|vim?|nvim|nano|emacs|code(?: --wait| -w)?|cache|store|osxkeychain|manager)$/

/** Whether setting `key` to `value` makes git execute code. `key` must be lowercase. */
export function isExecutableConfig(key: string, value: string): boolean {
  if (key.startsWith('alias.')) return value.startsWith('!')
  return EXECUTABLE_CONFIG_KEY.test(key) && (key === 'core.hookspath' || !SAFE_VALUE.test(value))
}

export function analyzeConfig(git: GitInvocation): void {
  const options = git.parseOptions('f|file= blob= t|type= default= global system l|list get get-all get-regexp e|edit')
  const words = options.operands.map(({ text }) => text)
  const verb = /^(?:get|list|set|unset|edit)$/.test(words[0] ?? '') ? words.shift() : undefined
  const [key = '', value] = words
  const isUnset = verb === 'unset' || options.has('unset', 'unset-all', 'remove-section', 'edit')
  if (verb === 'get' || verb === 'list' || options.has('list', 'get', 'get-all', 'get-regexp', 'get-urlmatch')) return
  if (value === undefined && !isUnset) return
  // Unsetting `core.hooksPath` activates the hooks in the default directory.
  if (isExecutableConfig(key.toLowerCase(), isUnset ? '' : (value ?? '')))
    git.call.emitEffect({ kind: 'git-setting', key })
  else git.emitChange()
}
