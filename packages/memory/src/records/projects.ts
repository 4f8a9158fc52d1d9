/** A project is a git repository with all of its worktrees and subdirectories, or else one directory. */
import { existsSync, readFileSync } from 'node:fs'
import { posix } from 'node:path'
import {
  type Database,
  isSystemDirectory,
  Repository,
  resolvePath,
  resolveRealPath,
  resolveSessionDirectories,
} from '@dsh-belay/core-engine/internal'
import { computeRecordId } from '../store/record.ts'
import type { MemoryStore } from '../store/store.ts'
import { ProjectMemoryRepository } from './project-repository.ts'
import { deleteRecord } from './record-writer.ts'

export function resolveProject(workspace: string): string {
  const repository = Repository.findEnclosing(workspace)
  // A repository of dotfiles in the home directory does not make one project of everything below it.
  if (!repository || isSystemDirectory(repository.root, resolveSessionDirectories(workspace))) return workspace
  if (!isLinkedWorktree(repository)) return repository.root
  const commonDirectory = resolveRealPath(repository.commonDir)
  return posix.basename(commonDirectory) === '.git' ? posix.dirname(commonDirectory) : commonDirectory
}

/** Git records each worktree in the main repository. Without that record, a `.git` file could claim any project. */
function isLinkedWorktree({ root, gitDir }: Repository): boolean {
  const backlinkPath = `${gitDir}/gitdir`
  if (!existsSync(backlinkPath)) return false
  return resolveRealPath(resolvePath(gitDir, readFileSync(backlinkPath, 'utf8').trim())) === `${root}/.git`
}

/** Moves into `project` whatever is stored under one of its subdirectories or worktrees. */
export function mergeIntoProject(store: MemoryStore, project: string): void {
  if (!store.exists) return
  const sql = `SELECT project FROM shelves UNION SELECT project FROM skills`
  const directories = store
    .use((database) => database.all<{ project: string }>(sql))
    .map((row) => row.project)
    .filter((directory) => directory !== project && existsSync(directory) && resolveProject(directory) === project)
  for (const directory of directories) {
    store.write((database) => {
      moveRecords(database, new ProjectMemoryRepository(store, directory), new ProjectMemoryRepository(store, project))
      moveSkills(database, directory, project)
    })
  }
}

function moveRecords(database: Database, source: ProjectMemoryRepository, target: ProjectMemoryRepository): void {
  const records = [...source.iterateRecords()]
  const storedTexts = new Map(target.getAll(records.map(({ id }) => id)).map(({ id, text }) => [id, text]))
  // Two imports may have used one id for different texts.
  const drafts = records.map((record) =>
    (storedTexts.get(record.id) ?? record.text) === record.text
      ? record
      : { ...record, id: computeRecordId(record.id, record.text) },
  )
  target.addAll(
    Object.groupBy(drafts, ({ kind }) =>
      kind === 'page' ? 'pages' : kind === 'instruction' ? 'instructions' : 'clues',
    ),
  )
  for (const { slot } of records) deleteRecord(database, slot)
  database.run('DELETE FROM shelves WHERE project = ?', source.project)
  database.run('DELETE FROM terms WHERE shelf NOT IN (SELECT id FROM shelves)')
}

/** If both have a skill of the same name, that of `directory` becomes an earlier version. */
function moveSkills(database: Database, directory: string, project: string): void {
  database.run('UPDATE OR IGNORE skills SET project = ? WHERE project = ?', project, directory)
  database.run(
    `INSERT INTO skill_versions SELECT ?, name, description, content, at FROM skills WHERE project = ? AND status = 'promoted'`,
    project,
    directory,
  )
  database.run('DELETE FROM skills WHERE project = ?', directory)
  database.run('UPDATE skill_versions SET project = ? WHERE project = ?', project, directory)
}
