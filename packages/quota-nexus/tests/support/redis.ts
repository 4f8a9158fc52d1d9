import { once } from 'node:events'
import { createServer } from 'node:net'
import { requireProgram, scratchDir, spawnProcess } from '@dsh-belay/testkit'
import { createClient } from '@redis/client'
import { pollUntil } from './host.ts'

async function findFreePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

export async function startRedis(test, extraArgs = []) {
  const program = requireProgram(test, 'redis-server', 'valkey-server')
  const [port, password] = [await findFreePort(), 'team-password']
  const args = ['--bind', '127.0.0.1', '--port', String(port), '--requirepass', password, '--save', '', ...extraArgs]
  let server
  const redis = {
    password,
    port,
    async sendCommand(...command) {
      const client = await createClient({ url: redis.url, RESP: 2, maintNotifications: 'disabled' }).connect()
      return client.sendCommand(command.map(String)).finally(() => client.destroy())
    },
    url: `redis://:${password}@127.0.0.1:${port}`,
    async start() {
      server = spawnProcess(program, args, { cwd: scratchDir().dir, env: process.env })
      await pollUntil(() => server.output.stdout).toContain('Ready to accept')
    },
    stop: () => server.kill('SIGKILL'),
    freeze: () => server.child.kill('SIGSTOP'),
  }
  await redis.start()
  return redis
}

/** Starts three masters, each with a third of the slots. */
export async function startRedisCluster(test) {
  const nodes = []
  for (const [firstSlot, lastSlot] of [
    [0, 5460],
    [5461, 10_922],
    [10_923, 16_383],
  ]) {
    const busPort = await findFreePort()
    const node = await startRedis(test, ['--cluster-enabled', 'yes', '--cluster-port', String(busPort)])
    await node.sendCommand('CLUSTER', 'ADDSLOTSRANGE', firstSlot, lastSlot)
    for (const other of nodes) await other.sendCommand('CLUSTER', 'MEET', '127.0.0.1', node.port, busPort)
    nodes.push(node)
  }
  for (const node of nodes) await pollUntil(() => node.sendCommand('CLUSTER', 'INFO')).toContain('cluster_state:ok')
  return nodes
}
