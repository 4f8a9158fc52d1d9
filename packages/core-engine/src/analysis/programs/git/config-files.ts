import { expandHome, resolvePath } from '../../../paths/paths.ts'
import { getOrCreate } from '../../../util/maps.ts'
import { findGitDirectory, readTrimmedText } from './repository-files.ts'
import type { GitInvocation } from './subcommand.ts'

const CONFIG_LINE =
  /^[ \t]*(?:\[([\w.-]+)(?:[ \t]+"([^\n]*)")?[^\]\n]*\])?[ \t]*(?:([\w-]+)[ \t]*(?:=((?:\\\r?\n|.)*))?)?/gm
const VALUE_PART = /"((?:\\[\s\S]|[^"\\])*)"|[#;][\s\S]*|(?:\\[\s\S]|[^"\\#;])+/g
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', '\n': '', '\r\n': '' }
const INCLUDE_KEY = /^include(?:if\..*)?\.path$/
const MAX_INCLUDES = 20
const STEPS_PER_FILE = 10

function unquoteValue(value: string): string {
  return value
    .replace(VALUE_PART, (part, quoted?: string) => quoted ?? (/^[#;]/.test(part) ? '' : part))
    .replace(/\\(\r\n|[\s\S])/g, (_, escaped: string) => ESCAPES[escaped] ?? escaped)
    .trim()
}

/**
 * Returns the values of the system, user and repository config in that order, by lowercase key. Conditional includes
 * are assumed to apply.
 */
export function readConfigFiles(git: GitInvocation): Map<string, string[]> {
  const { call } = git
  const { home } = call.places
  const config = new Map<string, string[]>()
  let includeCount = 0
  const readConfigFile = (file: string) => {
    call.context.collector.consumeSteps(STEPS_PER_FILE)
    let prefix = ''
    for (const [, section, subsection, name, value = 'true'] of (readTrimmedText(call, file) ?? '').matchAll(
      CONFIG_LINE,
    )) {
      if (section) prefix = subsection === undefined ? section : `${section}.${subsection}`
      if (!name) continue
      const key = `${prefix}.${name}`.toLowerCase()
      getOrCreate(config, key, () => []).push(unquoteValue(value))
      if (INCLUDE_KEY.test(key) && includeCount++ < MAX_INCLUDES)
        readConfigFile(resolvePath(resolvePath(file, '..'), expandHome(unquoteValue(value), home)))
    }
  }
  for (const file of ['/etc/gitconfig', `${home}/.config/git/config`, `${home}/.gitconfig`]) readConfigFile(file)
  const directory = findGitDirectory(git)
  if (directory)
    readConfigFile(`${resolvePath(directory, readTrimmedText(call, `${directory}/commondir`) ?? '.')}/config`)
  return config
}

/** Returns the last of `values` as a git boolean, or `undefined` if there is none. */
export function parseBoolean(values: readonly string[] = []): boolean | undefined {
  const value = values.at(-1)
  return value === undefined ? undefined : !/^(?:false|no|off|0|)$/i.test(value)
}
