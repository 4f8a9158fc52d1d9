import assert from 'node:assert/strict'
import { bash, belay, edit, type Home, listBundleNames, read, say, startHost, tool, write } from '@dsh-belay/testkit'
import { Storage } from '../../packages/core-engine/src/internal.ts'
import { NotificationTargetStore } from '../../packages/core-engine/src/notifications/target-store.ts'
import { startReceiver } from '../../packages/core-engine/tests/support/webhook-receiver.ts'
import { Pairing } from '../../packages/panel/src/server/pairing.ts'
import { MEMORY_TEXT, MONTHLY_BUDGET, PINNED_TEXT, PROMPT, SKILL_NAME, WRITTEN_FILES } from './sample-data.ts'

/**
 * Runs a short session that writes rows to every package's database. `workspace` must contain `COMMITTED_FILES` and
 * `UNCOMMITTED_FILES`.
 */
export async function runSampleSession(home: Home, workspace: string): Promise<void> {
  // The receiver postpones every delivery, so the notifications stay in the outbox.
  const receiver = await startReceiver(Array(100).fill({ status: 429, headers: { 'retry-after': '7200' } }))
  const config = {
    'core-engine': { notify: [{ url: receiver.url }] },
    'strict-gate': { criticalPaths: [{ glob: 'billing/**', command: 'node cart.test.js' }] },
  }
  const env = { BELAY_WORKSPACE_TOKEN: 'sample-credential' }
  const host = await startHost({ plugins: listBundleNames(), home, workspace, config, env })
  await host.command('/belay mode builder')
  await host.command('/belay scope tmp/**')
  await host.run(
    [
      bash('node --test'),
      read('src/cart.js'),
      edit('src/cart.js', 'a - b', 'a + b'),
      write('src/tax.js', WRITTEN_FILES['src/tax.js']),
      tool('memory_remember', { text: MEMORY_TEXT }),
      tool('skill_stage', {
        name: SKILL_NAME,
        description: 'How to check the cart',
        content: 'Run `node --test`, then read the total in its output.',
      }),
      bash('git commit -m "Fix the total" src/cart.js'),
      bash('rm draft.md'),
      bash('git push --force origin main'),
      bash('node tidy.js'),
      bash('node --test'),
      say('All tests pass.'),
    ],
    PROMPT,
  )
  await host.stop()
  for (const args of [
    ['memory', 'add', '--pin', PINNED_TEXT],
    ['quota', 'budget', '--monthly', String(MONTHLY_BUDGET)],
  ]) {
    const { exitCode, stderr } = await belay(args, { home, cwd: workspace })
    assert.equal(exitCode, 0, stderr)
  }
  const storage = new Storage(`${home.dshHome}/belay`)
  // No later session on the fixture reaches the budget, so none sends to the closed receiver.
  new NotificationTargetStore(storage).addTarget(
    { url: `${receiver.url}/page`, format: 'json', events: ['budget'] },
    'Sample',
    'panel',
  )
  pairBrowser(storage)
  storage.close()
}

function pairBrowser(storage: Storage): void {
  let code = ''
  const pairing = new Pairing(storage, (line) => {
    code = line.slice(line.lastIndexOf(' ') + 1)
  })
  pairing.issueCode()
  pairing.redeemCode(code)
}
