import { applyPatch, hasHostFeature, scratchRepo, startHost } from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'
import { extractRuleId } from './support/host.ts'

const createPatchStep = (...lines) => applyPatch(['*** Begin Patch', ...lines, '*** End Patch'].join('\n'))

describe.runIf(hasHostFeature('apply_patch'))('apply_patch', () => {
  const projectRules = 'rules:\n  - { verdict: deny, path: vendor/** }\n'
  let [host, repo, addedDirectory] = []

  beforeAll(async () => {
    repo = scratchRepo({ '.dsh/belay.yml': projectRules, 'vendor/a.js': 'a\n', 'core/a.js': 'a\n', 'b.js': 'let b\n' })
    repo.write({ 'notes.md': 'unsaved\n' })
    addedDirectory = scratchRepo({ 'a.txt': 'a' }).write({ 'notes.md': 'unsaved\n' })
    host = await startHost({
      plugins: ['core-engine', 'causal-gate', 'strict-gate'],
      config: {
        'causal-gate': { stopLoss: { points: 1000 } },
        'strict-gate': { criticalPaths: [{ glob: 'core/**', command: 'false', specs: ['b.js'] }] },
      },
      workspace: repo,
      args: ['--add-dir', addedDirectory.dir],
    })
  })

  it.each([
    ['project-rule', ['*** Update File: vendor/a.js', '-a', '+b']],
    ['project-rule', ['*** Update File: b.js', '*** Move to: vendor/b.js', ' let b']],
    ['project-rules', ['*** Update File: .dsh/belay.yml', '-  - { verdict: deny, path: vendor/** }']],
    ['git-hooks', ['*** Add File: .git/hooks/pre-commit', '+true']],
    ['unsaved-work', ['*** Add File: c.txt', '+c', '\u3000*** Delete File: notes.md\u0085']],
    ['critical-path', ['*** Update File: core/a.js', '-a', '+b']],
  ])('is stopped by %s: %j', async (rule, lines) => {
    const turn = await host.run([createPatchStep(...lines)])
    expect(turn.result(0)).toContain(`[belay:${rule}]`)
    expect(repo.git('status', '--porcelain').trim()).toBe('?? notes.md')
    expect(repo.exists('.git/hooks/pre-commit')).toBe(false)
  })

  it('cannot delete an untracked file in an added directory', async () => {
    const turn = await host.run([createPatchStep(`*** Delete File: ${addedDirectory.path('notes.md')}`)])
    expect(turn.result(0)).toContain('[belay:unsaved-work]')
    expect(addedDirectory.read('notes.md')).toBe('unsaved\n')
  })

  it('deletes and re-adds an unsaved file without approval', async () => {
    addedDirectory.write({ 'draft.md': 'unsaved\n' })
    const path = addedDirectory.path('draft.md')
    const turn = await host.run([
      createPatchStep(`*** Delete File: ${path}`, `*** Add File: ${path}`, '+unsaved', '+more'),
    ])
    expect(extractRuleId(turn.result(0))).toBe('passed')
    expect(addedDirectory.read('draft.md')).toBe('unsaved\nmore\n')
  })

  it('passes ordinary changes, leaves syntax errors to the host, and has its result checked', async () => {
    const turn = await host.run([
      createPatchStep('*** Update File: notes.md', '*** Move to: plan.md', ' unsaved', '*** Add File: c.txt', '+c'),
      createPatchStep('*** Delete File: c.txt', '*** Add File: plan.md', '+unsaved', '+more'),
      createPatchStep('*** Add File: d.txt', 'no prefix'),
      createPatchStep('*** Add File: d.js', '+let d = ('),
    ])
    expect(turn.results.map(extractRuleId)).toEqual(['passed', 'passed', 'passed', 'syntax'])
    expect(turn.result(2)).toContain('Invalid patch')
    expect([repo.read('plan.md'), repo.exists('c.txt')]).toEqual(['unsaved\nmore\n', false])
  })
})
