import { existsSync, globSync, readFileSync } from 'node:fs'
import { posix } from 'node:path'
import { parseSync } from 'oxc-parser'

const SOURCE_GLOBS = ['packages/*/{src,tests}/**/*.{ts,tsx,js}', 'scripts/**/*.{ts,js}']

export interface ModuleImport {
  /** The imported file, relative to the repository. */
  path: string
  names: readonly string[]
}

export interface SourceModule {
  path: string
  text: string
  /** Includes type imports, re-exports and dynamic imports, and excludes third-party packages. */
  imports: readonly ModuleImport[]
  exports: readonly { name: string; isType: boolean }[]
  hasStarExport: boolean
}

/** Parses every source, test and script file of the repository at `root`. */
export function readModuleGraph(root: string): SourceModule[] {
  const entryPaths = readEntryPaths(root)
  return globSync(SOURCE_GLOBS, { cwd: root, exclude: ['**/node_modules'] })
    .map((path) => path.replaceAll('\\', '/'))
    .map((path) => parseModule(path, readFileSync(`${root}/${path}`, 'utf8'), entryPaths))
}

/** Maps each specifier that a workspace package exports, such as `@dsh-belay/core-engine/api`, to its source file. */
export function readEntryPaths(root: string): Map<string, string> {
  const entries = globSync('packages/*/package.json', { cwd: root }).flatMap((manifestPath) => {
    const { name, exports = {} } = JSON.parse(readFileSync(`${root}/${manifestPath}`, 'utf8'))
    const targets: Record<string, string | Record<string, string>> =
      typeof exports === 'string' ? { '.': exports } : exports
    return Object.entries(targets).flatMap(([subpath, target]) => {
      const source = typeof target === 'string' ? target : (target['@dsh-belay/source'] ?? '')
      const path = posix.join(posix.dirname(manifestPath.replaceAll('\\', '/')), source)
      return source.endsWith('.ts') && existsSync(`${root}/${path}`) ? [[posix.join(name, subpath), path] as const] : []
    })
  })
  return new Map(entries)
}

export function parseModule(path: string, text: string, entryPaths: ReadonlyMap<string, string>): SourceModule {
  const { staticImports, staticExports, dynamicImports } = parseSync(path, text).module
  const exportEntries = staticExports.flatMap(({ entries }) => entries)
  // A namespace or dynamic import counts as using every name that the importing file mentions.
  const listWords = () => text.match(/\w+/g) ?? []
  const requests = [
    ...staticImports.map(({ moduleRequest, entries }) => ({
      specifier: moduleRequest.value,
      names: entries.flatMap(({ importName }) => importName.name ?? listWords()),
    })),
    ...exportEntries.flatMap(({ moduleRequest, importName }) =>
      moduleRequest ? { specifier: moduleRequest.value, names: [importName.name ?? '*'] } : [],
    ),
    ...dynamicImports.map(({ moduleRequest: { start, end } }) => ({
      specifier: text.slice(start + 1, end - 1),
      names: listWords(),
    })),
    // `typeof import('…')`, with which benchmarks type the built entries that they load.
    ...[...text.matchAll(/typeof import\('([^']+)'\)/g)].map(([, specifier = '']) => ({
      specifier,
      names: listWords(),
    })),
  ]
  return {
    path,
    text,
    imports: requests.flatMap(({ specifier, names }) => {
      const target = specifier.startsWith('.') ? posix.join(posix.dirname(path), specifier) : entryPaths.get(specifier)
      return target ? { path: target, names } : []
    }),
    exports: exportEntries.flatMap(({ exportName: { name }, isType }) => (name ? { name, isType } : [])),
    hasStarExport: exportEntries.some(({ importName }) => importName.kind === 'AllButDefault'),
  }
}
