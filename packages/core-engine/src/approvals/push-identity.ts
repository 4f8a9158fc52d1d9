import type { Invocation } from '../model/effect.ts'
import { readGitLines } from '../workspace/git/run-git.ts'

/** Options of `git push` that do not change what the remote receives. */
const NEUTRAL_OPTION = /^(?:-[uqv]+|--(?:set-upstream|quiet|verbose|(?:no-)?progress|porcelain))$/
const DELETE_OPTION = /^(?:-[uqv]*d[uqv]*|--delete)$/
const FORCE_OPTION = /^(?:-[uqv]*f[uqv]*|--force.*)$/
const PUSH_SETTINGS = String.raw`^(push\.default|remote\.(pushdefault|.*\.(push|mirror))|branch\..*\.(pushremote|remote|merge))$`

interface PushIdentity {
  cwd: string
  remote: string
  /** Empty if the push deletes `destination`. */
  source: string
  destination: string
  force: string[]
}

/** Fills in the remote and the refs that git would choose. Returns `undefined` for any unusual push. */
export async function resolvePush(
  { program, args: [subcommand, ...args], cwd }: Invocation,
  signal: AbortSignal | undefined,
): Promise<PushIdentity | undefined> {
  if (program !== 'git' || subcommand !== 'push' || /[$`*]/.test(args.join())) return undefined
  const options = args.filter((arg) => arg.startsWith('-') && !NEUTRAL_OPTION.test(arg) && !DELETE_OPTION.test(arg))
  const [explicitRemote, refspec, ...furtherRefspecs] = args.filter((arg) => !arg.startsWith('-'))
  if (!options.every((option) => FORCE_OPTION.test(option)) || furtherRefspecs.length > 0) return undefined

  const gitOptions = { signal, allowNoMatch: true }
  const [currentBranch = ''] = await readGitLines(cwd, ['symbolic-ref', '--quiet', '--short', 'HEAD'], gitOptions)
  const lines = await readGitLines(cwd, ['config', '--get-regexp', PUSH_SETTINGS], gitOptions)
  const settings = new Map(lines.map((line) => line.split(/ (.*)/, 2) as [string, string]))
  const remote =
    explicitRemote ??
    settings.get(`branch.${currentBranch}.pushremote`) ??
    settings.get('remote.pushdefault') ??
    settings.get(`branch.${currentBranch}.remote`) ??
    'origin'
  const mode = settings.get('push.default') ?? 'simple'
  const hasSameNameUpstream = settings.get(`branch.${currentBranch}.merge`) === `refs/heads/${currentBranch}`
  const pushesToSameName = ['simple', 'current'].includes(mode) || (mode === 'upstream' && hasSameNameUpstream)
  const hasRefMapping = settings.has(`remote.${remote}.push`) || settings.has(`remote.${remote}.mirror`)
  if (hasRefMapping || (!pushesToSameName && !refspec?.includes(':'))) return undefined

  const [sourceRef = '', destinationRef] = (refspec ?? 'HEAD')
    .split(':')
    .map((ref) => ref.replace(/^\+?(?:refs\/heads\/)?/, ''))
  const source = sourceRef === 'HEAD' || sourceRef === '@' ? currentBranch : sourceRef
  const destination = destinationRef ?? source
  // A detached HEAD has no branch name, and it must not look like a deletion.
  if (destination === '' || (source === '' && sourceRef !== '')) return undefined
  const forceOptions = [...options, ...(refspec?.startsWith('+') ? ['-f'] : [])]
  return {
    cwd,
    remote,
    source: args.some((arg) => DELETE_OPTION.test(arg)) ? '' : source,
    destination,
    force: [...new Set(forceOptions.map((option) => (option.startsWith('--') ? option : '--force')))].sort(),
  }
}
