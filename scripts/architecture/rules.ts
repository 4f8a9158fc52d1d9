/** The import rules of docs/architecture.md. Each function returns one message per violation. */
import type { SourceModule } from './module-graph.ts'

/** A component is a directory or a file directly under `src`, named without its extension. Lowest layer first. */
const CORE_LAYERS = [
  ['model', 'util'],
  ['paths', 'storage', 'messages'],
  ['analysis', 'workspace', 'session', 'command-results', 'config', 'notifications'],
  ['impact'],
  ['policy', 'instructions', 'approvals', 'checkpoints'],
  ['pipeline', 'report'],
  ['cli', 'status'],
  ['hosts'],
]

/** `*` stands for every unlisted component, that is, for the plugin's domain code. */
const PLUGIN_LAYERS = [['store', 'config', 'settings'], ['*'], ['gates', 'service'], ['status'], ['dsh', 'cli']]

/** These packages have their own structure, which only has to be free of cycles. */
const UNLAYERED_PACKAGES = ['cli', 'panel', 'testkit', 'scripted-model']

/** Entries whose exports are documented for users or read by DSH or `belay`, so that no file has to import them. */
const PUBLIC_ENTRY = /^packages\/(?:[^/]+\/src\/(?:index|commands)|core-engine\/src\/(?:api|config|checks))\.ts$/
/** Files that a bundler, DSH or a test runner loads by path. */
const LOADED_BY_PATH = /\/(?:probe-plugin\.ts|client\/index\.tsx)$/

interface Location {
  packageName: string
  component: string
  isFile: boolean
}

function getLocation(path: string): Location | undefined {
  const [, packageName, component, extension] = /^packages\/([^/]+)\/src\/([^/.]+)(\.)?/.exec(path) ?? []
  return packageName && component ? { packageName, component, isFile: extension !== undefined } : undefined
}

/** Entries are above every layer. Returns -1 for a directory of core-engine that has no layer. */
function getLayer({ packageName, component, isFile }: Location): number {
  const layers = packageName === 'core-engine' ? CORE_LAYERS : PLUGIN_LAYERS
  if (isFile && (packageName === 'core-engine' || ['index', 'commands'].includes(component))) return layers.length
  const layer = layers.findIndex((names) => names.includes(component))
  return layer < 0 ? layers.findIndex((names) => names.includes('*')) : layer
}

function listSourceImports(modules: readonly SourceModule[]) {
  return modules.flatMap((module) =>
    module.imports.flatMap(({ path }) => {
      const [from, to] = [getLocation(module.path), getLocation(path)]
      return from && to ? { from, to, description: `${module.path} imports ${path}` } : []
    }),
  )
}

export function findLayerViolations(modules: readonly SourceModule[]): string[] {
  const violations = listSourceImports(modules).flatMap(({ from, to, description }) => {
    if (UNLAYERED_PACKAGES.includes(from.packageName) || from.packageName !== to.packageName) return []
    if (getLayer(to) < 0) return `${to.component}/ has no layer in CORE_LAYERS`
    return getLayer(from) >= 0 && getLayer(to) > getLayer(from) ? `${description}, which is in a higher layer` : []
  })
  return [...new Set(violations)]
}

export function findCrossPluginImports(modules: readonly SourceModule[]): string[] {
  return listSourceImports(modules)
    .filter(({ from }) => !['cli', 'testkit'].includes(from.packageName))
    .filter(({ from, to }) => from.packageName !== to.packageName && !(to.packageName === 'core-engine' && to.isFile))
    .map(({ description }) => description)
}

/** Finds the imports between components of one package that are part of a cycle. */
export function findComponentCycles(modules: readonly SourceModule[]): string[] {
  const getId = ({ packageName, component, isFile }: Location) => `${packageName}/${component}${isFile ? '' : '/'}`
  const edges = listSourceImports(modules.filter(({ path }) => isPublished(path)))
    .map(({ from, to, description }) => ({ from: getId(from), to: getId(to), description }))
    .filter(({ from, to }) => from !== to)
  const edgesBySource = Map.groupBy(edges, ({ from }) => from)
  const isReachable = (start: string, goal: string) => {
    const visited = new Set([start])
    for (const id of visited) for (const { to } of edgesBySource.get(id) ?? []) visited.add(to)
    return visited.has(goal)
  }
  const distinctEdges = new Map(edges.map((edge) => [`${edge.from} ${edge.to}`, edge]))
  return [...distinctEdges.values()].filter(({ from, to }) => isReachable(to, from)).map((edge) => edge.description)
}

export function findStarExports(modules: readonly SourceModule[], entryPaths: readonly string[]): string[] {
  return modules
    .filter(({ path, hasStarExport }) => hasStarExport && entryPaths.includes(path) && isPublished(path))
    .map(({ path }) => path)
}

/** A type that its own file refers to may stay exported, since declaration files have to name it. */
export function findUnusedExports(modules: readonly SourceModule[]): string[] {
  const imported = new Set(
    modules.flatMap(({ imports }) => imports.flatMap(({ path, names }) => names.map((name) => `${path}: ${name}`))),
  )
  return modules
    .filter(({ path }) => isPublished(path) && !PUBLIC_ENTRY.test(path) && !LOADED_BY_PATH.test(path))
    .filter(({ path }) => !imported.has(`${path}: *`))
    .flatMap(({ path, text, exports }) =>
      exports
        .filter(({ name, isType }) => !isType || text.split(new RegExp(`\\b${name}\\b`)).length <= 2)
        .map(({ name }) => `${path}: ${name}`)
        .filter((id) => !imported.has(id)),
    )
}

function isPublished(path: string): boolean {
  const packageName = getLocation(path)?.packageName
  return packageName !== undefined && !['testkit', 'scripted-model'].includes(packageName)
}
