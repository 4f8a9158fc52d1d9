import { existsSync } from 'node:fs'
import { readFile, stat } from 'node:fs/promises'
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { resolveDshHome } from '../../paths/session-directories.ts'
import type { CredentialOptions } from './belay-service.ts'

const GROUP_AND_OTHER_BITS = 0o077

interface CredentialStore {
  resolve(name: string): Promise<{ value: string; source: string } | undefined>
}

interface LaunchEnvironment {
  get(name: string): { value: string; source: string } | undefined
}

/**
 * Resolves `name` in the host's order. A credential store includes the environment and is authoritative. Without one
 * (headless on 0.4), the source is the launch environment, which includes the `.env` files.
 */
export async function resolveCredential(
  ctx: Context,
  name: string,
  options?: CredentialOptions,
): Promise<string | undefined> {
  const store: CredentialStore | undefined = ctx.get('credentials')
  const environment: LaunchEnvironment | undefined = ctx.get('launchEnvironment')
  const storedValue = !store && options?.includeStoreFile && (await readStoreFile(name))
  if (storedValue) return storedValue
  const credential = store ? await store.resolve(name) : environment?.get(name)
  if (options?.excludeProjectEnv && credential?.source === 'project-env') return undefined
  return credential?.value || undefined
}

/** Reads `refs[name]` from the credential store's default file. Like the store, it rejects a file that others can access. */
async function readStoreFile(name: string): Promise<string | undefined> {
  const path = join(resolveDshHome(), '.credentials.yaml')
  if (!existsSync(path)) return undefined
  if (process.platform !== 'win32' && (await stat(path)).mode & GROUP_AND_OTHER_BITS)
    throw new Error(`${path} is accessible to other users; expected mode 600`)
  const { parseDocument } = await import('yaml')
  // Unlike `parse`, `parseDocument` throws no error that would quote a line with a key.
  const value = parseDocument(await readFile(path, 'utf8')).getIn(['refs', name])
  return typeof value === 'string' ? value : undefined
}
