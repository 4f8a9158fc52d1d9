import { readFileSync, statSync } from 'node:fs'
import type { Session } from '@dsh-belay/core-engine/api'
import { isWithin, resolvePath, toRelativePath, toSingleLine } from '@dsh-belay/core-engine/internal'
import type { SpecApprovalStore } from '../store/spec-approval-store.ts'
import { decodeText } from '../syntax/check.ts'
import { type CriticalPathRule, listFilesRecursively, type ProtectedPaths } from './protected-paths.ts'

const FAILURE_LINE = /error|fail|not ok|expected|:\d+/i
/** The manifest from which each task runner reads its tasks. */
const MANIFESTS: readonly (readonly [RegExp, string])[] = [
  [/\b(?:npm|pnpm|yarn|bun)\b/, 'package.json'],
  [/\bmake\b/, 'Makefile'],
]

interface SpecFiles {
  /** Paths relative to the workspace, including committed files that were deleted. */
  names: string[]
  texts: Map<string, string>
  /** Whether these files define what the command checks, so that a pass can be cached until they change. */
  isCacheable: boolean
}

/** Loads a command's specification: the rule's `specs`, or else the unprotected files that the command names. */
export async function loadSpecFiles(
  { command = '', specPaths, commandPaths: namedPaths }: CriticalPathRule,
  { session, protectedPaths }: { session: Session; protectedPaths: ProtectedPaths },
  approvalStore: SpecApprovalStore,
): Promise<SpecFiles> {
  const { workspace } = session.places
  const toAbsolutePath = (name: string) => resolvePath(workspace, name)
  const toWorkspacePath = (path: string) => toRelativePath(workspace, path)
  const readSpecFiles = (paths: string[], isCacheable: boolean): SpecFiles => {
    const sorted = [...new Set(paths)].sort()
    const texts = new Map(sorted.filter(isFile).map((path) => [toWorkspacePath(path), decodeText(readFileSync(path))]))
    return { names: sorted.map(toWorkspacePath), texts, isCacheable: isCacheable && texts.size > 0 }
  }
  if (specPaths.length > 0) {
    const existingPaths =
      listFilesRecursively(workspace, (directory) => specPaths.some((glob) => glob.mayMatchWithin(directory))) ?? []
    const committed = (await approvalStore.listCommittedPaths(session)).map(toAbsolutePath)
    return readSpecFiles(
      [...existingPaths, ...committed].filter((path) => specPaths.some((glob) => glob.coversPath(path))),
      true,
    )
  }
  const named = namedPaths.filter((path) => isWithin(path, workspace) && isFile(path) && !protectedPaths.findRule(path))
  const manifests = MANIFESTS.filter(([runner]) => runner.test(command)).map(([, name]) => toAbsolutePath(name))
  return readSpecFiles([...named, ...manifests], named.length > 0)
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile()
  } catch {
    return false
  }
}

/**
 * Returns the exit code and the lines of `output`, with failure lines first, because test runners print passes first.
 */
export function formatFailureLines(output: string, exitCode: number): string[] {
  const lines = output.split('\n').flatMap((line) => toSingleLine(line, 300) || [])
  const getRank = (line: string) => Number(!FAILURE_LINE.test(line))
  return [`exit code ${exitCode}`, ...lines.sort((a, b) => getRank(a) - getRank(b))]
}
