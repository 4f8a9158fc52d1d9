import { once } from 'node:events'
import { globSync, readFileSync } from 'node:fs'
import { request } from 'node:http'
import { text } from 'node:stream/consumers'
import { sha256 } from '@dsh-belay/core-engine/internal'
import { hasHostFeature, requireHostFeature, runHeadless, say, startWeb } from '@dsh-belay/testkit'
import { beforeAll, expect, it } from 'vitest'
import { waitForPairingCode } from './page.ts'

const plugins = ['core-engine', 'panel']
const ROUTES = [
  'events',
  'sections',
  'guard',
  'report',
  'turn',
  'diff',
  'glance',
  'summary',
  'page',
  'detail',
  'preview',
  'act',
  'pair',
]
const PRESS = { section: 'probe', pane: 'buttons', action: 'press' }
const hasSignIn = hasHostFeature('sign-in')
let web
let signInHeaders

async function sendRequest(route, body = {}, headers = {}) {
  const method = route === 'events' ? 'GET' : 'POST'
  const sent = request(`${web.url}/belay/${route}`, {
    method,
    agent: false,
    headers: { 'content-type': 'application/json', ...signInHeaders, ...headers },
  })
  sent.end(method === 'GET' ? undefined : typeof body === 'string' ? body : JSON.stringify(body))
  const [response] = await once(sent, 'response')
  const isJson = response.headers['content-type']?.startsWith('application/json')
  const responseBody = isJson ? JSON.parse(await text(response)) : undefined
  sent.destroy()
  return { status: response.statusCode, answer: responseBody }
}
const getPressCount = () => web.evaluate(() => globalThis.presses)

beforeAll(async () => {
  web = await startWeb({ plugins })
  signInHeaders = await web.signIn()
  await web.evaluate(({ belay }) => {
    globalThis.presses = 0
    const actions = [{ id: 'press', label: 'Press', on: 'pane', run: () => `press ${++globalThis.presses}` }]
    const fail = () => {
      throw new Error('the store is damaged')
    }
    const panes = [{ id: 'buttons', title: 'Buttons', layout: 'list', empty: '', actions, load: fail }]
    belay.status.add({ id: 'probe', title: 'Probe', summary: () => [], getCompactSummary: fail, panes })
  })
})

it.each([
  { host: 'rebound.example' },
  { host: '127.0.0.1.rebound.example' },
  { origin: 'http://other.example' },
  { origin: 'http://127.0.0.1:1' },
  { origin: 'null' },
  { 'sec-fetch-site': 'cross-site' },
  { 'sec-fetch-site': 'same-site' },
])('every route returns 403 for the headers %o', async (headers) => {
  for (const route of ROUTES) {
    const { status, answer: responseBody } = await sendRequest(route, PRESS, headers)
    expect(status).toBe(403)
    // A host with sign-in may refuse the request before the panel receives it.
    if (responseBody || !hasSignIn) expect(responseBody.error).toContain('own page')
  }
})

it.skipIf(hasSignIn)(
  'act rejects an unpaired local request, even with forged headers or data from DSH_HOME',
  async () => {
    const browserHeaders = { origin: web.url, 'sec-fetch-site': 'same-origin' }
    expect((await sendRequest('act', PRESS, browserHeaders)).status).toBe(428)
    const code = await waitForPairingCode(web)
    const { answer: key } = await sendRequest('pair', { code })
    expect((await sendRequest('pair', { code })).status).toBe(403)

    const stored = globSync(`${web.home.dshHome}/belay/*.db{,-wal}`)
      .map((file) => readFileSync(file, 'latin1'))
      .join()
    expect([key, code, sha256(key)].map((secret) => stored.includes(secret))).toEqual([false, false, true])
    for (const guess of ['', code, sha256(key)]) {
      expect((await sendRequest('act', PRESS, { ...browserHeaders, 'x-belay-key': guess })).status).toBe(428)
    }
    expect(await getPressCount()).toBe(0)
    expect(await sendRequest('act', PRESS, { 'x-belay-key': key })).toEqual({
      status: 200,
      answer: { text: 'press 1' },
    })
  },
)

it('an invalid request or a failing section returns an error that names the cause', async () => {
  const getErrorResponse = async (...sent) => {
    const { status, answer: responseBody } = await sendRequest(...sent)
    return `${status} ${responseBody.error.en ?? responseBody.error}`
  }
  expect(await getErrorResponse('page', '{')).toBe('400 The request is not valid JSON.')
  expect(await getErrorResponse('page', {}, { 'content-type': 'text/plain' })).toBe('415 Send JSON.')
  expect(await getErrorResponse('page', '{}', { 'content-length': 2 ** 21 })).toMatch(/^413 .*1 MiB/)
  expect(await getErrorResponse('glance', { workspace: 'here' })).toMatch(/^400 .*absolute path.*workspace/s)
  expect(await getErrorResponse('constructor')).toBe('404 The panel has no such route.')
  expect(await getErrorResponse('page', { ...PRESS, section: 'gone' })).toMatch(/^404 There is no section "gone"/)
  expect(await getErrorResponse('page', PRESS)).toBe('500 the store is damaged')
  expect((await sendRequest('glance')).answer.map(({ value }) => value)).toEqual(['the store is damaged'])
})

it("routes use the host's sign-in if it has one", async (test) => {
  requireHostFeature(test, 'sign-in')
  for (const route of ROUTES) expect((await sendRequest(route, PRESS, { cookie: 'signed=in' })).status).toBe(401)
  expect(await getPressCount()).toBe(0)
  expect(await sendRequest('act', PRESS)).toEqual({ status: 200, answer: { text: 'press 1' } })
})

it('unloading closes the event streams and removes the routes', async () => {
  const stream = await fetch(`${web.url}/belay/events`, { headers: signInHeaders })
  await web.unload('belay-panel')
  expect(await stream.text()).toContain('data: ["*"]')
  expect((await sendRequest('sections')).answer).toBeUndefined()
})

it('the plugin is inactive in a profile without a web server', async () => {
  expect(await runHeadless([say('Hello.')], { plugins })).toMatchObject({
    exitCode: 0,
    stderr: expect.stringMatching(/^Belay report: completed.*\nDetails: .*\n$/),
  })
})
