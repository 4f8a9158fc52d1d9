import type { Host } from '@dsh-belay/core-engine/api'
import type { SandboxRunner } from '../critical-paths/sandbox-runner.ts'

const MAX_OUTPUT_BYTES = 8 * 2 ** 20

/** Verifiers execute repository code, so they are sandboxed even in a session with full access. */
export function createSandboxRunner(host: Pick<Host, 'runSandboxed'>, timeoutMs: number): SandboxRunner {
  return async ({ workspace, mayWriteWorkspace, ...request }) => {
    const result = await host.runSandboxed({
      ...request,
      workdir: workspace,
      timeoutMs,
      stdoutMaxBytes: MAX_OUTPUT_BYTES,
      sandboxPolicy: { mode: mayWriteWorkspace ? 'workspace-write' : 'read-only', workspaceRoot: workspace },
    })
    if (!result) throw new Error('this host has no sandbox to run the verifier in')
    if (result.timedOut) throw new Error(`the verifier did not finish within ${result.timeoutMs / 1000} s`)
    if (result.aborted || result.exitCode === null) throw new Error('the verifier was stopped')
    return { exitCode: result.exitCode, stdout: result.stdout.text, stderr: result.stderr.text }
  }
}
