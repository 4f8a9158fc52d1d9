import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { registerCleanup } from './cleanup.ts'

export interface ProcessResult {
  /** `null` when a signal ended the process. */
  exitCode: number | null
  stdout: string
  stderr: string
}

export interface RunningProcess {
  child: ChildProcess
  /** The value of `performance.now()` at spawn. */
  startedAt: number
  /** The output received so far. */
  output: Pick<ProcessResult, 'stdout' | 'stderr'>
  exited: Promise<ProcessResult>
  kill(signal: NodeJS.Signals): Promise<ProcessResult>
}

export interface ProcessOptions {
  cwd: string
  env: NodeJS.ProcessEnv
  stdin?: string | Uint8Array | undefined
  /** Opens Node's message channel to the child. */
  ipc?: boolean
}

/** Spawns a process and registers a cleanup that kills it when the test ends. */
export function spawnProcess(
  program: string,
  args: string[],
  { cwd, env, stdin, ipc }: ProcessOptions,
): RunningProcess {
  const channel = ipc ? (['ipc'] as const) : []
  const startedAt = performance.now()
  const child = spawn(program, args, {
    cwd,
    env,
    stdio: ['pipe', 'pipe', 'pipe', ...channel],
    serialization: 'advanced',
  })
  const output = { stdout: '', stderr: '' }
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream]?.setEncoding('utf8').on('data', (text: string) => {
      output[stream] += text
    })
  }
  // A child may exit without reading its input.
  child.stdin?.on('error', () => {}).end(stdin)
  const exited = once(child, 'close').then(() => ({ exitCode: child.exitCode, ...output }))
  const kill = (signal: NodeJS.Signals) => {
    child.kill(signal)
    return exited
  }
  registerCleanup(() => kill('SIGKILL'))
  return { child, startedAt, output, exited, kill }
}

/** Runs a process until it exits. Throws with its output if the exit code is not 0. */
export async function runProcessOrThrow(program: string, args: string[], options: ProcessOptions): Promise<void> {
  const { exitCode, stdout, stderr } = await spawnProcess(program, args, options).exited
  if (exitCode !== 0) throw new Error(`testkit: ${program} ${args.join(' ')} failed:\n${stdout}${stderr}`)
}
