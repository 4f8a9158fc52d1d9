import { createUnreadId } from '../../workspace/scan/file-version.ts'
import {
  type Change,
  type CheckpointManifest,
  type FileEntry,
  type GitEntry,
  getChangeKind,
  type LossKind,
  type StoredFileVersion,
  UNKNOWN_VALUE,
} from './manifest.ts'

/** The stored JSON of a manifest. Its property names are a released format. */

const FORMAT_VERSION = 2

/** Version 0.1.0 stored no `version`, and only the state before a call. */
interface ManifestVersion1 {
  version?: undefined
  files: { path: string; kind: string; before?: StoredFileVersion; loss?: LossKind }[]
  folders: { path: string; mode?: number }[]
  git: {
    root: string
    index: [path: string, entry: { id: string; mode: number } | null][]
    refs: [name: string, id: string | null][]
    stashes: { id: string; message: string }[]
    branch?: string
    pack?: string
  }[]
}

type ManifestVersion2 = ReturnType<typeof toStoredManifest>

const toStoredVersion = (version: StoredFileVersion | undefined) =>
  version && { id: version.id, mode: version.mode, bytes: version.bytes, repository: version.repository }
const toStoredChange = ({ at, loss, undoneBy }: Change) => ({ at, loss, undoneBy })

function toStoredManifest(manifest: CheckpointManifest) {
  const { files, directories, git, nestedIds, scope, hasUnexpectedLoss, conflictAt } = manifest
  return {
    version: FORMAT_VERSION,
    files: files.map((file) => ({
      path: file.path,
      kind: getChangeKind(file),
      before: toStoredVersion(file.before),
      after: toStoredVersion(file.after),
      category: file.category,
      ...toStoredChange(file),
    })),
    folders: directories.map((directory) => ({
      path: directory.path,
      mode: directory.beforeMode,
      afterMode: directory.afterMode,
      ...toStoredChange(directory),
    })),
    git: git.map(({ root, type, name, before, after, pack, ...change }) => ({
      ...{ root, type, name, before, after, pack },
      ...toStoredChange(change),
    })),
    nestedIds,
    hasUnexpectedLoss,
    conflictAt,
    scope: scope && {
      paths: scope.paths,
      directories: scope.directories,
      isOpaque: scope.isOpaque,
      predictedLossPaths: scope.predictedLossPaths,
    },
  }
}

export function serializeManifest(manifest: CheckpointManifest): string {
  return JSON.stringify(toStoredManifest(manifest))
}

/** Whether `json` is in the format of version 0.1.0. */
export function isVersion1Manifest(json: string): boolean {
  return json.startsWith('{"files":')
}

/** `at` and `loss` are those of the manifest's checkpoint. */
export function parseManifest(json: string, checkpoint: { at: number; loss: LossKind | null }): CheckpointManifest {
  const stored = JSON.parse(json) as ManifestVersion1 | ManifestVersion2
  if (stored.version === undefined) return upgradeManifest(stored, checkpoint.at, checkpoint.loss ?? undefined)
  const { files, folders, git, nestedIds, scope, hasUnexpectedLoss, conflictAt } = stored
  const directories = folders.map(({ mode, ...directory }) => ({ ...directory, beforeMode: mode }))
  return { files, directories, git, nestedIds, scope, hasUnexpectedLoss, conflictAt }
}

function upgradeManifest(stored: ManifestVersion1, at: number, gitLoss: LossKind | undefined): CheckpointManifest {
  const createPlaceholder = (id: string) => ({ id, mode: 0, bytes: 0 })
  const files = stored.files.map(({ path, kind, before, loss }): FileEntry => {
    const oldVersion = kind === 'created' ? undefined : (before ?? createPlaceholder(createUnreadId(undefined)))
    const after = kind === 'deleted' ? undefined : createPlaceholder(UNKNOWN_VALUE)
    return { path, at, loss, before: oldVersion, after }
  })
  const directories = stored.folders.map(({ path, mode }) => ({
    path,
    at,
    beforeMode: mode,
    afterMode: mode === undefined ? 0 : undefined,
  }))
  const git = stored.git.flatMap(({ root, index, refs, stashes, branch, pack }) => {
    const createEntry = (type: GitEntry['type'], name: string, before: string | null): GitEntry => ({
      ...{ root, type, name, before, at, pack, loss: gitLoss },
      after: type === 'stash' ? null : UNKNOWN_VALUE,
    })
    const stashLines = stashes.toReversed().map(({ id, message }) => `${id} ${message}`)
    return [
      ...refs.map(([name, id]) => (name === 'HEAD' ? createEntry('head', '', id) : createEntry('ref', name, id))),
      ...(stashes.length > 0 ? [createEntry('stash', '', stashLines.join('\n'))] : []),
      ...(branch ? [createEntry('head', '', branch)] : []),
      ...index.map(([path, entry]) => createEntry('index', path, entry && `${entry.mode.toString(8)} ${entry.id} 0`)),
    ]
  })
  return { files, directories, git }
}
