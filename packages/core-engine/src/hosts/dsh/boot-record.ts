import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, dirname } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-tools'
import type { BootFailureRecord } from './load-guard/failure.ts'
import { readServiceRequirements } from './load-guard/host-apis.ts'
import { getPluginName, type Loader, listPluginEntries } from './load-guard/loader-state.ts'

/** The host's version and missing services at a profile's last boot, for `belay doctor`. */
export interface BootRecord {
  version: 1
  dsh?: string
  missing: readonly string[]
  /** The tools that were offered to the model or called on this DSH version, except those that a plugin describes. */
  tools?: readonly string[]
}

const getBootRecordPath = (storeDirectory: string, profile: string) => `${storeDirectory}/boots/${profile}.json`

export function readBootRecord(storeDirectory: string, profile: string): BootRecord | undefined {
  return readRecord<BootRecord>(getBootRecordPath(storeDirectory, profile))
}

/** The plugins that failed to load at the profile's last boot or live reload. */
export function readBootFailures(storeDirectory: string, profile: string): BootFailureRecord['failures'] {
  return readRecord<BootFailureRecord>(`${storeDirectory}/boot-failures/${profile}.json`)?.failures ?? []
}

function readRecord<Content extends { version: 1 }>(path: string): Content | undefined {
  try {
    const record: Content = JSON.parse(readFileSync(path, 'utf8'))
    return record.version === 1 ? record : undefined
  } catch {
    return undefined
  }
}

export async function recordBoot(ctx: Context, storeDirectory: string): Promise<void> {
  const { baseUrl } = ctx as { baseUrl?: string }
  const loader = ctx.get('loader') as Loader | undefined
  if (!baseUrl || !loader) return
  try {
    // A service is known to be missing only after every row has started.
    await loader.await()
    const profileDirectory = fileURLToPath(baseUrl)
    const profile = basename(profileDirectory)
    const requirements = listPluginEntries(loader).flatMap((entry) =>
      readServiceRequirements(profileDirectory, getPluginName(entry)),
    )
    const missingServices = [...new Set(requirements.map(({ service }) => service))].filter((name) => !ctx.get(name))
    const dsh = readHostVersion(ctx, baseUrl)
    const previous = readBootRecord(storeDirectory, profile)
    const tools = new Set(previous?.dsh === dsh ? previous?.tools : [])
    const save = () =>
      saveRecord(storeDirectory, profile, {
        version: 1,
        ...(dsh && { dsh }),
        missing: missingServices,
        tools: [...tools],
      })
    save()
    watchToolNames(ctx, (names) => {
      const added = names.filter((name) => !tools.has(name) && !ctx.get('belay')?.getToolDescriber(name))
      for (const name of added) tools.add(name)
      if (added.length > 0) save()
    })
  } catch {
    // The load guard or the host reports a failed boot.
  }
}

/** The registry cannot list them: web registers tools for each session, and Code Mode hides all but `run_code`. */
function watchToolNames(ctx: Context, listener: (names: readonly string[]) => void): void {
  ctx.on('llm/stream', ({ tools = [] }, next) => {
    listener(tools.map(({ name }) => name))
    return next()
  })
  ctx.on('tools/result', ({ name }, { isError }) => {
    // A name that the model invented ends in an error.
    if (!isError) listener([name])
  })
}

function saveRecord(storeDirectory: string, profile: string, record: BootRecord): void {
  const text = JSON.stringify(record)
  if (text === JSON.stringify(readBootRecord(storeDirectory, profile))) return
  const path = getBootRecordPath(storeDirectory, profile)
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    writeFileSync(`${path}.${process.pid}`, text, { mode: 0o600 })
    renameSync(`${path}.${process.pid}`, path)
  } catch {
    // `belay doctor` reports a store that cannot be written.
  }
}

function readHostVersion(ctx: Context, profileUrl: string): string | undefined {
  // DSH 0.1 has no `profileContext`.
  const profileContext = ctx.get('profileContext') as { runtimeVersion?: string } | undefined
  try {
    return profileContext?.runtimeVersion ?? createRequire(profileUrl)('@deepseek-ai/dsh/package.json').version
  } catch {
    return undefined
  }
}
