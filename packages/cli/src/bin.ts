#!/usr/bin/env node
import module from 'node:module'

if (Number.parseInt(process.versions.node, 10) < 26) {
  console.error(`belay: Node ${process.versions.node} is too old. Belay needs Node 26 or later.`)
  process.exit(1)
}

// Compilation dominates the run time of a short command.
module.enableCompileCache()
const { main } = await import('./main.ts')
await main(process.argv.slice(2))
