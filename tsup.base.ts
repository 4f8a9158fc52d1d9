import { copyFileSync } from 'node:fs'
import { findPackageJSON } from 'node:module'
import { dirname, join } from 'node:path'
import { defineConfig, type Options } from 'tsup'

/** The build every package shares. Declarations come from `tsc`, which checks the types in the same pass. */
export function defineLibraryConfig(entry: string[] | Record<string, string>, options: Options = {}) {
  return defineConfig({
    entry,
    format: 'esm',
    // DSH Desktop runs plugins on its own Node 24.
    target: 'node24',
    clean: true,
    // Without its prefix, `node:sqlite` does not resolve.
    removeNodeProtocol: false,
    ...options,
  })
}

/**
 * Bundles the dependencies `names` and copies their licences. Loading them file by file is most of their startup cost.
 */
export function bundleDependencies(names: string[]): Options {
  return {
    noExternal: names,
    async onSuccess() {
      for (const name of names)
        copyFileSync(
          join(dirname(findPackageJSON(name, join(process.cwd(), 'package.json')) ?? ''), 'LICENSE'),
          `dist/${name}.LICENSE`,
        )
    },
  }
}

/** The named entries of a DSH bundle: `entry`, and the load guard. */
export function getBundleEntries(entry: string[]): Record<string, string> {
  const named = Object.fromEntries(entry.map((file) => [file.replace(/^src\/|\.ts$/g, ''), file]))
  return { ...named, 'load-guard': '../../scripts/build/load-guard-entry.js' }
}

/** The config of a library whose `src/index.ts` is a plugin. Its entry first checks for a compatible core-engine. */
export function definePluginConfig(entry: string[], options: Options = {}) {
  return defineLibraryConfig(
    { ...getBundleEntries(entry), index: '../../scripts/build/plugin-entry.js' },
    {
      ...bundleDependencies(['semver']),
      esbuildOptions(esbuild) {
        esbuild.alias = { 'belay-plugin': './src/index.ts' }
      },
      ...options,
    },
  )
}
