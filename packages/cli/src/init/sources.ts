import { copyFileSync, existsSync, globSync, mkdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { sha256, UsageError } from '@dsh-belay/core-engine/internal'
import { type InstalledPlugin, type Profile, SCOPE } from '../profile/profile.ts'
import { VERSION } from '../version.ts'

/** pnpm reads a tarball again on every later change, so the profile keeps its own copies, named by content. */
const TARBALL_DIRECTORY = 'belay-tarballs'

/** Where a plugin comes from. */
export interface PluginSource {
  plugin: string
  /** The argument for `dsh plugin add`. */
  argument: string
  isSatisfiedBy(installed: InstalledPlugin): boolean
  prepare?(profile: Profile): void
}

const getTarballPath = (directory: string, plugin: string) => join(directory, `dsh-belay-${plugin}-${VERSION}.tgz`)

export function hasTarballs(directory: string): boolean {
  return existsSync(getTarballPath(directory, 'core-engine'))
}

export function createRegistrySource(plugin: string): PluginSource {
  return { plugin, argument: `${SCOPE}${plugin}@${VERSION}`, isSatisfiedBy: ({ version }) => version === VERSION }
}

export function createTarballSource(plugin: string, directory: string): PluginSource {
  const tarball = getTarballPath(directory, plugin)
  if (!existsSync(tarball))
    throw new UsageError(`--from: there is no ${tarball}. \`npm run tarballs\` makes it, in dist/tarballs.`)
  const copy = `${TARBALL_DIRECTORY}/${plugin}-${sha256(readFileSync(tarball)).slice(0, 12)}.tgz`
  return {
    plugin,
    argument: `file:${copy}`,
    isSatisfiedBy: ({ spec, version }) => spec === `file:${copy}` && version !== undefined,
    prepare({ dir }) {
      mkdirSync(join(dir, TARBALL_DIRECTORY), { recursive: true })
      copyFileSync(tarball, join(dir, copy))
    },
  }
}

export function removeUnusedCopies(profile: Profile): void {
  const used = profile.listPlugins().map(({ spec }) => spec)
  for (const name of globSync('*.tgz', { cwd: join(profile.dir, TARBALL_DIRECTORY) })) {
    if (!used.some((spec) => spec.endsWith(name))) rmSync(join(profile.dir, TARBALL_DIRECTORY, name))
  }
  if (used.length === 0) rmSync(join(profile.dir, TARBALL_DIRECTORY), { recursive: true, force: true })
}
