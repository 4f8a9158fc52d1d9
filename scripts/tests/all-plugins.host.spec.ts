import { bash, listBundleNames, say, scratchRepo, startHost, subagent, tool, write } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'

const MANIFEST = '.dsh/profiles/headless/package.json'
const POOLS = { main: { accounts: [{ route: 'deepseek-official', model: 'deepseek-v4-flash' }] } }

/** Runs one turn that triggers every plugin. Returns the rule ids that the model received. */
async function exerciseAllPlugins(session) {
  const turn = await session.run(
    [
      tool('memory_remember', { text: 'The port is 5433.' }),
      bash('git checkout -- notes.txt'),
      write('broken.json', '{ "a": '),
      subagent('Clean up.', [bash('git checkout -- notes.txt'), say('Refused.')]),
      bash('node --test failing.test.js'),
      bash('seq 1 3000'),
      say('All tests pass.'),
      say('One test fails.'),
    ],
    'Never edit migrations/.',
  )
  const receivedText = [...turn.results.flat(), ...turn.requests.flatMap(({ notices }) => notices)].join('\n')
  return [...new Set(receivedText.match(/\[belay:[\w-]+]/g))].sort()
}

function createHostOptions(home?) {
  const workspace = scratchRepo({ 'notes.txt': 'committed', 'failing.test.js': "throw new Error('no')" })
  const config = { 'belay-quota-nexus': { pools: POOLS }, 'belay-evidence-proof': { mode: 'enforce' } }
  return { workspace: workspace.write({ 'notes.txt': 'edited' }), config, home, answers: () => 'reject' }
}

it('plugins behave the same in any load order, and their sessions resume without Belay', async () => {
  const options = createHostOptions()
  const host = await startHost({ ...options, plugins: listBundleNames() })
  const { home } = host
  const session = await host.open({ route: { provider: 'quota-nexus', model: 'main' } })
  const rules = await exerciseAllPlugins(session)
  expect(rules).toEqual(['syntax', 'tier-c-replace', 'unproven-claim', 'unsaved-work'].map((id) => `[belay:${id}]`))
  expect(await session.command('/compact')).toMatchObject({ kind: 'success' })
  expect(await session.command('/belay status')).toMatchObject({ kind: 'success' })
  await host.stop()

  const manifest = JSON.parse(home.read(MANIFEST))
  const { bundles } = manifest.dsh.profile
  const belayBundles = bundles.splice(-listBundleNames().length)
  for (const order of [belayBundles.toReversed(), [...belayBundles.slice(3), ...belayBundles.slice(0, 3)]]) {
    home.write({ [MANIFEST]: JSON.stringify({ ...manifest, dsh: { profile: { bundles: [...bundles, ...order] } } }) })
    const reorderedOptions = createHostOptions(home)
    const reordered = await startHost({ ...reorderedOptions, keepProfile: true })
    expect(await exerciseAllPlugins(reordered)).toEqual(rules)
    expect([reordered.questions.length, reorderedOptions.workspace.read('notes.txt')]).toEqual([1, 'edited'])
    await reordered.stop()
  }

  const stock = await startHost({ home, workspace: options.workspace })
  const turn = await (await stock.open({ resume: session.id })).run([bash('cat notes.txt'), say('Still here.')])
  expect(turn.result(0)).toContain('edited')
  expect(turn.requests[0].text).toContain('Never edit migrations/.')
  expect(turn.requests[0].toolNames).not.toContain('belay_status')
})
