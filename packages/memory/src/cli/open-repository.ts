import { type CliContext, escapeControlCharacters, formatList } from '@dsh-belay/core-engine/internal'
import { ProjectMemoryRepository, type StoredRecord } from '../records/project-repository.ts'
import { mergeIntoProject, resolveProject } from '../records/projects.ts'
import { MemoryStore } from '../store/store.ts'

export async function openRepository(cli: CliContext): Promise<ProjectMemoryRepository> {
  const store = new MemoryStore(cli.storage, (notice) => process.stderr.write(`${escapeControlCharacters(notice)}\n`))
  const settings = await cli.loadSettings('memory')
  // Imported lazily: loading the validator takes longer than a search.
  const global = settings !== undefined && (await import('../config.ts')).MemoryConfig.parse(settings).global
  const project = resolveProject(cli.directories.workspace)
  mergeIntoProject(store, project)
  return new ProjectMemoryRepository(store, project, global)
}

export function requireRecords(repository: ProjectMemoryRepository, ids: readonly string[]): StoredRecord[] {
  const records = repository.getAll(ids)
  const missing = ids.filter((id) => !records.some((record) => record.id === id))
  if (missing.length > 0)
    throw new Error(`There is no record ${formatList(missing)} in the memory of ${repository.project}.`)
  return records
}
