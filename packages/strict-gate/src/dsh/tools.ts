import { randomUUID } from 'node:crypto'
import type { Action, BelayTool, Session } from '@dsh-belay/core-engine/api'
import {
  formatStatusFields,
  resolvePath,
  resolveRealPath,
  type StatusField,
  toRelativePath,
  toSingleLine,
} from '@dsh-belay/core-engine/internal'
import { describeRule, formatVerificationStatus } from '../critical-paths/messages.ts'
import { findLeanSpec, listLeanSpecCandidates } from '../critical-paths/protected-paths.ts'
import type { CriticalPathDependencies } from '../gates/critical-path-dependencies.ts'
import { checkFile } from '../syntax/check.ts'
import { formatDiagnostics, truncateLines } from '../syntax/diagnostic.ts'

const MAX_PATHS = 100

type ToolDependencies = Pick<CriticalPathDependencies, 'settings' | 'getProtectedPaths' | 'verifier'>

/** Resolves a path argument against the workspace. Backslashes are treated as separators. */
function resolveToolPath(rawPath: string, { places }: Session): string {
  return resolveRealPath(resolvePath(places.workspace, rawPath.replaceAll('\\', '/')))
}

export function createStatusTool(
  { getProtectedPaths }: ToolDependencies,
  getStatusFields: (session: Session) => readonly StatusField[],
): BelayTool {
  function describeTargets(rawPath: unknown, session: Session): string {
    const protectedPaths = getProtectedPaths(session)
    if (rawPath === undefined)
      return (
        protectedPaths.rules
          .filter((rule) => rule.isInWorkspace)
          .map(describeRule)
          .join('\n') || 'No path is protected.'
      )
    if (typeof rawPath !== 'string') throw new Error(`path must be a string, received ${typeof rawPath}`)
    const { workspace } = session.places
    const path = resolveToolPath(rawPath, session)
    const formatPath = (file: string) => toSingleLine(toRelativePath(workspace, file), 400)
    const rule = protectedPaths.findRule(path)
    if (!rule) return `${formatPath(path)} is not protected.`
    const protectedBy = `${formatPath(path)} is protected by ${describeRule(rule)}.`
    if (rule.command) return protectedBy
    const spec = findLeanSpec(path, workspace)
    return `${protectedBy} Specification: ${spec ? formatPath(spec) : `none at ${listLeanSpecCandidates(path, workspace).map(formatPath).join(', ')}`}.`
  }
  return {
    name: 'strict_gate_status',
    description: 'Gate counters; targets: the rule protecting path.',
    parameters: { action: { type: 'string', enum: ['status', 'targets'] }, path: { type: 'string' } },
    run({ action = 'status', path }, session) {
      if (action === 'targets') return describeTargets(path, session)
      if (action !== 'status')
        throw new Error(`action must be "status" or "targets", received ${JSON.stringify(action)}`)
      return formatStatusFields(getStatusFields(session)).join('\n')
    },
  }
}

export function createCheckTool({ settings, getProtectedPaths, verifier }: ToolDependencies): BelayTool {
  async function checkPath(path: string, session: Session, signal: AbortSignal): Promise<string[]> {
    const name = toSingleLine(toRelativePath(session.places.workspace, path), 400)
    const request = { session, signal, protectedPaths: getProtectedPaths(session), callId: randomUUID() }
    const rule = request.protectedPaths.findRule(path)
    const lines: string[] = []
    if (/\.lean$/i.test(path)) {
      lines.push(formatVerificationStatus(await verifier.verifyLeanSpec(path, request), settings.maxDiagnostics))
    } else {
      const syntax = await checkFile(path)
      if (syntax.kind === 'unchecked') lines.push(`${name}: unchecked: ${syntax.reason}`)
      else if (syntax.diagnostics.length === 0) lines.push(`${name}: syntax ok`)
      else lines.push(...truncateLines(formatDiagnostics(name, syntax.diagnostics), settings.maxDiagnostics))
    }
    if (rule) {
      const status = await verifier.verifyFile({ path, rule }, request)
      lines.push(`${name} is protected, and ${formatVerificationStatus(status, settings.maxDiagnostics)}`)
    }
    return lines.map((line) => line.trimEnd())
  }
  return {
    name: 'strict_check',
    description: 'Check file syntax, or verify a .lean spec.',
    parameters: { paths: { type: 'array', items: { type: 'string' } } },
    required: ['paths'],
    // Diagnostics can quote file content, so other gates must treat this call as a read.
    effects: ({ paths }, session) =>
      (isPathList(paths) ? paths : []).map(
        (rawPath): Action => ({
          kind: 'read',
          target: { kind: 'path', path: resolveToolPath(rawPath, session) },
          content: true,
        }),
      ),
    async run({ paths }, session, signal) {
      if (!isPathList(paths)) throw new Error(`paths must be a list of 1 to ${MAX_PATHS} file paths`)
      const lines: string[] = []
      for (const rawPath of paths) lines.push(...(await checkPath(resolveToolPath(rawPath, session), session, signal)))
      return lines.join('\n')
    },
  }
}

function isPathList(paths: unknown): paths is string[] {
  return (
    Array.isArray(paths) &&
    paths.length > 0 &&
    paths.length <= MAX_PATHS &&
    paths.every((path) => typeof path === 'string')
  )
}
