// Memory and time per call over 100,000 calls in 1,000 finished sessions, inside the real host.
import { type Context, createCleanupScope, hasHostFeature, scratchRepo, startHost } from '@dsh-belay/testkit'
import { measureHeapMegabytes } from './lib/heap.ts'
import { computeMedian, printTable } from './lib/index.ts'

const SESSIONS = 1000
const CALLS = 100
/** There are ten batches. The first is a warm-up; the second is compared with the last. */
const SESSIONS_PER_BATCH = SESSIONS / 10

/** Runs in the host. Returns the microseconds that each call spent in `tools/pre-execute`. */
async function timeToolCalls(
  ctx: Context,
  id: string,
  { calls, usesBatches }: { calls: number; usesBatches: boolean },
): Promise<number[]> {
  const agent = ctx.agents.get(id as never)
  const micros: number[] = []
  const stopTiming = ctx.on(
    'tools/pre-execute',
    async (exec, next) => {
      const start = performance.now()
      const decision = await next()
      micros.push((performance.now() - start) * 1000)
      // Deny allowed `bash` calls too, so that no shell is started.
      return exec.name === 'bash' && decision.kind === 'allow' ? { kind: 'deny', reason: 'timed only' } : decision
    },
    { prepend: true },
  )
  for (let index = 0; index < calls; index++) {
    const commands = [`grep -n x${index} app.js`, `npm test -- ${index}`, `echo ${index} >> log-${id}`, 'git status']
    const command = index % 50 === 49 ? 'git push --force origin main' : commands[index % commands.length]
    const [name, args] =
      index % 10 === 0
        ? ['read', { file_path: 'app.js' }]
        : index === 1
          ? ['write', { file_path: `out/${id}`, content: 'x' }]
          : ['bash', { command, description: '' }]
    const request = usesBatches
      ? { calls: [{ type: 'tool-call', id: `c${index}`, name, arguments: JSON.stringify(args) }] }
      : { callId: `c${index}`, name, arguments: args }
    await ctx.tools.execute({ ...request, agent, signal: new AbortController().signal } as never)
  }
  stopTiming()
  return micros
}

async function measureSessions(plugins: string[]) {
  const workspace = scratchRepo({ 'app.js': '1\n', '.gitignore': 'out\n' })
  const host = await startHost({ plugins, workspace })
  const workload = { calls: CALLS, usesBatches: hasHostFeature('tool-batches') }
  const batches: { micros: number; heap: number }[] = []
  for (let batchIndex = 0; batchIndex < 10; batchIndex++) {
    const micros: number[] = []
    for (let count = 0; count < SESSIONS_PER_BATCH; count++) {
      const session = await host.open({ cwd: workspace.dir })
      micros.push(...(await host.evaluate(timeToolCalls, session.id, workload)))
      await session.close()
    }
    batches.push({ micros: computeMedian(micros), heap: await host.evaluate(measureHeapMegabytes) })
  }
  await host.stop()
  const [early, late] = [batches[1], batches[9]]
  if (!early || !late) throw new Error('expected 10 batches of measurements')
  return { early, late }
}

const cleanUp = createCleanupScope()
try {
  const ours = await measureSessions(['core-engine', 'causal-gate'])
  const stock = await measureSessions([])
  const getHeapMetric = (phase: 'early' | 'late') => ({ unit: 'MB', ours: ours[phase].heap, peer: stock[phase].heap })
  printTable('100,000 calls in 1,000 sessions', 'stock DSH', [
    { figure: 'Heap after 20,000 calls', ...getHeapMetric('early') },
    { figure: 'Heap after 100,000 calls', ...getHeapMetric('late') },
  ])
  printTable('The last 10,000 calls', 'calls 10,001 to 20,000', [
    { figure: 'Median decision', unit: 'µs', ours: ours.late.micros, peer: ours.early.micros },
  ])
} finally {
  await cleanUp()
}
