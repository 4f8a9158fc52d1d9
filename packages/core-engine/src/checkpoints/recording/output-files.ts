import { posix } from 'node:path'
import { isBuildOutputIfIgnored, isBuildOutputName } from '../../paths/build-output.ts'
import { isWithin, toRelativePath } from '../../paths/paths.ts'
import { getOrCreate } from '../../util/maps.ts'
import { Repository } from '../../workspace/git/repository.ts'
import { listDirectory } from '../../workspace/scan/directory-listing.ts'
import { tryLstat } from '../../workspace/scan/file-version.ts'
import { getParentPath } from '../snapshot/file-tree.ts'
import { findRepositoryRoot } from '../snapshot/repository-tracker.ts'
import type { SnapshotDelta } from '../snapshot/workspace-tracker.ts'

/** The names of output directories that programmers also give to source directories. */
const GENERIC_DIRECTORY_NAME = /^(?:lib|bin|types|build|out|target|coverage|logs?)$/
const SOURCE_FILE_NAME =
  /(?<!\.d|\.min)\.(?:[cm]?[jt]sx?|vue|svelte|py|rb|php|go|rs|java|kt|swift|cs|c|cc|cpp|h|hpp|sh|lua|dart|exs?|sql)$/
/** Compilers read these languages and do not emit them. */
const COMPILER_INPUT_NAME = /\.(?:[cm]?tsx?|vue|svelte|go|rs|kt|swift)$/
const BUILD_FILE_NAME =
  /\/(?:package\.json|tsconfig\.json|pyproject\.toml|setup\.(?:py|cfg)|pyvenv\.cfg|Cargo\.toml|go\.mod|pom\.xml|build\.(?:gradle|sbt|xml|zig)[.\w]*|CMakeLists\.txt|meson\.build|(?:GNUm|M|m)akefile|Gemfile|composer\.json|mix\.exs|pubspec\.yaml|[^/]+\.(?:\w\wproj|vcxproj|sln))$/

export interface OutputFiles {
  outputPaths: Set<string>
  /** Files that are ignored and located like build output, but look like source code, such as `src/lib/auth.ts`. */
  ignoredSourcePaths: Set<string>
}

/** Classifies `paths` of `delta`. Ignores the directories above `workspace`, which may be located in `~/build`. */
export async function findOutputFiles(
  paths: readonly string[],
  delta: SnapshotDelta,
  workspace: string,
): Promise<OutputFiles> {
  const result: OutputFiles = { outputPaths: new Set(), ignoredSourcePaths: new Set() }
  const isProjectDirectory = createProjectDetector(delta)
  for (const [root, group] of Map.groupBy(paths, (path) => findRepositoryRoot(delta.repositoriesAfter, path) ?? '')) {
    const getName = (path: string) =>
      toRelativePath(
        isWithin(path, workspace) && workspace.length > root.length ? workspace : root || posix.dirname(path),
        path,
      )
    const repository = root ? Repository.openAtRoot(root) : undefined
    const hasOutputName = repository ? isBuildOutputIfIgnored : isBuildOutputName
    const isSourceFile = (path: string) => {
      if (!SOURCE_FILE_NAME.test(path)) return false
      const segments = getName(path).split('/')
      if (!segments.every((segment) => GENERIC_DIRECTORY_NAME.test(segment) || !hasOutputName(segment))) return false
      const outputName = segments.slice(segments.findIndex(hasOutputName)).join('/')
      const isMisplacedInput = COMPILER_INPUT_NAME.test(path) && !isBuildOutputName(outputName)
      return isMisplacedInput || !isProjectDirectory(path.slice(0, -outputName.length - 1))
    }
    const candidates = group.filter((path) => hasOutputName(getName(path)))
    for (const path of repository && candidates.length > 0
      ? await listIgnoredPaths(repository, candidates)
      : candidates)
      (isSourceFile(path) ? result.ignoredSourcePaths : result.outputPaths).add(path)
  }
  return result
}

/** Returns a function that tests whether a directory has a build file, or had one before `delta`. */
function createProjectDetector({ files }: SnapshotDelta): (directory: string) => boolean {
  const isProjectByDirectory = new Map(
    files.flatMap(({ path }) => (BUILD_FILE_NAME.test(path) ? [[getParentPath(path), true as boolean] as const] : [])),
  )
  return (directory) =>
    getOrCreate(isProjectByDirectory, directory, () => {
      const stats = tryLstat(directory)
      return (stats && listDirectory(directory, stats))?.files.some((path) => BUILD_FILE_NAME.test(path)) ?? false
    })
}

async function listIgnoredPaths(repository: Repository, paths: readonly string[]): Promise<Iterable<string>> {
  try {
    const { entries } = await repository.readIndex()
    return await repository.findIgnoredPaths(paths.filter((path) => !entries.has(path)))
  } catch {
    return []
  }
}
