import type { AffectedItem, Finding, ToolCallContext } from '@dsh-belay/core-engine/api'
import {
  createLocalizedError,
  getChangedTargets,
  getGlobError,
  PathGlob,
  UsageError,
} from '@dsh-belay/core-engine/internal'
import { RESOURCE_KINDS } from '../config.ts'
import { createScopeMessage } from './messages.ts'

/** The paths and resource kinds that a session may destroy without approval. */
export interface AuthorizedScope {
  paths: readonly string[]
  resources: readonly (typeof RESOURCE_KINDS)[number][]
}

/** The JSON form in the `scopes` table and in `belay scope --json`. */
export function serializeScope({ paths, resources }: AuthorizedScope) {
  return { paths, resources }
}

export function deserializeScope(json: string): AuthorizedScope {
  const { paths, resources }: ReturnType<typeof serializeScope> = JSON.parse(json)
  return { paths, resources }
}

const RESOURCE_PREFIX = 'resource:'
const PATH_RULES = new Set(['outside-workspace', 'temp-sweep', 'permissions'])

export const isScopeEmpty = (scope: AuthorizedScope) => scope.paths.length === 0 && scope.resources.length === 0

/** Splits `text` at whitespace and commas, except inside quotes or braces. */
export function tokenizeScope(text: string): string[] {
  const tokens = text.matchAll(/"([^"]*)"|'([^']*)'|“([^”]*)”|(?:\{[^}]*}|[^\s,，、])+/g)
  return [...tokens].map(([unquoted, ...quoted]) => quoted.find((token) => token !== undefined) ?? unquoted)
}

/** Each token is a path glob or `resource:<kind>`. The single token `none` is the empty scope. */
export function parseScope(tokens: readonly string[]): AuthorizedScope {
  if (tokens.length === 1 && tokens[0]?.toLowerCase() === 'none') return { paths: [], resources: [] }
  const isResource = (token: string) => token.toLowerCase().startsWith(RESOURCE_PREFIX)
  const paths = tokens.filter((token) => !isResource(token))
  for (const path of paths) {
    const error = getGlobError(path)
    if (error) throw createLocalizedError(createScopeMessage('scope.invalid-glob', { glob: path, error }), UsageError)
  }
  const resources = tokens.filter(isResource).map((token) => {
    const kind = RESOURCE_KINDS.find((candidate) => candidate === token.slice(RESOURCE_PREFIX.length).toLowerCase())
    if (!kind)
      throw createLocalizedError(
        createScopeMessage('scope.invalid-resource', { resource: token, kinds: RESOURCE_KINDS.join(', ') }),
        UsageError,
      )
    return kind
  })
  return { paths, resources }
}

export function toScopeTokens({ paths, resources }: AuthorizedScope): string[] {
  return [...paths, ...resources.map((kind) => RESOURCE_PREFIX + kind)]
}

export function formatScope(scope: AuthorizedScope): string {
  return (
    toScopeTokens(scope)
      .map((token) => (/[\s,，、]/.test(token) ? `"${token}"` : token))
      .join(' ') || 'none'
  )
}

/**
 * Returns the findings of `evaluateCall` that `scope` does not cover, or `undefined` if `scope` covers no part of
 * `call`.
 */
export function findOutOfScopeFindings(
  scope: AuthorizedScope,
  call: ToolCallContext,
  evaluateCall: (call: ToolCallContext) => Finding[],
): Finding[] | undefined {
  const globs = scope.paths.map((path) => new PathGlob(path, call.session.places, { exactCase: true }))
  const coversLoss = ({ standing: recoveryStatus, name }: AffectedItem) =>
    recoveryStatus === 'commits' || recoveryStatus === 'stash'
      ? scope.resources.includes('history')
      : globs.some((glob) => glob.coversPath(name))
  const coversFinding = ({ verdict, rule, effect }: Finding) => {
    if (verdict !== 'review' || !effect) return false
    if (effect.kind === 'destroy') return scope.resources.includes(effect.resource)
    if (effect.kind === 'service') return scope.resources.includes('service')
    if (effect.kind === 'git-history') return scope.resources.includes('history')
    const targets = getChangedTargets(effect)
    return PATH_RULES.has(rule) && targets.every((target) => globs.some((glob) => glob.coversTarget(target)))
  }
  const losses = call.impact.losses.filter((loss) => !coversLoss(loss))
  const findings = evaluateCall({ ...call, impact: { ...call.impact, losses } })
  const remainingFindings = findings.filter((finding) => !coversFinding(finding))
  return remainingFindings.length === findings.length && losses.length === call.impact.losses.length
    ? undefined
    : remainingFindings
}
