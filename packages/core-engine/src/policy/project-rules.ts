import { readFileSync, statSync } from 'node:fs'
import type { Rule } from '../model/rule.ts'
import type { SessionDirectories } from '../model/session.ts'
import { listGlobBases } from '../paths/session-directories.ts'
import { getErrorMessage } from '../util/text.ts'
import { PROJECT_FILE, parseProjectFile } from './project-file.ts'
import { type SalvagedRules, salvageRules } from './rule-salvage.ts'

const MAX_BYTES = 1_000_000

export interface ProjectRules extends SalvagedRules {
  /** Why the file is invalid. `rules` then holds those that could be recovered. */
  error?: string
}

/** One entry per workspace that has a project file. */
const cache = new Map<string, { version: string; rules: ProjectRules }>()

/** Returns the rules of `PROJECT_FILE`, cached until it changes, or `undefined` if it does not exist. Never throws. */
export function loadProjectRules(workspace: string): ProjectRules | undefined {
  const path = `${workspace}/${PROJECT_FILE}`
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (!stats) return undefined
    if (!stats.isFile() || stats.size > MAX_BYTES) throw new Error('expected a file of at most 1 MB')
    const version = `${stats.ino}:${stats.size}:${stats.ctimeMs}`
    const cached = cache.get(path)
    const rules = cached?.version === version ? cached.rules : parseRules(readFileSync(path, 'utf8'))
    cache.set(path, { version, rules })
    return rules
  } catch (error) {
    return { rules: [], isComplete: false, error: `${PROJECT_FILE}: ${getErrorMessage(error)}` }
  }
}

/** The rules of the workspace's file, and of the project's file if the session has moved to another directory. */
export function loadSessionRules(directories: SessionDirectories): Rule[] {
  return listGlobBases(directories).flatMap(({ workspace }) => loadProjectRules(workspace)?.rules ?? [])
}

function parseRules(text: string): ProjectRules {
  try {
    return { rules: parseProjectFile(text), isComplete: true }
  } catch (error) {
    return { ...salvageRules(text), error: getErrorMessage(error) }
  }
}
