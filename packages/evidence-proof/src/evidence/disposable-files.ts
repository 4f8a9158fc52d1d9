import { defineSessionState, type FileChange, type Invocation, type ToolCallContext } from '@dsh-belay/core-engine/api'
import { type CommandStep, dependsOnFileContents, identifyChecks } from '@dsh-belay/core-engine/checks'
import { getChangedTargets, resolvePath, toRelativePath } from '@dsh-belay/core-engine/internal'
import { listUnknownPrograms } from './project-runners.ts'

/** Tracks the session's own files that no check reads, so that cleaning them up makes no run stale. */

const MAX_PATHS = 200
const INTERPRETER = /^(?:python[\d.]*|node|tsx|ts-node|deno|bun|ruby|php|perl|go|(?:ba|z)?sh|pwsh)$/
const SCRIPT_LOCATION = /^(?:scripts\/)?[^/]+$/

const disposableState = defineSessionState('evidence-proof.disposable', () => ({
  /** Files that the session created where a one-off script would be. */
  scriptCandidates: [] as string[],
  /** Reports that a check wrote, and candidates that the session ran as programs. */
  paths: [] as string[],
}))

type Session = ToolCallContext['session']

const appendPaths = (paths: string[], added: string[]) => [...new Set([...paths, ...added])].slice(-MAX_PATHS)
const isCheck = (invocation: Invocation) => identifyChecks(invocation).some(({ kind }) => dependsOnFileContents(kind))

/** Records the disposable files of `call`, by their absolute paths. `steps` are the programs that it ran. */
export function recordDisposableFiles(
  session: Session,
  { call, steps, changes }: { call: ToolCallContext; steps: readonly CommandStep[]; changes: readonly FileChange[] },
): void {
  const createdPaths = changes.filter(({ kind }) => kind === 'created').map(({ path }) => path)
  const unknownPrograms = listUnknownPrograms(steps)
  // An unknown program may generate source code that the check then reads.
  const checkOutputs = steps.some(isCheck) && unknownPrograms.length === 0 ? listCheckOutputs(call, createdPaths) : []
  const scriptPaths = unknownPrograms.flatMap(({ program, args, cwd }) => {
    const operand = args.find((arg) => !arg.startsWith('-') && arg !== 'run')
    return operand !== undefined && INTERPRETER.test(program) ? [resolvePath(cwd, operand)] : []
  })
  disposableState.update(session, (state) => {
    const candidates = createdPaths.filter((path) =>
      SCRIPT_LOCATION.test(toRelativePath(session.places.workspace, path)),
    )
    state.scriptCandidates = appendPaths(state.scriptCandidates, candidates)
    const scripts = scriptPaths.filter((path) => state.scriptCandidates.includes(path))
    state.paths = appendPaths(state.paths, [...checkOutputs, ...scripts])
  })
}

export function isDisposableFile(session: Session, path: string): boolean {
  return disposableState.get(session).paths.includes(path)
}

/** Returns `createdPaths`, unless a command other than a check wrote files, as in `cp a.py b.py && pytest`. */
function listCheckOutputs({ effects }: ToolCallContext, createdPaths: string[]): string[] {
  const hasOtherWriter = effects.some(
    (effect) =>
      getChangedTargets(effect).length > 0 &&
      effect.kind !== 'delete' &&
      !/^(?:tee|mkdir)$/.test(effect.by.program) &&
      !isCheck(effect.by),
  )
  return hasOtherWriter ? [] : createdPaths
}
