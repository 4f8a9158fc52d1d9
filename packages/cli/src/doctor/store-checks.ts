import { accessSync, constants, existsSync, globSync, statfsSync, statSync } from 'node:fs'
import { type Diagnostic, formatCount, getErrorMessage } from '@dsh-belay/core-engine/internal'
import type { Terminal } from '../terminal.ts'

const MIN_FREE_BYTES = 100 * 1024 ** 2
const GROUP_AND_OTHERS = 0o077
const BUSY_TIMEOUT_MS = 10_000

export function checkStore({ directories: { store } }: Terminal): Diagnostic[] {
  if (!existsSync(store)) return [{ level: 'ok', text: `${store} will be created on first use.` }]
  if (!statSync(store).isDirectory())
    return [{ level: 'problem', text: `${store} is not a directory.`, fix: 'Move it away.' }]
  const databases = globSync('*.db', { cwd: store }).map((name) => `${store}/${name}`)
  const diagnostics: Diagnostic[] = []
  const unwritablePath = [store, ...databases].find((path) => !isWritable(path))
  if (unwritablePath) {
    const text = `${unwritablePath} cannot be written, so no checkpoint can be saved.`
    diagnostics.push({ level: 'problem', text, fix: `Make it yours and writable: chmod -R u+rwX "${store}"` })
  }
  if (process.platform !== 'win32' && statSync(store).mode & GROUP_AND_OTHERS) {
    const text = `Other users can open ${store}, and checkpoints hold copies of your files.`
    diagnostics.push({ level: 'warning', text, fix: `chmod 700 "${store}"` })
  }
  const { bavail, bsize } = statfsSync(store)
  if (bavail * bsize < MIN_FREE_BYTES)
    diagnostics.push({ level: 'warning', text: `The disk of ${store} has under 100 MB free.`, fix: 'Free some space.' })
  for (const path of unwritablePath ? [] : databases) {
    const corruption = findCorruption(path)
    const fix = 'Stop DSH. Restore the file from a backup, or move it away to start without its records.'
    if (corruption) diagnostics.push({ level: 'problem', text: `${path} is damaged: ${corruption}`, fix })
  }
  const text = `${store} is private and writable, with ${formatCount(databases.length, 'intact database')}.`
  return diagnostics.length > 0 ? diagnostics : [{ level: 'ok', text }]
}

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK | constants.W_OK)
    return true
  } catch {
    return false
  }
}

function findCorruption(path: string): string | undefined {
  const { DatabaseSync } = process.getBuiltinModule('node:sqlite')
  let database: InstanceType<typeof DatabaseSync> | undefined
  try {
    database = new DatabaseSync(path, { readOnly: true, timeout: BUSY_TIMEOUT_MS })
    const result = String(database.prepare('PRAGMA quick_check(1)').get()?.quick_check)
    return result === 'ok' ? undefined : result
  } catch (error) {
    return getErrorMessage(error)
  } finally {
    database?.close()
  }
}
