import { lstatSync, mkdirSync, readFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { registerCleanup, scratchDir } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { DirectoryWatcher } from '../../src/workspace/directory-watcher.ts'

it.runIf(process.platform === 'linux')('reports no overflow after rescans of unchanged directories', async () => {
  const root = scratchDir()
  const paths = Array.from({ length: 500 }, (_, index) => root.path(String(index)))
  for (const path of paths) mkdirSync(path)
  await setTimeout(50)
  const watcher = new DirectoryWatcher()
  registerCleanup(() => watcher.close())
  const statsByDirectory = new Map(paths.map((path) => [path, lstatSync(path)]))
  const maxEventCount = Number(readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'))
  for (let count = 0; count < maxEventCount; count += paths.length) await watcher.watchDirectories(statsByDirectory)
  root.write({ '0/file': '' })
  expect(await watcher.collectChangedPaths()).toEqual([root.path('0/file')])
})
