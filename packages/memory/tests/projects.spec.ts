import { scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { ProjectMemoryRepository } from '../src/records/project-repository.ts'
import { mergeIntoProject, resolveProject } from '../src/records/projects.ts'
import { SkillRepository } from '../src/store/skill-repository.ts'
import { createPage, createScratchRepository } from './fixtures/scratch-repository.ts'

function createRepositoryWithWorktree() {
  const repo = scratchRepo({ 'src/a.ts': '' })
  const worktree = scratchDir().path('topic')
  repo.git('worktree', 'add', worktree)
  return { repo, worktree }
}

it('resolveProject maps subdirectories and worktrees to the repository, and nothing else', () => {
  const { repo, worktree } = createRepositoryWithWorktree()
  for (const path of [repo.path('src'), worktree, `${worktree}/src`]) expect(resolveProject(path)).toBe(repo.dir)
  repo.git('init', 'nested')
  const unregistered = scratchDir({ '.git': `gitdir: ${repo.dir}/.git/worktrees/topic` })
  for (const path of [repo.path('nested'), unregistered.dir, scratchDir().dir]) expect(resolveProject(path)).toBe(path)
})

it('mergeIntoProject keeps every record and skill that was stored by directory', () => {
  const { repo, worktree } = createRepositoryWithWorktree()
  const { store } = createScratchRepository()
  const otherDirectory = scratchDir().dir
  for (const [index, directory] of [repo.dir, repo.path('src'), worktree, otherDirectory].entries()) {
    new ProjectMemoryRepository(store, directory).addAll({
      pages: [createPage(`port ${index}`, { id: 'port', tier: 'hot' }), createPage('shared port')],
      clues: [createPage(`port clue ${index}`, { kind: 'note' })],
    })
    const skills = new SkillRepository(store, directory)
    const skill = { name: 'release', description: 'Release', content: `version ${index}` }
    skills.stage(skill)
    skills.promote({ ...skill, status: 'staged', at: index })
  }
  mergeIntoProject(store, repo.dir)

  const merged = new ProjectMemoryRepository(store, repo.dir)
  expect(merged.search('port', 20)).toHaveLength(7)
  expect(
    merged
      .list({ only: 'hot', limit: 9 })
      .map(({ text }) => text)
      .sort(),
  ).toEqual(['port 0', 'port 1', 'port 2'])
  const skills = new SkillRepository(store, repo.dir)
  expect([skills.list().length, skills.listRetired().length]).toEqual([1, 2])
  expect([worktree, otherDirectory].map((path) => new ProjectMemoryRepository(store, path).count('pages'))).toEqual([
    0, 2,
  ])
})
