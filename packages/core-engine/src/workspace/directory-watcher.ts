import { mkdtempSync, readFileSync, rmSync, type Stats, statfsSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { Worker } from 'node:worker_threads'
import { getOrCreate } from '../util/maps.ts'
import { decodePath, toFsPath, toPathBytes } from './path-bytes.ts'
import { getStatKey, isStatCacheable } from './scan/file-version.ts'

const REPLY_TIMEOUT_MS = 10_000
/** Leaves most of the user's inotify quota to other programs. */
const MAX_WATCH_QUOTA_RATIO = 0.25
/** `statfs` types on which every write passes through this kernel: ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS. */
const LOCAL_FILE_SYSTEMS = new Set([0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010])

/**
 * A worker has its own inotify queue, so its event count bounds that queue's length. libuv discards the kernel's
 * overflow event. The queue is ordered, so the event of a barrier file arrives after all earlier events.
 * That file is renamed, which is several times faster than creating and deleting one.
 * Paths cross the thread boundary as Latin-1 strings, which preserves their bytes.
 */
const WORKER_SOURCE = `
const { renameSync, watch, writeFileSync } = process.getBuiltinModule('node:fs')
const { parentPort, workerData: { barrierDirectory, maxEventCount } } = process.getBuiltinModule('node:worker_threads')
const watchers = new Map()
let paths = new Set(), eventCount = 0, barrierCount = 0, awaitedBarrier
writeFileSync(barrierDirectory + '/' + barrierCount, '')
watch(barrierDirectory, (_, name) => {
  if (name !== awaitedBarrier) return
  awaitedBarrier = undefined
  parentPort.postMessage({ paths: [...paths], isComplete: eventCount < maxEventCount })
  paths = new Set()
  eventCount = 0
})
function replaceWatcher(directory, watcher) {
  if (watchers.has(directory)) eventCount++
  watchers.get(directory)?.close()
  if (watcher) watchers.set(directory, watcher)
  else watchers.delete(directory)
}
function tryWatch(directory) {
  try {
    const watcher = watch(Buffer.from(directory, 'latin1'), { encoding: 'latin1' }, (_, name) => {
      if (++eventCount < maxEventCount) paths.add(name ? directory + '/' + name : directory)
    })
    replaceWatcher(directory, watcher.on('error', () => { eventCount = maxEventCount }))
    return true
  } catch {
    return false
  }
}
parentPort.on('message', ({ operation, directories }) => {
  if (operation === 'unwatch') for (const directory of directories) replaceWatcher(directory)
  else if (operation === 'watch') parentPort.postMessage({ paths: directories.filter((path) => !tryWatch(path)) })
  else {
    awaitedBarrier = String(barrierCount + 1)
    renameSync(barrierDirectory + '/' + barrierCount++, barrierDirectory + '/' + awaitedBarrier)
  }
})`

interface Reply {
  paths: string[]
  isComplete?: boolean
}

const toWorkerPath = (path: string) => toPathBytes(path).toString('latin1')
const fromWorkerPath = (path: string) => decodePath(Buffer.from(path, 'latin1'))
const readInotifyLimit = (name: string) => Number(readFileSync(`/proc/sys/fs/inotify/${name}`, 'utf8'))

/** Reports the changed entries of directories, or that it cannot. Callers must await each method before the next. */
export class DirectoryWatcher {
  /** The stat key that each directory had when it was watched, or `undefined` if that was too recent to rely on. */
  readonly #watchedDirectories = new Map<string, string | undefined>()
  readonly #isLocalByDevice = new Map<number, boolean>()
  #worker: Worker | undefined
  #barrierDirectory: string | undefined
  #maxWatchCount = 0
  #resolveReply: ((reply?: Reply) => void) | undefined
  #hasFailed = false
  /** The worker starts with the first watch, so that it does not compete with the host's start-up. */
  #mayStartWorker: boolean

  /** Without inotify, no directory is ever watched. */
  constructor(isEnabled = process.platform === 'linux') {
    this.#mayStartWorker = isEnabled
  }

  #startWorker(): void {
    this.#mayStartWorker = false
    try {
      this.#maxWatchCount = readInotifyLimit('max_user_watches') * MAX_WATCH_QUOTA_RATIO
      const maxEventCount = readInotifyLimit('max_queued_events') / 2
      this.#barrierDirectory = mkdtempSync(`${tmpdir()}/belay-watch-`)
      const workerData = { barrierDirectory: this.#barrierDirectory, maxEventCount }
      this.#worker = new Worker(WORKER_SOURCE, { eval: true, execArgv: [], workerData })
      this.#worker.on('message', (reply: Reply) => this.#resolveReply?.(reply))
      this.#worker.on('error', () => this.close()).unref()
    } catch {
      this.close()
    }
  }

  isWatching(directory: string): boolean {
    return this.#watchedDirectories.has(directory)
  }

  /** Call this before listing the directories. */
  async watchDirectories(statsByDirectory: ReadonlyMap<string, Stats>): Promise<void> {
    if (this.#mayStartWorker) this.#startWorker()
    const keyByDirectory = new Map<string, string | undefined>()
    for (const [directory, stats] of this.#worker ? statsByDirectory : []) {
      const key = `${stats.dev}:${getStatKey(stats)}`
      // Replacing a watch counts as an event, so replacing all of a large tree would look like an overflow.
      if (this.#watchedDirectories.get(directory) === key) continue
      this.#watchedDirectories.delete(directory)
      const hasQuota = this.#watchedDirectories.size + keyByDirectory.size < this.#maxWatchCount
      if (hasQuota && getOrCreate(this.#isLocalByDevice, stats.dev, () => isOnLocalFileSystem(directory)))
        keyByDirectory.set(directory, isStatCacheable(stats) ? key : undefined)
    }
    const reply = keyByDirectory.size > 0 && (await this.#sendRequest('watch', [...keyByDirectory.keys()]))
    if (!reply) return
    for (const [directory, key] of keyByDirectory) this.#watchedDirectories.set(directory, key)
    for (const failedDirectory of reply.paths) this.#watchedDirectories.delete(fromWorkerPath(failedDirectory))
  }

  unwatchDirectory(directory: string): void {
    if (this.#watchedDirectories.delete(directory))
      this.#worker?.postMessage({ operation: 'unwatch', directories: [toWorkerPath(directory)] })
  }

  /** Returns every path that changed since the previous call, or `undefined` if an event may have been missed. */
  async collectChangedPaths(): Promise<string[] | undefined> {
    const reply = this.#worker && (await this.#sendRequest('barrier', []))
    const isComplete = !this.#hasFailed && reply?.isComplete !== false
    this.#hasFailed = false
    return isComplete ? (reply?.paths.map(fromWorkerPath) ?? []) : undefined
  }

  close(): void {
    this.#mayStartWorker = false
    void this.#worker?.terminate()
    this.#worker = undefined
    this.#hasFailed = true
    this.#watchedDirectories.clear()
    this.#resolveReply?.()
    if (this.#barrierDirectory) rmSync(this.#barrierDirectory, { recursive: true, force: true })
  }

  async #sendRequest(operation: 'watch' | 'barrier', directories: readonly string[]): Promise<Reply | undefined> {
    const { promise, resolve } = Promise.withResolvers<Reply | undefined>()
    this.#resolveReply = resolve
    const timer = setTimeout(() => this.close(), REPLY_TIMEOUT_MS)
    this.#worker?.postMessage({ operation, directories: directories.map(toWorkerPath) })
    const reply = await promise
    clearTimeout(timer)
    return reply
  }
}

function isOnLocalFileSystem(directory: string): boolean {
  try {
    return LOCAL_FILE_SYSTEMS.has(statfsSync(toFsPath(directory)).type)
  } catch {
    return false
  }
}
