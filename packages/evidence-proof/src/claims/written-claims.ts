import { readFileSync, statSync } from 'node:fs'
import type { EffectOf, Invocation, ToolCallContext } from '@dsh-belay/core-engine/api'
import { formatCommandLine, identifyChecks } from '@dsh-belay/core-engine/checks'
import { getChangedTargets, toRelativePath } from '@dsh-belay/core-engine/internal'
import { isProseFile } from '../evidence/file-kinds.ts'
import type { Claim } from './claim.ts'
import { extractClaims } from './extract.ts'

const MAX_COMPARED_BYTES = 2_000_000

/** The claims that a call would write to a commit message or a prose file. */
export interface WrittenClaims {
  /** `commit message` or a file path. */
  origin: string
  claims: Claim[]
}

export function extractWrittenClaims(call: ToolCallContext): WrittenClaims[] {
  const writtenClaims: WrittenClaims[] = []
  const addClaims = (origin: string, claims: Claim[], sourceInvocation: Invocation) => {
    const unresolvedClaims = claims.filter((claim) => !isGuaranteedByCall(claim, call, sourceInvocation))
    if (unresolvedClaims.length > 0) writtenClaims.push({ origin, claims: unresolvedClaims })
  }
  for (const invocation of call.invocations) {
    if (invocation.program === 'git' && invocation.args.includes('commit')) {
      addClaims('commit message', extractClaims(extractCommitMessage(invocation, call)), invocation)
    }
  }
  for (const effect of call.effects) {
    if (effect.kind === 'write' && effect.target.kind === 'path' && isProseFile(effect.target.path)) {
      addClaims(
        toRelativePath(call.session.places.workspace, effect.target.path),
        extractAddedClaims(effect, effect.target.path),
        effect.by,
      )
    }
  }
  return writtenClaims
}

function extractCommitMessage({ args }: Invocation, call: ToolCallContext): string {
  const parts = args.flatMap((arg, index) => {
    if (/^(?:-[a-z]*m|--message)$/.test(arg)) return args[index + 1] ?? []
    return /^(?:--message=|-a?m)(.+)/s.exec(arg)?.[1] ?? []
  })
  const readsStdin = parts.length === 0 || parts.some((part) => part.includes('$('))
  const hereDocument = /\bcommit\b[^\n]{0,300}?<<-?\s*['"]?(\w+)['"]?[^\n]*\n(.*?)\n\s*\1\b/s.exec(
    call.source ?? '',
  )?.[2]
  return (readsStdin && hereDocument) || parts.join('\n\n')
}

/** Extracts the claims that the write adds to `path`. Claims already in the file are not attributed to the agent. */
function extractAddedClaims({ text, edit, mode, on }: EffectOf<'write'>, path: string): Claim[] {
  const claims = extractClaims(edit?.newText ?? text ?? '')
  if (claims.length === 0 || mode === 'append') return claims
  const stats = on ? undefined : statSync(path, { throwIfNoEntry: false })
  const oldText =
    edit?.oldText ?? (stats?.isFile() && stats.size < MAX_COMPARED_BYTES ? readFileSync(path, 'utf8') : '')
  const existingClaims = new Set(extractClaims(oldText).map((claim) => claim.text))
  return claims.filter((claim) => !existingClaims.has(claim.text))
}

/**
 * Whether the call itself guarantees `claim`: in `npm test && git commit -m "Tests pass"`, the commit requires passing
 * tests.
 */
function isGuaranteedByCall(
  claim: Claim,
  { invocations, effects }: ToolCallContext,
  sourceInvocation: Invocation,
): boolean {
  if (claim.kind === 'file') {
    return effects
      .flatMap(getChangedTargets)
      .some((target) => target.kind === 'path' && target.path.endsWith(`/${claim.path}`))
  }
  if (claim.kind !== 'check' && claim.kind !== 'everything') return false
  return invocations
    .slice(0, invocations.map(formatCommandLine).lastIndexOf(formatCommandLine(sourceInvocation)) + 1)
    .filter(({ statusHidden }) => !statusHidden)
    .flatMap(identifyChecks)
    .some(({ kind }) => (claim.kind === 'check' ? kind === claim.check : kind === 'tests'))
}
