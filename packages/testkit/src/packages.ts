import { existsSync, globSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { CACHE_DIR, computeDigest, ensureCacheEntry, REPO_ROOT, runWithLock } from './cache.ts'
import { runProcessOrThrow } from './process.ts'

const SCOPE = '@dsh-belay/'
const SHARED_BUILD_INPUTS = [
  'pnpm-lock.yaml',
  'tsconfig.base.json',
  'tsup.base.ts',
  'scripts/build/*',
  'profiles/*',
  'packages/scripted-model/src/**/*.ts',
]
const EXCLUDED_BUILD_INPUTS = ['node_modules', 'tests', 'types']

/** The developer's environment, including its registry settings, with the workspace's pnpm and turbo first on PATH. */
export const TOOL_ENV: NodeJS.ProcessEnv = {
  ...process.env,
  PATH: [join(REPO_ROOT, 'node_modules', '.bin'), process.env.PATH].join(delimiter),
  TURBO_TELEMETRY_DISABLED: '1',
}

interface Manifest {
  private?: boolean
  dsh?: { bundle?: object }
  dependencies?: Record<string, string>
  devDependencies?: Record<string, string>
}

export function getPackageDir(name: string): string {
  return join(REPO_ROOT, 'packages', name)
}

function readManifest(name: string): Manifest {
  const file = join(getPackageDir(name), 'package.json')
  if (!existsSync(file)) throw new Error(`testkit: there is no package "${name}" under packages/`)
  return JSON.parse(readFileSync(file, 'utf8'))
}

/** The directory names of the non-private packages under `packages/`. */
export function listPublishedPackages(): string[] {
  return globSync('*/package.json', { cwd: join(REPO_ROOT, 'packages') })
    .map(dirname)
    .filter((name) => !readManifest(name).private)
    .sort()
}

/** The published packages that DSH can load. */
export function listBundleNames(): string[] {
  return listPublishedPackages().filter((name) => readManifest(name).dsh?.bundle)
}

function addWorkspaceDependencies(names: string[]): string[] {
  const packageNames = new Set(names)
  for (const name of packageNames) {
    const { dependencies, devDependencies } = readManifest(name)
    for (const dependency of Object.keys({ ...dependencies, ...devDependencies })) {
      if (dependency.startsWith(SCOPE)) packageNames.add(dependency.slice(SCOPE.length))
    }
  }
  return [...packageNames].filter((name) => !readManifest(name).private)
}

/** Hashes both source and `dist`, so an unchanged fingerprint means that `dist` is up to date. */
function computeFingerprint(name: string): string {
  const files = globSync('**', { cwd: getPackageDir(name), exclude: EXCLUDED_BUILD_INPUTS })
    .map((file) => join(getPackageDir(name), file))
    .filter((file) => statSync(file).isFile())
  const shared = globSync(SHARED_BUILD_INPUTS, { cwd: REPO_ROOT }).map((file) => join(REPO_ROOT, file))
  const inputs = [...files, ...shared].sort()
  return computeDigest(inputs.map((file) => file + computeDigest(readFileSync(file))).join())
}

/** Builds the packages `names`. An up-to-date `dist` is not rewritten, because another test may be running it. */
export function buildPackages(names: string[]): Promise<void> {
  const getStampPath = (name: string) => join(CACHE_DIR, `built-${name}`)
  const isFresh = (name: string) =>
    existsSync(getStampPath(name)) && readFileSync(getStampPath(name), 'utf8') === computeFingerprint(name)
  return runWithLock('build', async () => {
    const requiredNames = addWorkspaceDependencies(names)
    if (requiredNames.every(isFresh)) return
    const filters = requiredNames.map((name) => `--filter=${SCOPE}${name}`)
    await runProcessOrThrow('turbo', ['run', 'build', ...filters], { cwd: REPO_ROOT, env: TOOL_ENV })
    for (const name of requiredNames) writeFileSync(getStampPath(name), computeFingerprint(name))
  })
}

/** Builds and packs these packages. A tarball's path changes whenever its content does. */
export async function packPackages(names: string[]): Promise<string[]> {
  await buildPackages(names)
  return Promise.all(
    names.map(async (name) => {
      const getTarballPath = (dir: string) => join(dir, `${name}.tgz`)
      const writeTarball = (dir: string) =>
        runProcessOrThrow('pnpm', ['pack', '--config.ignore-scripts=true', '--out', getTarballPath(dir)], {
          cwd: getPackageDir(name),
          env: TOOL_ENV,
        })
      return getTarballPath(await ensureCacheEntry(`pack-${name}-${computeFingerprint(name)}`, writeTarball))
    }),
  )
}
