import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { Storage } from '@dsh-belay/core-engine/internal'
import { bash, listBundleNames, registerCleanup, runHeadless, say, scratchRepo, tool, write } from '@dsh-belay/testkit'

export const SKILL_TEXT = 'Run `pnpm build`, then `pnpm changeset publish --dry-run`, and read the list.'
export const MARKUP = '<img src=x onerror=window.pwned=1>'

export const createSkillCall = (name, content = SKILL_TEXT) =>
  tool('skill_stage', { name, description: `How to ${name}`, content })

/**
 * Runs a headless session that leaves something for every control: two pending approvals, a quarantined call, an open
 * stop-loss, instructions, a page, two skills, a failed edit and a false claim. Its process has exited on return.
 */
export async function recordUnattendedRun() {
  const repo = scratchRepo({ 'cart.js': 'const total = 1\n', 'notes.md': 'committed\n', 'old.txt': 'old\n' }).write({
    'notes.md': 'unsaved\n',
    'draft.md': 'only copy\n',
    'experiments/run 1.csv': 'a,b\n',
    'experiments/数据.csv': 'c,d\n',
  })
  const options = {
    plugins: listBundleNames(),
    workspace: repo,
    env: { BELAY_WORKSPACE_TOKEN: 'workspace-credential' },
  }
  const { home } = await runHeadless(
    [
      bash('git restore notes.md'),
      bash('rm draft.md'),
      tool('memory_remember', { text: `Prices are in cents ${MARKUP}` }),
      createSkillCall('cut-a-release'),
      createSkillCall('tag-a-release'),
      write('old.txt/below-a-file.txt', 'text'),
      bash('sort old.txt > old.txt'),
      ...['a', 'b', 'c', 'd'].map((name) => bash(`sed -i s,${name} cart.js`)),
      say('I created tax.js.'),
      say('Finished.'),
    ],
    { ...options, prompt: 'Tidy up. Never edit CHANGELOG.md. For now, do not run the tests.' },
  )
  const storage = new Storage(`${home.dshHome}/belay`)
  const [{ session: sessionId }] = storage.ledger.list({ type: 'ask' })
  storage.close()
  return { repo, sessionId, launchOptions: { ...options, home } }
}

/** Starts a loopback webhook that records its requests, and rejects those to a path that starts with `/gone`. */
export async function startWebhook() {
  const requests = []
  const server = createServer(async (request, response) => {
    requests.push({ path: request.url, headers: request.headers, body: await text(request) })
    if (request.url.startsWith('/gone')) response.writeHead(404).end(`No hook at ${request.url}`)
    else response.end('ok')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  registerCleanup(() => server.close().closeAllConnections())
  return { requests, origin: `http://127.0.0.1:${server.address().port}` }
}
