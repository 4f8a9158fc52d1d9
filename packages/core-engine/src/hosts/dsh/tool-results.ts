import type { ToolExecutionResult } from '@deepseek-ai/dsh-tools'
import type { ToolResult } from '../../pipeline/tool-call-lifecycle.ts'

/** The fields of a shell, terminal or job tool's result that describe how the command exited. */
interface ShellResultValue {
  kind?: string
  exitCode?: number | null
  timedOut?: boolean
  aborted?: boolean
  jobId?: string
  job?: { id?: string; kind?: string; status?: string; detail?: string }
}

type ExitStatus = Pick<ToolResult, 'status' | 'exitCode' | 'jobId'>

const COMMAND_TOOLS = new Set(['bash', 'pwsh', 'terminal_send'])
const COMMAND_JOBS = new Set(['bash', 'pwsh', 'pty-send'])
const TRAILER_LENGTH = 300
/** The last line of a persistent shell's result: bash in DSH 0.4, then pwsh and bash in DSH 0.1. */
const EXIT_TRAILER = /\[(?:Command finished with exit code|exit code:) (-?\d+)]\s*$/
const RESET_TRAILER = /(?:\[shell exited: code (-?\d+)]\n)?The persistent \w+ shell was reset;[^\n]*$/

export function joinTextBlocks(content: readonly { type: string; text?: string }[]): string {
  return content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n')
}

/** The host treats a non-zero exit as a success, and each shell tool reports the exit code differently. */
export function parseToolResult(tool: string, result: Readonly<ToolExecutionResult>, wasExecuted: boolean): ToolResult {
  const text = joinTextBlocks(result.content)
  if (!result.isError) return { ...readExitStatus(tool, result.value), text, value: result.value }
  const errorCode = result.error.info?.code
  return { status: wasExecuted ? 'crashed' : 'refused', text, ...(errorCode !== undefined && { errorCode }) }
}

const toExitStatus = (exitCode: number): ExitStatus => ({ status: exitCode === 0 ? 'succeeded' : 'failed', exitCode })

/** A command's status is `unknown` unless the result states it. */
function readExitStatus(tool: string, value: unknown): ExitStatus {
  const { kind, exitCode, timedOut, aborted, jobId, job } = (value ?? {}) as ShellResultValue
  if (tool === 'job_output' && job?.id !== undefined) return { ...readJobStatus(job), jobId: job.id }
  if (!COMMAND_TOOLS.has(tool)) return { status: 'succeeded' }
  if (typeof value === 'string') return readTrailer(value.slice(-TRAILER_LENGTH))
  if (jobId !== undefined && kind !== 'foreground') return { status: 'started', jobId }
  // A signal leaves `exitCode` null.
  if (timedOut || aborted || exitCode === null) return { status: 'failed' }
  return typeof exitCode === 'number' ? toExitStatus(exitCode) : { status: 'unknown' }
}

function readJobStatus({ kind = '', status, detail = '' }: NonNullable<ShellResultValue['job']>): ExitStatus {
  const exitCode = /^exit code: (-?\d+)/.exec(detail)?.[1]
  if (exitCode !== undefined) return toExitStatus(Number(exitCode))
  if (status === 'running' || status === 'stopping') return { status: 'started' }
  if (status === 'killed' || status === 'failed') return { status: 'failed' }
  return { status: status === 'completed' && !COMMAND_JOBS.has(kind) ? 'succeeded' : 'unknown' }
}

function readTrailer(trailer: string): ExitStatus {
  const reset = RESET_TRAILER.exec(trailer)
  const exitCode = (reset ?? EXIT_TRAILER.exec(trailer))?.[1]
  if (exitCode !== undefined) return toExitStatus(Number(exitCode))
  // A reset without an exit code follows a timeout or a signal.
  return { status: reset ? 'failed' : 'unknown' }
}
