import { posix } from 'node:path'
import type { Outcome, ToolCallContext } from '@dsh-belay/core-engine/api'
import { excerptText, getReferencedTargets, omitCosmeticArguments, sha256 } from '@dsh-belay/core-engine/internal'
import { computeFailureSignature, normalizeOutput, removeTimings } from './signature.ts'
import type { CallFingerprint } from './tracker.ts'

const WAIT_PROGRAMS = new Set(['sleep', 'wait', 'start-sleep'])
/** Status markers that the host adds to a command's output. */
const HOST_MARKERS = /\(no output\)|\[(?:exit code|Command finished|stderr|timed out|killed by)[^\]]*\]/g
const DIGEST_LENGTH = 16
const MAX_SUMMARY_LENGTH = 80

const computeDigest = (text: string) => sha256(text).slice(0, DIGEST_LENGTH)

export function isFailure({ status }: Outcome): boolean {
  return status === 'failed' || status === 'crashed' || status === 'refused'
}

export function createCallFingerprint(call: ToolCallContext, outcome: Outcome, isNested: boolean): CallFingerprint {
  const args = JSON.stringify(omitCosmeticArguments(call.args), (key, value) =>
    key === 'command' && typeof value === 'string' ? value.trim().replace(/\s+/g, ' ') : value,
  )
  const fingerprint = {
    callDigest: computeDigest(`${call.tool} ${args}`),
    summary: excerptText(call.summary, MAX_SUMMARY_LENGTH),
    hasChangedFiles: outcome.changes.length > 0,
    isNested,
    isWaiting:
      outcome.status === 'started' ||
      call.kind === 'question' ||
      call.interactive === true ||
      call.kind === 'wait' ||
      call.invocations.some(({ program }) => WAIT_PROGRAMS.has(program)),
  }
  if (!isFailure(outcome)) {
    // Other numbers stay: one of them may be the value that the agent is polling.
    const text = call.kind === 'shell' || call.kind === 'code' ? removeTimings(outcome.text) : outcome.text
    return {
      ...fingerprint,
      resultDigest: computeDigest([text, ...outcome.changes.map(({ path }) => path)].join('\n')),
    }
  }
  const normalizedOutput = normalizeOutput(outcome.text.replaceAll(call.id, ''))
  const fileNames = call.effects
    .flatMap(getReferencedTargets)
    .map((target) => ('path' in target ? posix.basename(target.path) : ''))
  // A failure without output, such as a search without matches, has no signature and matches only identical calls.
  const signature =
    computeFailureSignature(normalizedOutput.replace(HOST_MARKERS, ''), fileNames) || fingerprint.callDigest
  return {
    ...fingerprint,
    resultDigest: computeDigest(normalizedOutput),
    failureDigest: computeDigest(`${call.tool} ${signature}`),
  }
}
