// The plugin that `belay doctor --probe` adds to the scratch profile. It runs inside DSH.
import { writeFileSync } from 'node:fs'
import { type NetConnectOpts, Socket } from 'node:net'

export interface ProbePluginConfig {
  modelPort: number
  /** Receives the package names of the active rows, as a JSON array. */
  reportPath: string
  /** For an application that would keep running, such as web. */
  exitAfterBoot: boolean
}

interface ProbeContext {
  loader: { await(): Promise<void>; entries(): Iterable<{ options: { name: string }; fiber?: { state: number } }> }
  provide(service: string, value: unknown): void
}

const FIBER_ACTIVE = 2
/** Leaves time for a plugin's asynchronous start-up work to crash the host. */
const EXIT_DELAY_MS = 500

export const name = 'belay-probe'
export const inject = ['loader']

export function apply(ctx: ProbeContext, { modelPort, reportPath, exitAfterBoot }: ProbePluginConfig): void {
  restrictConnections(modelPort)
  // core-engine's row injects this, so that no Belay plugin starts before connections are restricted.
  ctx.provide('belayProbe', {})
  const { loader } = ctx
  const writeReport = () => {
    const activeEntries = [...loader.entries()].filter(({ fiber }) => fiber?.state === FIBER_ACTIVE)
    writeFileSync(reportPath, JSON.stringify(activeEntries.map(({ options }) => options.name)))
    if (exitAfterBoot) setTimeout(() => process.exit(0), EXIT_DELAY_MS)
  }
  // DSH reports a failed boot itself.
  loader.await().then(writeReport, () => {})
}

/** The user's settings can name providers and webhooks, on loopback too. Only the scripted model may be reached. */
function restrictConnections(modelPort: number): void {
  const { connect } = Socket.prototype
  Socket.prototype.connect = function (this: Socket, ...args: unknown[]) {
    const [first, second] = args.flat()
    const options = typeof first === 'object' ? (first as NetConnectOpts) : { port: first, host: second }
    const { host, port, path } = options as { host?: unknown; port?: unknown; path?: unknown }
    const isAllowed = port === undefined ? path !== undefined : host === '127.0.0.1' && Number(port) === modelPort
    if (isAllowed) return Reflect.apply(connect, this, args)
    process.nextTick(() => this.destroy(new Error(`The Belay probe refused a connection to ${host}:${port}.`)))
    return this
  }
}
