export interface SandboxRequest {
  command: string
  workspace: string
  mayWriteWorkspace?: boolean | undefined
  stdin?: string
  env?: Record<string, string>
  signal?: AbortSignal | undefined
}

/** Runs a command to completion. Throws if there is no sandbox, or the command times out or is aborted. */
export type SandboxRunner = (request: SandboxRequest) => Promise<{ exitCode: number; stdout: string; stderr: string }>
