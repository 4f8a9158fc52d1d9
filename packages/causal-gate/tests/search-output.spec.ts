import { spawnSync } from 'node:child_process'
import { scratchRepo } from '@dsh-belay/testkit'
import { describe, expect, it } from 'vitest'
import { searchOutputFilter } from '../src/gates/search-output-filter.ts'
import { startEngine } from './support/engine.ts'

const FILES = {
  'src/app.js': 'connect(process.env.API_KEY)\n',
  '.env': 'DB_PASSWORD=first-s3cret:x\r\nAPI_KEY=second-s3cret\r\nMAIL_PASSWORD=third-s3cret\r\n',
  'apps/my-api/.env.local': 'export API_KEY="fourth-s3cret"\n',
  '01-setup/.env': 'API_KEY=sixth-s3cret\n',
  '配置/secrets.yml': 'API_KEY: fifth-s3cret\n',
  'ci.yml': 'kubeconfig: .env.d/default\n',
  '.env.example': 'API_KEY=replace-me\n',
}

/** Runs `command` with the real grep and git. Returns the text that the model receives. */
async function runSearch(command) {
  const workspace = scratchRepo(FILES)
  const { engine, session } = startEngine(workspace)
  engine.evaluator.gates.add(searchOutputFilter)
  const { call, authorization } = await engine.authorizeCall({ tool: 'bash', args: { command }, session })
  if (authorization.kind === 'approval-required') engine.recordApproval(call.id, { kind: 'once' })
  const { stdout } = spawnSync('bash', ['-c', command], { cwd: workspace.dir, encoding: 'utf8' })
  const amendments = await engine.recordResult(call.id, { status: 'succeeded', text: stdout })
  return { authorization, stdout, text: amendments.find(({ replace }) => replace)?.replace ?? stdout }
}

describe('a search of a directory', () => {
  it.each([
    'grep -r API_KEY .',
    'grep -rn -C1 API_KEY .',
    'grep -r -C1 API_KEY "$PWD" | sort',
    'grep -rh API_KEY .',
    'find . -type f | xargs grep -n API_KEY',
    'git -c core.quotePath=false grep -n API_KEY',
    'git -c core.quotePath=false grep -n --heading -C1 API_KEY',
  ])('passes, with the values of credential files masked: %s', async (command) => {
    const { authorization, stdout, text } = await runSearch(command)
    expect(authorization.kind).toBe('allowed')
    expect(stdout).toContain('s3cret')
    expect(text).not.toContain('s3cret')
    expect(text).toContain('API_KEY=[redacted]')
    expect(text).toContain('connect(process.env.API_KEY)')
  })

  it.each([
    'grep -rl API_KEY .',
    'grep -rc API_KEY .',
    'grep -rn replace-me .',
    'grep -H API_KEY .env',
    'grep kubeconfig ci.yml',
  ])('keeps names, counts, example files, other content and an approved read: %s', async (command) => {
    const { stdout, text } = await runSearch(command)
    expect(stdout).toContain('.env')
    expect(text).toBe(stdout)
  })
})
