import { createRequire } from 'node:module'

const CORE = '@dsh-belay/core-engine'

interface Manifest {
  name: string
  version: string
  peerDependencies: Record<typeof CORE, string>
}

/** Rejects, with the install command, unless a compatible core-engine resolves from `entryUrl`. */
export async function requireCore(entryUrl: string): Promise<void> {
  const require = createRequire(entryUrl)
  const { name, version, peerDependencies }: Manifest = require('../package.json')
  const range = peerDependencies[CORE]
  let installedVersion: string | undefined
  try {
    installedVersion = (require(`${CORE}/package.json`) as Manifest).version
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error
  }
  // All packages are released together, so equal versions are compatible.
  if (installedVersion === version) return
  const { lt, satisfies } = (await import('semver')).default
  if (installedVersion && satisfies(installedVersion, range, { includePrerelease: true })) return

  const profile = decodeURIComponent(/.*\/profiles\/([^/]+)\/node_modules\//.exec(entryUrl)?.[1] ?? 'NAME')
  // Upgrade the older of the two packages.
  const upgradeSpecifier =
    installedVersion && lt(version, installedVersion) ? `${name}@${installedVersion}` : `${CORE}@${version}`
  throw new Error(
    `${name} ${version} needs ${CORE} ${range}, ${installedVersion ? `but ${installedVersion} is installed` : 'which is not installed'}. ` +
      `Run: dsh plugin --profile ${/^[\w.-]+$/.test(profile) ? profile : `"${profile}"`} add ${upgradeSpecifier}`,
  )
}
