import { stripVTControlCharacters } from 'node:util'
import type { Host, SessionDirectories } from '@dsh-belay/core-engine/api'
import { identifyChecks, parseTestOutput } from '@dsh-belay/core-engine/checks'
import {
  formatCodeBlock,
  getErrorMessage,
  PathGlob,
  redactSecrets,
  toSingleLine,
} from '@dsh-belay/core-engine/internal'
import type { EvidenceProofConfig } from '../config.ts'
import { describeRun, getReportDetails } from '../evidence/check-runs.ts'
import { formatEvidenceText } from '../messages.ts'
import type { CheckRun } from '../store/entries.ts'

const MAX_OUTPUT_BYTES = 8 * 2 ** 20
const MAX_SHOWN_LENGTH = 4000

export interface DoneWhenRequest {
  command: string
  workspace: string
  timeoutMs: number
  signal?: AbortSignal | undefined
}

export interface DoneWhenResult {
  /** Absent if the command could not be run. */
  run?: CheckRun
  /** One sentence, if the command did not pass. */
  problem?: string
  /** The end of the output, as a code block. */
  output?: string
}

/** Returns the `doneWhen` command for a session: in a map, that of the first glob that covers its workspace or project. */
export function resolveDoneWhen(
  { doneWhen }: EvidenceProofConfig,
  directories: SessionDirectories,
): string | undefined {
  if (typeof doneWhen !== 'object') return doneWhen
  const { workspace, project = workspace, home } = directories
  const coversWorkspace = (glob: string) =>
    [workspace, project].some((path) => new PathGlob(glob, { workspace: '/', home }).coversPath(path))
  return Object.entries(doneWhen).find(([glob]) => coversWorkspace(glob))?.[1]
}

/** The command runs repository code, so it is sandboxed even in a session with full access. */
export async function runDoneWhen(
  host: Pick<Host, 'runSandboxed'>,
  { command, workspace, timeoutMs, signal }: DoneWhenRequest,
): Promise<DoneWhenResult> {
  const shownCommand = toSingleLine(redactSecrets(command), 120)
  const sandboxPolicy = { mode: 'workspace-write', workspaceRoot: workspace } as const
  const result = await host
    .runSandboxed({ command, workdir: workspace, timeoutMs, stdoutMaxBytes: MAX_OUTPUT_BYTES, sandboxPolicy, signal })
    .catch(getErrorMessage)
  if (typeof result !== 'object' || result.aborted) {
    const reason =
      typeof result === 'object'
        ? formatEvidenceText('done-when-cause.cancelled')
        : (result ?? formatEvidenceText('done-when-cause.no-sandbox'))
    return { problem: formatEvidenceText('done-when-problem.not-run', { command: shownCommand, cause: reason }) }
  }
  const streams = [result.stdout.text, result.stderr.text].map((text) =>
    redactSecrets(stripVTControlCharacters(text)).trim(),
  )
  const report = parseTestOutput(streams.join('\n'), command)
  const [program = '', ...args] = command.trim().split(/\s+/)
  const [check] = report.result || /[;&|]/.test(command) ? [] : identifyChecks({ program, args })
  // A pipe in the command can hide a failure, and a selection of no tests can exit with 0.
  const hasFailed = result.exitCode !== 0 || result.timedOut || (report.failing && report.hasSummary)
  const run: CheckRun = {
    kind: check?.kind ?? 'tests',
    scope: [],
    command: shownCommand,
    cwd: workspace,
    at: Date.now(),
    result: hasFailed ? 'failed' : report.result === 'empty' ? 'empty' : 'passed',
    ...getReportDetails(report),
    changedSince: [],
  }
  if (run.result === 'passed') return { run }
  const problem = result.timedOut
    ? formatEvidenceText('done-when-problem.timeout', {
        command: shownCommand,
        seconds: String(result.timeoutMs / 1000),
      })
    : formatEvidenceText('done-when-problem.run', { run: describeRun(run) })
  return {
    run,
    problem,
    output: formatCodeBlock(
      streams
        .map((text) => text.slice(-MAX_SHOWN_LENGTH))
        .join('\n')
        .trim(),
    ),
  }
}
