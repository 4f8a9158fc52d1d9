import { setTimeout } from 'node:timers/promises'
import type { Context } from '@deepseek-ai/cordis'
import type { ScriptedModel } from '@dsh-belay/scripted-model'
import { type BirpcReturn, createBirpc } from 'birpc'
import type { Home } from '../home.ts'
import type { ProcessResult, RunningProcess } from '../process.ts'
import type { DriverCalls, TestCalls } from './driver.ts'
import { type HostApp, type LaunchedHost, type LaunchOptions, launchHost } from './launch.ts'
import { ScriptedUser } from './scripted-user.ts'

/** How long a host with inactive rows has to exit by itself, or to print its warnings. */
const FAILED_BOOT_TIMEOUT_MS = 3000

export type Driver = BirpcReturn<DriverCalls, TestCalls>

export interface Connection extends LaunchedHost {
  driver: Driver
  user: ScriptedUser
}

/** Launches the host with the driver plugin inside, and waits until every plugin has loaded. */
export async function connectToHost(app: HostApp, options: LaunchOptions): Promise<Connection> {
  const pluginFiles = [...(options.pluginFiles ?? []), new URL('driver.ts', import.meta.url)]
  const launched = await launchHost({ ...app, ipc: true }, { ...options, pluginFiles })
  const { child, exited, output } = launched.process
  const user = new ScriptedUser()
  const { promise: ready, resolve, reject } = Promise.withResolvers<string[]>()
  const driver = createBirpc<DriverCalls, TestCalls>(
    { ready: resolve, choose: (question) => user.choose(question) },
    {
      // A message to a dead host is reported through `exited`.
      post: (message) => child.send(message, () => {}),
      on: (listener) => child.on('message', listener),
      timeout: -1,
    },
  )
  const failure = exited.then(({ exitCode, stderr }) => {
    const error = new Error(`testkit: the host exited (${exitCode ?? child.signalCode})\n${stderr}`)
    driver.$close(error)
    throw error
  })
  failure.catch(reject)
  const inactiveRows = await ready
  if (inactiveRows.length > 0 && !options.allowInactiveRows) {
    await Promise.race([failure, setTimeout(FAILED_BOOT_TIMEOUT_MS)])
    throw new Error(`testkit: the host runs with inactive rows: ${inactiveRows.join(', ')}\n${output.stderr}`)
  }
  return { ...launched, driver, user }
}

/** A running DSH process. */
export class Host {
  readonly home: Home
  readonly workspace: string
  readonly model: ScriptedModel
  readonly process: RunningProcess
  protected readonly driver: Driver

  constructor(connection: Connection) {
    this.home = connection.home
    this.workspace = connection.workspace
    this.model = connection.model
    this.process = connection.process
    this.driver = connection.driver
  }

  /** Runs `fn` inside the host. It is serialized as source code, so it can access only its arguments and globals. */
  evaluate<Args extends unknown[], Result>(fn: (ctx: Context, ...args: Args) => Result, ...args: Args) {
    return this.driver.evaluate(fn.toString(), args) as Promise<Awaited<Result>>
  }

  /** Unloads a row, such as `belay-causal-gate`. */
  unload(rowId: string): Promise<void> {
    return this.driver.setDisabled(rowId, true)
  }

  /** Loads an unloaded row again. */
  load(rowId: string): Promise<void> {
    return this.driver.setDisabled(rowId, false)
  }

  /** Shuts the host down gracefully with SIGTERM. */
  stop(): Promise<ProcessResult> {
    return this.process.kill('SIGTERM')
  }

  /** Simulates a crash with SIGKILL. */
  kill(): Promise<ProcessResult> {
    return this.process.kill('SIGKILL')
  }
}
