import type { SessionDirectories } from '../model/session.ts'
import { expandHome, getWindowsRoot, resolvePath } from '../paths/paths.ts'
import { isSecretName } from '../util/secret-names.ts'
import type { CommandInvocation } from './command-invocation.ts'
import type { Arg } from './values.ts'

/** Path and variable resolution for PowerShell and cmd, independent of the platform that Belay runs on. */

const PREFIX = /^(?:(?:Microsoft\.PowerShell\.Core\/)?FileSystem::)?(?:\/\/[?.]\/(?=[a-z]:))?/i
const UNC_PATH = /^\/\/(?:\?\/UNC\/)?([^/]+)(.*)/is
const DEVICE = /^\/\/[?.]\/(PhysicalDrive\d+|Volume\{.*|Harddisk.*)$/i

/**
 * Returns the invocation and the normalized argument for the path `word`. A UNC path outside the workspace's
 * share yields an invocation on its host.
 * Windows programs expand wildcards themselves, so only `literal` disables them; quoting does not.
 */
export function resolveWindowsPath(call: CommandInvocation, word: Arg, literal = false): [CommandInvocation, Arg] {
  const path = expandHome(word.text.replaceAll('\\', '/').replace(PREFIX, ''), call.places.home)
    .replace(/^Temp:\/?/i, () => `${call.places.temps[0]}/`)
    .replace(/^nul:?$/i, '/dev/null')
    .replace(DEVICE, '/dev/$1')
  const { workspace } = call.places
  const workspaceRoot = getWindowsRoot(workspace).toLowerCase()
  const isOnWorkspaceRoot =
    workspaceRoot !== '' && getWindowsRoot(resolvePath(workspace, path)).toLowerCase() === workspaceRoot
  const [, host, sharePath] = (isOnWorkspaceRoot ? undefined : UNC_PATH.exec(path)) ?? []
  const text = sharePath ?? path
  const hasWildcards = !literal && !word.unknown && /[*?[]/.test(text)
  const arg = { ...word, text, glob: hasWildcards ? text.replace(/[(){}]/g, '\\$&') : undefined }
  return [host === undefined ? call : call.withSubprocessOptions({ remoteHost: host }), arg]
}

const DIRECTORY_VARIABLES = new Map<string, (places: SessionDirectories) => string | undefined>(
  Object.entries({
    home: ({ home }: SessionDirectories) => home,
    userprofile: ({ home }: SessionDirectories) => home,
    homepath: ({ home }: SessionDirectories) => home,
    homedrive: () => '',
    appdata: ({ home }: SessionDirectories) => `${home}/AppData/Roaming`,
    localappdata: ({ home }: SessionDirectories) => `${home}/AppData/Local`,
    temp: ({ temps }: SessionDirectories) => temps[0],
    tmp: ({ temps }: SessionDirectories) => temps[0],
    tmpdir: ({ temps }: SessionDirectories) => temps[0],
    dsh_home: ({ dshHome }: SessionDirectories) => dshHome,
    systemdrive: () => 'C:',
    systemroot: () => 'C:/Windows',
    windir: () => 'C:/Windows',
    programfiles: () => 'C:/Program Files',
    'programfiles(x86)': () => 'C:/Program Files (x86)',
    programdata: () => 'C:/ProgramData',
    comspec: () => 'C:/Windows/System32/cmd.exe',
  }),
)

/**
 * Returns an environment variable that the command did not set. Only well-known directory variables have a known value.
 */
export function getInheritedVariable(name: string, places: SessionDirectories): Arg {
  const knownPath = DIRECTORY_VARIABLES.get(name.toLowerCase())?.(places)
  if (knownPath !== undefined) return { text: knownPath }
  const upper = name.toUpperCase()
  return { text: `$env:${upper}`, unknown: true, taint: isSecretName(upper) ? { secrets: [upper] } : undefined }
}
