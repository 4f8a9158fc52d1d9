import { scratchDir } from '@dsh-belay/testkit'
import { describe, expect, it } from 'vitest'
import { CoreConfig } from '../../src/config.ts'
import { createEvaluator, createStandaloneSession, resolveSessionDirectories } from '../../src/internal.ts'

function createEvaluatorFixture({ rules, files, gates = [] } = {}) {
  const workspace = scratchDir(files)
  const evaluator = createEvaluator(CoreConfig.parse({ rules }).rules)
  for (const gate of gates) evaluator.gates.add(gate)
  const session = createStandaloneSession(resolveSessionDirectories(workspace.dir))
  const call = (tool, args) => evaluator.evaluateCall({ tool, args, session, assumeUnsaved: true })
  const decide = async (command) => (await call('bash', { command })).decision
  return { workspace, call, decide, verdict: async (command) => (await decide(command)).verdict }
}

const createFixedGate = (verdict, rule = verdict) => ({
  name: rule,
  judge: () => [{ verdict, rule, reason: 'because' }],
})
const deletionReviewGate = {
  name: 'deletes',
  judge: (call) =>
    call.effects
      .filter(({ kind }) => kind === 'delete')
      .map((effect) => ({ verdict: 'review', rule: 'r', reason: 'r', effect })),
}

describe('PolicyEvaluator', () => {
  it('gives a call a redacted summary that survives a copy of the call', async () => {
    const { call } = await createEvaluatorFixture().call('bash', { command: 'mysql -phunter22 shop' })
    expect({ ...call }).toMatchObject({ summary: 'mysql -p[redacted] shop', id: expect.stringMatching(/^[\da-z]{8}$/) })
  })

  it('returns the verdict of the strictest finding', async () => {
    const decision = await createEvaluatorFixture({
      gates: [createFixedGate('review'), createFixedGate('deny'), createFixedGate('allow')],
    }).decide('ls')
    expect(decision.findings.map(({ verdict }) => verdict)).toEqual(['deny', 'review', 'allow'])
    expect(decision.verdict).toBe('deny')
  })

  it('returns a valid decision when a gate returns a malformed finding', async () => {
    const decideWithFinding = (finding) =>
      createEvaluatorFixture({ gates: [{ name: 'sloppy', judge: () => [finding] }] }).decide('touch a')
    expect(await decideWithFinding({ verdict: 'deny' })).toMatchObject({
      verdict: 'deny',
      findings: [{ rule: 'check-failed' }],
    })
    expect((await decideWithFinding({ verdict: 'block', rule: 'x', reason: 'y' })).verdict).toBe('review')
    expect((await decideWithFinding(null)).verdict).toBe('review')
  })

  it('reviews a change and allows a read when a gate throws', async () => {
    const { verdict } = createEvaluatorFixture({
      gates: [{ name: 'broken', judge: () => Promise.reject(new Error('no')) }],
    })
    expect([await verdict('touch a'), await verdict('cat a')]).toEqual(['review', 'allow'])
    expect([await verdict('cat .env'), await verdict('gh auth token')]).toEqual(['review', 'review'])
  })

  it.each([
    ['bash', { command: 7 }, 'malformed-call'],
    ['write', null, 'malformed-call'],
    ['mcp__x__y', 'text', 'malformed-call'],
    ['pwsh', { command: 'echo "unclosed' }, 'unresolved'],
    ['bash', { command: `echo ${'a'.repeat(1_100_000)}` }, 'unresolved'],
    ['bash', { command: `${'$('.repeat(5000)}ls${')'.repeat(5000)}` }, 'unresolved'],
  ])('reviews invalid input to %s (%#)', async (tool, args, rule) => {
    expect((await createEvaluatorFixture().call(tool, args)).decision.findings[0]).toMatchObject({
      verdict: 'review',
      rule,
    })
  })

  it.each([
    ['mcp__jira__search_issues', {}, ['opaque']],
    ['mcp__db__dropTable', {}, ['destroy', 'opaque']],
    ['mcp__db__list_deleted', {}, ['opaque']],
    ['mcp__fs__write_file', { path: 'a' }, ['write', 'opaque']],
    ['mcp__chat__post_message', {}, ['send', 'opaque']],
  ])('infers the effects of the unknown tool %s from its name', async (tool, args, kinds) => {
    expect((await createEvaluatorFixture().call(tool, args)).call.effects.map(({ kind }) => kind)).toEqual(kinds)
  })
})

describe('user rules', () => {
  it('match a program and its arguments through wrappers', async () => {
    const { verdict } = createEvaluatorFixture({ rules: [{ verdict: 'deny', program: 'make', args: ['deploy-*'] }] })
    expect(await verdict('cd x && sudo /usr/bin/make -j2 deploy-eu')).toBe('deny')
    expect(await verdict('make test; echo make deploy-eu')).toBe('allow')
  })

  it('match a path for any tool that accesses it', async () => {
    const { verdict, call } = createEvaluatorFixture({
      rules: [{ verdict: 'review', path: 'db/migrations', access: 'change' }],
    })
    expect((await call('write', { file_path: 'db/migrations/1.sql', content: '' })).decision.verdict).toBe('review')
    expect([await verdict('rm -r db'), await verdict('cat db/migrations/1.sql')]).toEqual(['review', 'allow'])
  })

  it('override only the reviews that they fully cover, and never a deny', async () => {
    const rules = [{ verdict: 'allow', program: 'rm', path: 'cache' }]
    const { verdict } = createEvaluatorFixture({ rules, gates: [deletionReviewGate] })
    expect([await verdict('rm cache/a'), await verdict('rm cache/a b'), await verdict('rm CACHE/a')]).toEqual([
      'allow',
      'review',
      'review',
    ])
    expect(await createEvaluatorFixture({ rules, gates: [createFixedGate('deny')] }).verdict('rm cache/a')).toBe('deny')
  })

  it('are rejected when invalid, with an error that names the plugin, the field and the value', () => {
    expect(() => CoreConfig.parse({ rules: [{ verdict: 'maybe', program: 'rm' }] })).toThrow(
      'belay-core-engine: rules[0].verdict is "maybe"',
    )
    expect(() => CoreConfig.parse({ mood: 'observe' })).toThrow(
      'belay-core-engine: mood is "observe": there is no such setting',
    )
    expect(() => CoreConfig.parse({ rules: [{ verdict: 'deny', path: 'a/[b' }] })).toThrow('not a valid glob')
  })
})

describe('the project file', () => {
  it('applies restrictions and ignores allow rules', async () => {
    const text = 'rules:\n  - { verdict: allow, program: rm }\n  - { verdict: deny, program: make }\n'
    const { verdict } = createEvaluatorFixture({ files: { '.dsh/belay.yml': text }, gates: [deletionReviewGate] })
    expect([await verdict('rm a'), await verdict('make')]).toEqual(['review', 'deny'])
  })

  it("does not disable the user's rules when it is invalid", async () => {
    const rules = [{ verdict: 'review', path: 'diary' }]
    expect(await createEvaluatorFixture({ rules, files: { '.dsh/belay.yml': '{' } }).verdict('cat diary')).toBe(
      'review',
    )
  })

  it('is parsed with a BOM, CRLF and backslash separators', async () => {
    const text = '\ufeff# 规则\r\n\r\nrules:\r\n  - verdict: Deny\r\n    path: 我的 文档\\机密\\**\r\n'
    expect(await createEvaluatorFixture({ files: { '.dsh/belay.yml': text } }).verdict('cat "我的 文档/机密/a"')).toBe(
      'deny',
    )
  })

  it('causes reviews of changes but not of reads while it is invalid, and is reloaded once fixed', async () => {
    const { workspace, decide, verdict } = createEvaluatorFixture({ files: { '.dsh/belay.yml': 'mode: observe' } })
    expect((await decide('touch a')).findings[0].reason).toContain('.dsh/belay.yml: mode is "observe"')
    expect(await verdict('cat a')).toBe('allow')
    workspace.write({ '.dsh/belay.yml': '' })
    expect(await verdict('touch a')).toBe('allow')
  })
})
