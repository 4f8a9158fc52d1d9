// Exits if this Node is older than `engines.node`. It is JavaScript, so that an old Node can run it.
import { createRequire } from 'node:module'

const { engines } = createRequire(import.meta.url)('../package.json')

if (Number.parseInt(process.versions.node, 10) < Number(engines.node.replace('>=', ''))) {
  console.error(`Belay needs Node ${engines.node}, and this is Node ${process.versions.node}.`)
  process.exit(1)
}
