import type { Effect, EffectOf, Finding, SessionDirectories, Target, ToolCallContext } from '@dsh-belay/core-engine/api'
import {
  describeTarget,
  getPathZone,
  isCredential,
  isLoopback,
  LOOPBACK_HOST,
  limitList,
} from '@dsh-belay/core-engine/internal'
import { createPolicyMessage } from './messages.ts'
import { createFinding } from './rules.ts'

const LOOPBACK_PORT = new RegExp(String.raw`${LOOPBACK_HOST}[:/ ](\d+)`, 'gi')

export function evaluateSend(effect: EffectOf<'send'>, directories: SessionDirectories): Finding | undefined {
  const { channel, destination, files, secrets = [] } = effect
  if (channel === 'publish')
    return createFinding('publish', effect, createPolicyMessage('publish.release', { destination }))
  if (isLoopback(destination)) return undefined
  const formatTargets = (targets: typeof files) => targets.map((target) => describeTarget(target, directories))
  const credentials = [...formatTargets(files.filter((target) => isCredential(target, directories))), ...secrets]
  if (credentials.length > 0)
    return createFinding(
      'send-credential',
      effect,
      createPolicyMessage('send-credential.send', { names: limitList(credentials), destination }),
    )
  if (channel === 'push' || files.length === 0) return undefined
  if (channel === 'message' && files.every((file) => isDraft(file, directories))) return undefined
  return createFinding(
    'upload',
    effect,
    createPolicyMessage('upload.files', { names: limitList(formatTargets(files)), destination }),
  )
}

/** Whether `file` is likely the body of a comment or pull request, written to a temp file to avoid shell quoting. */
function isDraft(file: Target, directories: SessionDirectories): boolean {
  return file.kind === 'path' && /\.(?:md|txt)$/i.test(file.path) && getPathZone(file.path, directories) === 'temp'
}

/** Denies access to the host's web API, through which any local process can answer an approval prompt as the user. */
export function evaluateHostApiAccess(
  effect: Effect,
  call: ToolCallContext,
  webPort: number | undefined,
): Finding | undefined {
  const text = getConnectionText(effect, call)
  const matchesWebPort = () => [...text.matchAll(LOOPBACK_PORT)].some((match) => Number(match[1]) === webPort)
  if (!text.includes('DSH_WEB_URL') && !(webPort !== undefined && matchesWebPort())) return undefined
  return createFinding('host-api', effect, createPolicyMessage('host-api.call'))
}

/**
 * Returns the text to search for the destination of `effect`. Inline code may connect to any address that it contains.
 */
function getConnectionText(effect: Effect, call: ToolCallContext): string {
  if (effect.on !== undefined) return ''
  if (effect.kind === 'fetch') return effect.url
  if (effect.kind === 'send') return effect.destination
  if (effect.by.program === 'git') return ''
  // A Code Mode program also contains the arguments of its tool calls. Its own connections are `fetch` effects.
  if (call.kind === 'code') return effect.by.args.join(' ')
  if (call.source !== undefined && call.kind === 'shell') return call.source
  const { command, code, script } = call.args as Record<string, unknown>
  return String(command ?? code ?? script ?? '')
}
