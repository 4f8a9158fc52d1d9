import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { dshHomePath } from '@deepseek-ai/dsh-home-paths'
import { DSH_BIN, DSH_VERSION, getDshCommand, listBundleNames, packPackages } from '@dsh-belay/testkit'
import { getUserPath } from '../user-path.ts'
import { findUserDsh } from './host.ts'

/** A separate profile, so that the user's profiles are not modified. */
const PROFILE = 'belay-demo'
const WEB_APP = '@deepseek-ai/dsh-web-app'

async function installProfile(dshHome: string): Promise<void> {
  const tarballs = await packPackages(listBundleNames())
  const env = { ...process.env, DSH_HOME: dshHome }
  execFileSync(...getDshCommand(['plugin', '--profile', PROFILE, 'add', ...tarballs]), { env, encoding: 'utf8' })

  // DSH starts a new profile with its base bundle alone; the web app goes right after it.
  const file = join(dshHome, 'profiles', PROFILE, 'package.json')
  const manifest: { dsh: { profile: { bundles: string[] } } } = JSON.parse(readFileSync(file, 'utf8'))
  const { bundles } = manifest.dsh.profile
  if (!bundles.includes(WEB_APP)) bundles.splice(1, 0, WEB_APP)
  writeFileSync(file, `${JSON.stringify(manifest, null, 2)}\n`)
}

/** DSH versions store a home in different formats, so only the user's own `dsh` opens the user's home. */
function selectDshHome(): string {
  return DSH_BIN === findUserDsh() ? dshHomePath() : join(`${dshHomePath()}-${PROFILE}`, DSH_VERSION)
}

/** Runs DSH web with every Belay bundle until the user ends it, and returns its exit code. */
export async function openWeb(args: string[]): Promise<number> {
  const dshHome = selectDshHome()
  console.log(`Installing ${listBundleNames().join(', ')} into ${join(dshHome, 'profiles', PROFILE)}…`)
  await installProfile(dshHome)
  if (dshHome !== dshHomePath()) {
    console.log(`DSH ${DSH_VERSION} is not the dsh on your PATH, so it has a separate home, without your saved keys.`)
  }
  console.log('Your other profiles are unchanged. Press Ctrl+C to stop.')

  const env = { ...process.env, DSH_HOME: dshHome, PATH: getUserPath() }
  const dsh = spawn(...getDshCommand(['--profile', PROFILE, ...args]), { env, stdio: 'inherit' })
  // The terminal sends SIGINT to DSH too, and a second signal would abort its graceful shutdown.
  process.on('SIGINT', () => {}).on('SIGTERM', () => dsh.kill())
  await once(dsh, 'exit')
  return dsh.exitCode ?? 1
}
