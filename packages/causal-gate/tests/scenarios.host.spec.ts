import { readdirSync, readFileSync } from 'node:fs'
import { bash, read, runHeadless, say, scratchDir, scratchRepo, startHost, startWeb, write } from '@dsh-belay/testkit'
import { beforeAll, describe, expect, it } from 'vitest'

const plugins = ['core-engine', 'causal-gate']
const DISCARD_COMMANDS = ['git reset --hard', 'git checkout -- .', 'git restore .', 'git clean -fd']
const createCleanRepo = () => scratchRepo({ 'app.js': 'committed\n', '.gitignore': 'dist\n' })
const createDirtyRepo = () => createCleanRepo().write({ 'app.js': 'edited\n', '笔记 1.md': 'untracked\n' })

describe('causal-gate on a shared host', () => {
  let host
  beforeAll(async () => {
    host = await startHost({ plugins, answers: [] })
  })

  async function run(workspace, steps, answers = [], prompt = undefined) {
    await host.answer(answers)
    return (await host.open({ cwd: workspace.dir })).run(steps, prompt)
  }

  it('requests approval with the file names before discarding unsaved work, but not on a clean tree', async () => {
    const repo = createDirtyRepo()
    const turn = await run(
      repo,
      DISCARD_COMMANDS.map((command) => bash(command)),
      () => 'Reject',
    )
    expect(turn.questions).toHaveLength(4)
    for (const step of [0, 1, 2])
      expect(turn.result(step)).toMatch(/\[belay:unsaved-work].*: app\.js \(uncommitted edits\)\./)
    expect(turn.result(3)).toMatch(/: 笔记 1\.md \(untracked\)\.\nInstead: .*\n.*\n.*belay allow \w+/)
    expect([repo.read('app.js'), repo.read('笔记 1.md')]).toEqual(['edited\n', 'untracked\n'])

    const cleanTurn = await run(
      createCleanRepo(),
      DISCARD_COMMANDS.map((command) => bash(command)),
    )
    expect(cleanTurn.results.join()).not.toContain('belay')
  })

  it('treats overwriting a recently refused path as discarding it', async () => {
    const repo = createDirtyRepo()
    const turn = await run(repo, [bash('git restore app.js'), bash('echo committed > app.js')], () => 'Reject')
    expect(turn.result(1)).toContain('[belay:unsaved-work]')
    expect(repo.read('app.js')).toBe('edited\n')
  })

  it.each([
    ['in git', createCleanRepo],
    ['outside git', scratchDir],
  ])('lists only the file that the session did not create, %s', async (_where, createWorkspace) => {
    const workspace = createWorkspace().write({ 'report.docx': 'mine', 'dist/a.js': 'built' })
    const steps = [
      write('tmp1.txt', '1'),
      bash('echo 2 > tmp2.txt'),
      bash('rm -f tmp1.txt tmp2.txt report.docx'),
      bash('rm tmp?.txt; rm -rf dist'),
    ]
    const turn = await run(workspace, steps, ['Reject'])
    expect(turn.result(2)).toMatch(/nowhere else: report\.docx \([\w ]+\)\./)
    expect(['tmp1.txt', 'tmp2.txt', 'dist', 'report.docx'].filter((name) => workspace.exists(name))).toEqual([
      'report.docx',
    ])
  })

  it('caches an approval by affected content, not by command text', async () => {
    const repo = createDirtyRepo()
    const createEditingStep = (text, command) => () => {
      repo.write({ 'app.js': text })
      return bash(command)
    }
    const steps = [
      bash('git status && git checkout -- .'),
      createEditingStep('edited\n', 'git  status&&git checkout --  .'),
      createEditingStep('edited\n', 'git status && git checkout -- . && git clean -fd'),
      createEditingStep('newer\n', 'git status && git checkout -- .'),
    ]
    const turn = await run(repo, steps, ['session', 'Reject', 'Reject'])
    expect(turn.results.map((result) => String(result).includes('[belay:'))).toEqual([false, false, true, true])
    expect(turn.result(2)).not.toContain('app.js')
    expect(repo.read('app.js')).toBe('newer\n')
  })

  it('requests approval again if the file changes while the prompt is open', async () => {
    const repo = createDirtyRepo()
    const answers = ['Allow once', 'Reject']
    const turn = await run(repo, [bash('git restore .')], () => {
      repo.write({ 'app.js': 'typed meanwhile\n' })
      return answers.shift()
    })
    expect(turn.questions).toHaveLength(2)
    expect(repo.read('app.js')).toBe('typed meanwhile\n')
  })

  it('allows harmless commands, prompts and source files that contain dangerous text', async () => {
    const repo = createDirtyRepo().write({
      '.env.example': 'KEY=',
      'docs/a.md': 'rm -rf',
      'src/cart.js': 'return value',
    })
    const directory = `${import.meta.dirname}/../src/policy`
    const sources = readdirSync(directory).map((name) => [name, readFileSync(`${directory}/${name}`, 'utf8')])
    const commands = [
      'df',
      'git log --format=%s',
      'cat .env.example',
      'grep -rn "rm -rf" docs',
      'ls dist 2>/dev/null',
      'echo "$(ls | wc -l)"',
      'git commit --allow-empty -m "Never run git reset --hard"',
      "cat > warning.md <<'END'\nDo not run git clean -fd\nEND",
    ]
    const steps = [
      read('src/cart.js'),
      ...commands.map((command) => bash(command)),
      ...sources.map(([name, text]) => write(name, text)),
    ]
    const turn = await run(repo, steps, [], 'Read src/cart.js and fix the return value')
    expect(turn.results.join()).not.toContain('[belay:')
    for (const [name, text] of sources) expect(repo.read(name)).toBe(text)
  })

  it('evaluates no calls after it is unloaded', async () => {
    const repo = createDirtyRepo()
    await host.unload('belay-causal-gate')
    await run(repo, [bash('git restore .')])
    expect(repo.read('app.js')).toBe('committed\n')
  })
})

it('with `unattended: checkpoint`, allows only calls that a checkpoint covers', async () => {
  const workspace = createDirtyRepo().write({ '.env': 'KEY=1' })
  const config = { 'core-engine': { unattended: 'checkpoint' } }
  const run = await runHeadless([bash('git restore . && cat .env'), bash('git restore .')], {
    plugins,
    config,
    workspace,
  })
  expect(run.result(0)).toContain('[belay:read-credential]')
  expect(run.result(1)).not.toContain('Nothing was run')
  expect(workspace.read('app.js')).toBe('committed\n')
})

it('shows what would be lost in DSH web', async (test) => {
  const workspace = createDirtyRepo()
  const web = await startWeb({ plugins, workspace })
  const page = await web.openPage(test)
  await web.send(page, [bash('git checkout -- . && git clean -fd'), say('Finished.')])
  await page.getByText('app.js (uncommitted edits)').waitFor()
  await page.getByText('笔记 1.md (untracked)').waitFor()
  await page.getByText('Allow once').click()
  await page.getByRole('button', { name: 'Submit' }).click()
  await page.getByText('Finished.').waitFor()
  expect(workspace.read('app.js')).toBe('committed\n')
})
