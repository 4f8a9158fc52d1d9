import type { Context } from '@deepseek-ai/cordis'

export interface SandboxRequest {
  command: string
  workdir: string
  timeoutMs: number
  stdoutMaxBytes: number
  sandboxPolicy: { mode: 'read-only' | 'workspace-write'; workspaceRoot: string }
  stdin?: string
  env?: Record<string, string>
  signal?: AbortSignal | undefined
}

export interface SandboxResult {
  /** `null` if a signal terminated the process. */
  exitCode: number | null
  timedOut: boolean
  aborted: boolean
  /** The effective timeout, after the host's cap. */
  timeoutMs: number
  stdout: { text: string }
  stderr: { text: string }
}

/** 0.1 has `run`; 0.4 has `execute`. */
type ShellService = { sandboxMode: string | undefined; resolve(request: SandboxRequest): unknown } & (
  | { run(spec: unknown): Promise<SandboxResult> }
  | { execute(spec: unknown): Promise<{ result(): Promise<SandboxResult> }> }
)

export async function runSandboxed(ctx: Context, request: SandboxRequest): Promise<SandboxResult | undefined> {
  const shell: ShellService | undefined = ctx.get('shell')
  if (shell?.sandboxMode === undefined) return undefined
  const spec = shell.resolve(request)
  return 'execute' in shell ? (await shell.execute(spec)).result() : shell.run(spec)
}
