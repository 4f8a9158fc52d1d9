import { createRequire } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'

/**
 * Imports a package's built entry, typed by its source:
 * `importBuilt<typeof import('../../packages/core-engine/src/internal.ts')>('core-engine/internal')`.
 */
export function importBuilt<Module>(entry: string): Promise<Module> {
  const [name = entry] = entry.split('/')
  const manifest = join(import.meta.dirname, '../../../packages', name, 'package.json')
  return import(pathToFileURL(createRequire(manifest).resolve(`@dsh-belay/${entry}`)).href)
}
