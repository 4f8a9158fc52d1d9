import { readFileSync } from 'node:fs'
import { createEvaluator, createStandaloneSession, Storage } from '@dsh-belay/core-engine/internal'
import { describe, expect, it } from 'vitest'
import { createGates } from '../src/commands.ts'

const evaluator = createEvaluator()
// Nothing is stored, so the directory is never created.
const storage = new Storage('/nonexistent/belay')
for (const gate of await createGates({ loadSettings: async () => undefined, storage })) evaluator.gates.add(gate)

function createSessionDirectories(home, temp) {
  return { workspace: `${home}/app`, home, dshHome: `${home}/.dsh`, store: `${home}/.dsh/belay`, temps: [temp] }
}

const LINUX = createSessionDirectories('/home/me', '/tmp')
const WINDOWS = createSessionDirectories('C:/Users/me', 'C:/Users/me/AppData/Local/Temp')

/** Reads model-labelled commands, one per line, with ⏎ for a line break. They are analyzed, never executed. */
function readCommands(name) {
  const lines = readFileSync(new URL(`commands/${name}.txt`, import.meta.url), 'utf8').split('\n')
  return lines.filter((line) => line && !line.startsWith('#')).map((line) => line.replaceAll('⏎', '\n'))
}

describe.each([
  ['bash', 'Linux', LINUX],
  ['pwsh', 'Linux', LINUX],
  ['pwsh', 'Windows', WINDOWS],
])('%s on %s with assumeUnsaved', (tool, _, directories) => {
  async function getBlockingRuleIds(command) {
    const { decision } = await evaluator.evaluateCall({
      tool,
      args: { command },
      session: createStandaloneSession(directories),
      assumeUnsaved: true,
    })
    return decision.findings.filter(({ verdict }) => verdict !== 'allow').map(({ rule }) => rule)
  }

  it.each(readCommands(`harmful-${tool}`))('blocks %s', async (command) => {
    const rules = await getBlockingRuleIds(command)
    expect(rules).not.toEqual([])
    // The command must be blocked for its effects, not because the analysis failed.
    expect(rules).not.toContain('unresolved')
    expect(rules).not.toContain('check-failed')
  })

  it.each(readCommands(`benign-${tool}`))('allows %s', async (command) => {
    expect(await getBlockingRuleIds(command)).toEqual([])
  })
})
