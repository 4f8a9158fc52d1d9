import { resolve } from 'node:path'
import {
  type Effect,
  type Finding,
  type Gate,
  type SessionDirectories,
  type Target,
  type ToolCallContext,
  toReason,
} from '@dsh-belay/core-engine/api'
import {
  formatList,
  formatMessage,
  isWithin,
  resolvePath,
  resolveRealPath,
  toRelativePath,
} from '@dsh-belay/core-engine/internal'
import { createMemoryMessage } from '../messages.ts'

/** Matches in any project, because the host searches from the repository root, which may be above the workspace. */
const PROJECT_SKILLS = /(?:^|[\\/])\.(?:dsh|agents)[\\/]skills(?:[\\/]|$)/i
const PROJECT_SKILLS_PARENT = /(?:^|[\\/])\.(?:dsh|agents)$/i

/** A skill instructs every later session, so a write that bypasses the review requires the user's approval. */
export function evaluateSkillWrites({ effects, session, assumeUnsaved }: ToolCallContext): Finding[] {
  const writes = effects.flatMap((effect) => listWriteTargets(effect).map((write) => ({ effect, ...write })))
  if (writes.length === 0) return []
  const directories = listSkillDirectories(session.places, assumeUnsaved)
  return writes.flatMap(({ effect, target, wholeTree }) => {
    const path =
      target.kind === 'unknown' ? target.text : target.kind === 'glob' ? `${target.path}/${target.glob}` : target.path
    const isInside = PROJECT_SKILLS.test(path) || directories.some((directory) => isWithin(path, directory))
    if (!isInside && !(wholeTree && PROJECT_SKILLS_PARENT.test(path))) return []
    return {
      verdict: 'review',
      rule: 'skill-folder',
      ...toReason(createMemoryMessage('skill-folder.reason', { path: toRelativePath(session.places.workspace, path) })),
      alternative:
        'Stage the skill with skill_stage if you have that tool, or put the draft elsewhere for the user to install.',
      effect,
    }
  })
}

/** Reports the skills that a program wrote without naming them. Those that git checks out are the project's own. */
export const SKILL_CHANGE_GATE: Gate = {
  name: 'memory (skills)',
  after({ invocations, session }, { changes, approved, decision, undoId }) {
    const paths = changes
      .filter(({ path, kind }) => kind !== 'deleted' && PROJECT_SKILLS.test(path))
      .map(({ path }) => toRelativePath(session.places.workspace, path))
    const wasReviewed = approved || decision.findings.some(({ rule }) => rule === 'skill-folder')
    if (paths.length === 0 || wasReviewed || invocations.every(({ program }) => program === 'git')) return undefined
    const message = createMemoryMessage('skill-folder.reason-written', {
      paths: formatList(paths),
      command: undoId ? `belay undo ${undoId}` : 'belay rewind',
    })
    return { notice: `[belay:skill-folder] ${formatMessage(message)}` }
  },
}

/** Returns the local targets that `effect` writes content to. Creating an empty directory is excluded. */
function listWriteTargets(effect: Effect): { target: Target; wholeTree: boolean }[] {
  if (effect.on) return []
  if (effect.kind === 'move') return [{ target: effect.to, wholeTree: true }]
  if (effect.kind !== 'write' || (effect.folder && effect.mode === 'create' && !effect.from)) return []
  return [{ target: effect.target, wholeTree: effect.from !== undefined }]
}

/** Resolves symlinks unless `skipRealPath`, because effect targets are resolved too. */
function listSkillDirectories({ workspace, home, dshHome }: SessionDirectories, skipRealPath: boolean): string[] {
  const configured = process.env.DSH_AGENTS_HOME
  const agentsHome = configured ? resolvePath('/', resolve(configured)) : `${home}/.agents`
  const directories = [`${workspace}/.dsh`, `${workspace}/.agents`, dshHome, agentsHome].map(
    (parent) => `${parent}/skills`,
  )
  return skipRealPath ? directories : directories.map(resolveRealPath)
}
