import {
  cpSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { TELEMETRY_DISABLED_ENV } from '@dsh-belay/scripted-model'
import { computeDigest, ensureCacheEntry } from '../cache.ts'
import { packPackages, TOOL_ENV } from '../packages.ts'
import { runProcessOrThrow } from '../process.ts'
import { DSH_BIN, DSH_VERSION, getDshCommand, hasHostFeature } from './dsh.ts'

export type Profile = 'headless' | 'web'

async function ensureCachedProfile(profile: Profile, plugins: string[]): Promise<string> {
  const tarballs = await packPackages(plugins)
  const home = await ensureCacheEntry(
    `home-${computeDigest([DSH_BIN, DSH_VERSION, profile, ...tarballs].join())}`,
    async (dir) => {
      const runDsh = (...args: string[]) =>
        runProcessOrThrow(...getDshCommand(args), {
          cwd: dir,
          env: { ...TOOL_ENV, ...TELEMETRY_DISABLED_ENV, DSH_HOME: dir },
        })
      await runDsh('plugin', '--profile', profile, 'add', '--prefer-offline', ...tarballs)
      // Composing the profile links the host's packages next to it, where the installed plugins resolve them.
      await runDsh('--profile', profile, '--dump-config')
    },
  )
  return join(home, 'profiles', profile)
}

function hardLinkTree(source: string, target: string): void {
  mkdirSync(target)
  for (const entry of readdirSync(source, { withFileTypes: true })) {
    const [sourcePath, targetPath] = [join(source, entry.name), join(target, entry.name)]
    if (entry.isDirectory()) hardLinkTree(sourcePath, targetPath)
    else if (entry.isSymbolicLink()) symlinkSync(readlinkSync(sourcePath), targetPath)
    else linkSync(sourcePath, targetPath)
  }
}

/** Creates `profile` in `dshHome` with exactly `plugins`, by copying a cached installation and sharing its modules. */
export async function installProfile(dshHome: string, profile: Profile, plugins: string[]): Promise<void> {
  const target = join(dshHome, 'profiles', profile)
  const installed = plugins.length > 0 ? await ensureCachedProfile(profile, plugins) : undefined
  const [targetModules, originFile] = [join(target, 'node_modules'), join(target, '.testkit-origin')]
  // Another host may be running from this profile.
  if (installed === (existsSync(originFile) ? readFileSync(originFile, 'utf8') : undefined)) return
  for (const path of [targetModules, originFile, join(target, 'package.json')])
    rmSync(path, { force: true, recursive: true })
  if (!installed) return
  const sourceModules = join(installed, 'node_modules')
  cpSync(installed, target, { recursive: true, force: false, filter: (source) => source !== sourceModules })
  // DSH 0.4 provides its packages only to files whose real path is in the profile. A symlink is faster where it works.
  if (hasHostFeature('profile-scoped-imports')) hardLinkTree(sourceModules, targetModules)
  else symlinkSync(sourceModules, targetModules, 'junction')
  writeFileSync(originFile, installed)
}
