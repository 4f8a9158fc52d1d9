import { spawnSync } from 'node:child_process'
import { createHmac } from 'node:crypto'
import { registerCleanup, scratchDir } from '@dsh-belay/testkit'
import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { diagnoseDeliveries, diagnoseOutbox, sendTestNotification } from '../../src/cli/notification-diagnostics.ts'
import { CoreConfig } from '../../src/config/core-settings.ts'
import { CHAT_FORMATS } from '../../src/notifications/chat-formats.ts'
import { composeMessages } from '../../src/notifications/compose-messages.ts'
import { Notifier } from '../../src/notifications/notifier.ts'
import { NOTIFICATIONS_SCHEMA } from '../../src/notifications/schema.ts'
import { Storage } from '../../src/storage/storage.ts'
import { startReceiver } from '../support/webhook-receiver.ts'

const FAST_TIMING = { burstWindowMs: 5, messageIntervalMs: 5, retryDelaysMs: [5, 5], closingRetryDelayMs: 5 }
const REFUSAL = { event: 'refused', text: 'rm 笔记.md', command: 'belay allow k3v9x0qa' }

async function createFixture({ replies = [], timing = {}, ...target } = {}) {
  const receiver = await startReceiver(replies)
  const storage = new Storage(scratchDir().dir)
  registerCleanup(() => storage.close())
  const { notify: targets } = CoreConfig.parse({ notify: [{ url: receiver.url, ...target }] })
  const warnings = []
  const logger = { warn: (message) => warnings.push(message) }
  const createNotifier = () =>
    new Notifier({ listTargets: () => targets, storage, logger, timing: { ...FAST_TIMING, ...timing } })
  const notifier = createNotifier()
  const restart = async () => {
    const nextNotifier = createNotifier()
    nextNotifier.resumeDeliveries()
    await nextNotifier.close()
  }
  const send = async (...notifications) => {
    for (const notification of notifications) notifier.send(notification)
    await notifier.close()
    return receiver.requests
  }
  return {
    receiver,
    storage,
    targets,
    notifier,
    warnings,
    send,
    restart,
    diagnose: () => diagnoseDeliveries(storage, targets),
  }
}

describe('formats', () => {
  const markup = '<!channel> <at user_id="all">x</at> <@bob> @everyone [a](http://x.invalid) ``` *b* &amp;'
  const sendMarkup = async (format) => (await (await createFixture({ format })).send({ ...REFUSAL, text: markup }))[0]

  it('json has the event, the command and a signature of the body', async () => {
    const [{ body, headers }] = await (await createFixture({ secret: 'shared-secret' })).send(REFUSAL)
    expect(JSON.parse(body)).toMatchObject({ source: 'belay', events: [REFUSAL] })
    expect(headers['x-belay-signature']).toBe(
      `sha256=${createHmac('sha256', 'shared-secret').update(body).digest('hex')}`,
    )
  })

  it('slack escapes its control characters and disables markup', async () => {
    const payload = JSON.parse((await sendMarkup('slack')).body)
    expect(payload.text).toContain('&lt;!channel&gt;')
    expect(payload.text).toContain('&amp;amp;')
    expect(payload).toMatchObject({ mrkdwn: false, parse: 'none' })
  })

  it('discord disables mentions, and the text cannot close its code block', async () => {
    const payload = JSON.parse((await sendMarkup('discord')).body)
    expect(payload.allowed_mentions).toEqual({ parse: [] })
    expect(payload.content.match(/```/g)).toHaveLength(2)
  })

  it.each(['feishu', 'wecom'])('%s receives no mention or link markup', async (format) => {
    const payload = JSON.parse((await sendMarkup(format)).body)
    const text = payload.content?.text ?? payload.text.content
    expect(text).not.toMatch(/<at|<@|]\(/)
    expect(text.replaceAll('\u200b', '')).toContain(markup)
  })

  it('feishu signs in the body, with seconds and the secret as part of the key', async () => {
    const [{ body }] = await (await createFixture({ format: 'feishu', secret: 'feishu-secret' })).send(REFUSAL)
    const { timestamp, sign } = JSON.parse(body)
    expect(Math.abs(timestamp - Date.now() / 1000)).toBeLessThan(600)
    expect(sign).toBe(createHmac('sha256', `${timestamp}\nfeishu-secret`).digest('base64'))
  })

  it('dingtalk signs in the query, with milliseconds', async () => {
    const [{ url }] = await (await createFixture({ format: 'dingtalk', secret: 'SECdingtalk' })).send(REFUSAL)
    const timestamp = url.searchParams.get('timestamp')
    expect(Math.abs(timestamp - Date.now())).toBeLessThan(600_000)
    const expectedSignature = createHmac('sha256', 'SECdingtalk').update(`${timestamp}\nSECdingtalk`).digest('base64')
    expect(url.searchParams.get('sign')).toBe(expectedSignature)
  })

  it('ntfy gets plain text, and its token as a bearer', async () => {
    const [{ body, headers }] = await (await createFixture({ format: 'ntfy', secret: 'tk_example' })).send(REFUSAL)
    expect(body).toBe('Belay: a call was refused\nrm 笔记.md\nNext: belay allow k3v9x0qa')
    expect(headers.authorization).toBe('Bearer tk_example')
  })

  it('every message fits its format, and keeps its commands', async () => {
    const text = fc.string({ unit: fc.constantFrom('a', '笔', '😀', '`', '<a', '&'), maxLength: 3000, size: 'max' })
    const format = fc.constantFrom(...Object.values(CHAT_FORMATS))
    await fc.assert(
      fc.property(fc.array(text, { minLength: 1, maxLength: 5 }), format, (texts, chatFormat) => {
        const messages = composeMessages(
          texts.map((value) => ({ ...REFUSAL, text: value })),
          chatFormat,
        )
        for (const message of messages) {
          expect(Buffer.byteLength(message.text)).toBeLessThanOrEqual(chatFormat.maxTextBytes)
          expect(message.text.isWellFormed()).toBe(true)
        }
        expect(messages.flatMap((message) => message.text.match(/belay allow k3v9x0qa/g))).toHaveLength(texts.length)
      }),
      { seed: 1, numRuns: 40 },
    )
  })
})

describe('delivery', () => {
  it('redacts secrets', async () => {
    const [{ body }] = await (await createFixture()).send({ ...REFUSAL, text: 'deploy --password=hunter2hunter2' })
    expect(body).not.toContain('hunter2')
  })

  it('sends only the configured events', async () => {
    const { send, receiver } = await createFixture({ events: ['budget'] })
    await send(REFUSAL, { event: 'budget', text: '80%' })
    expect(receiver.listEvents().map(({ event }) => event)).toEqual(['budget'])
  })

  it('groups a burst into one message, in which many refusals do not hide a loss', async () => {
    const { send, receiver } = await createFixture()
    const refusals = Array.from({ length: 100 }, (_, index) => ({ ...REFUSAL, text: `rm ${index}` }))
    expect(await send(...refusals, { event: 'work-lost', text: 'notes.md' })).toHaveLength(1)
    const expectedTexts = ['rm 0', 'rm 1', 'rm 2', 'rm 3', 'And 95 more events of this type.', 'rm 99', 'notes.md']
    expect(receiver.listEvents().map(({ text }) => text)).toEqual(expectedTexts)
  })

  it.each([
    ['json', { status: 503 }],
    ['feishu', { body: '{"code":11232,"msg":"frequency limited"}' }],
    ['dingtalk', { body: '{"errcode":130101,"errmsg":"send too fast"}' }],
    ['wecom', { body: '{"errcode":45009,"errmsg":"api freq out of limit"}' }],
  ])('retries a temporary %s error', async (format, reply) => {
    const { send, diagnose } = await createFixture({ format, replies: [reply] })
    expect(await send(REFUSAL)).toHaveLength(2)
    expect(diagnose()).toEqual([])
  })

  it('waits for Retry-After', async () => {
    const { send } = await createFixture({ replies: [{ status: 429, headers: { 'retry-after': '0.3' } }] })
    const [first, second] = await send(REFUSAL)
    expect(second.at - first.at).toBeGreaterThanOrEqual(290)
  })

  it.each([
    ['slack', { status: 404, body: 'Cannot POST /hooks/T0kenInThePath' }, 'HTTP 404 Cannot POST /hooks/[redacted]'],
    ['slack', { body: '{"ok":false,"error":"not_authed"}' }, 'not_authed'],
    ['json', { status: 302, headers: { location: '/login' } }, 'HTTP 302'],
    ['feishu', { body: '{"code":19021,"msg":"sign match fail"}' }, 'code 19021: sign match fail'],
    ['dingtalk', { body: '{"errcode":310000,"errmsg":"sign not match"}' }, 'errcode 310000: sign not match'],
    ['wecom', { body: '<html>Sign in</html>' }, 'the reply has no "errcode"'],
  ])('reports a permanent %s error without a retry or the URL', async (format, reply, expectedError) => {
    const { send, diagnose, warnings } = await createFixture({ format, replies: [reply] })
    expect(await send(REFUSAL)).toHaveLength(1)
    expect(diagnose()).toMatchObject([{ level: 'problem', text: expect.stringContaining(expectedError) }])
    expect(JSON.stringify([warnings, diagnose()])).not.toContain('T0kenInThePath')
  })

  it('close gives up on a receiver that hangs, and records the failure', async () => {
    const { send, diagnose } = await createFixture({ replies: ['hang'], timing: { closeTimeoutMs: 100 } })
    await send(REFUSAL)
    expect(diagnose()[0].text).toContain('DSH exited before')
  })

  it('a successful test message clears the recorded failure', async () => {
    const { send, diagnose, storage, targets } = await createFixture({ replies: [{ status: 403 }] })
    await send(REFUSAL)
    expect(await sendTestNotification(storage, targets[0])).toMatchObject({ level: 'ok' })
    expect(diagnose()).toEqual([])
  })

  it("postJson keeps the payload, and turns the URL's credentials into a header", async () => {
    const { notifier, receiver } = await createFixture({ replies: [{ status: 500 }] })
    notifier.postJson(receiver.url.replace('//', '//me:p%40ss@'), { level: 80 })
    await notifier.close()
    expect(receiver.requests[1]).toMatchObject({
      body: '{"level":80}',
      headers: { authorization: `Basic ${btoa('me:p@ss')}` },
    })
  })

  it('announces only a question that is still waiting', async () => {
    const { notifier, receiver } = await createFixture({ timing: { questionDelayMs: 10 } })
    notifier.scheduleQuestion({ text: 'answered' })()
    notifier.scheduleQuestion({ text: 'waiting' })
    await expect.poll(receiver.listEvents, { timeout: 20_000 }).toMatchObject([{ event: 'question', text: 'waiting' }])
  })
})

describe('outbox', () => {
  it('the next process delivers, once, what a killed process had queued', async () => {
    const { receiver, storage, targets, restart } = await createFixture()
    const script = `
      import { Notifier } from '${new URL('../../src/notifications/notifier.ts', import.meta.url)}'
      import { Storage } from '${new URL('../../src/storage/storage.ts', import.meta.url)}'
      const storage = new Storage(${JSON.stringify(storage.root)})
      new Notifier({ listTargets: () => ${JSON.stringify(targets)}, storage }).send(${JSON.stringify(REFUSAL)})
      process.kill(process.pid, 'SIGKILL')`
    spawnSync(process.execPath, ['--input-type=module', '--eval', script])
    expect(diagnoseOutbox(storage)).toMatchObject([{ text: expect.stringContaining('1 undelivered notification') }])
    expect(JSON.stringify(storage.open(NOTIFICATIONS_SCHEMA).all('SELECT * FROM outbox'))).not.toContain('T0ken')

    await restart()
    await restart()
    expect(receiver.listEvents()).toMatchObject([{ ...REFUSAL, text: expect.stringMatching(/^\[\d.*] rm 笔记.md$/) }])
    expect(diagnoseOutbox(storage)).toEqual([])
  })

  it('does not take over what a running process is sending', async () => {
    const { notifier, receiver, restart } = await createFixture({ timing: { burstWindowMs: 60_000 } })
    notifier.send(REFUSAL)
    await restart()
    await notifier.close()
    expect(receiver.requests).toHaveLength(1)
  })

  it('sends an event whose retries ran out with the next one, under the same id', async () => {
    const { notifier, receiver, warnings, send } = await createFixture({ replies: Array(3).fill({ status: 503 }) })
    notifier.send(REFUSAL)
    await expect.poll(() => warnings, { timeout: 20_000 }).toHaveLength(1)
    const requests = await send({ event: 'budget', text: '80%' })
    expect(JSON.parse(requests[3].body).events).toMatchObject([{ id: receiver.listEvents()[0].id }, { text: '80%' }])
  })

  it.each(['7200', new Date(Date.now() + 7_200_000).toUTCString()])(
    'keeps an event without a retry if Retry-After is over an hour (%#)',
    async (retryAfter) => {
      const { send, storage } = await createFixture({
        replies: [{ status: 429, headers: { 'retry-after': retryAfter } }],
      })
      expect(await send(REFUSAL)).toHaveLength(1)
      expect(diagnoseOutbox(storage)).toHaveLength(1)
    },
  )

  it('keeps neither a rejected event nor the counted events of a burst', async () => {
    const { send, storage } = await createFixture({ replies: [{ status: 404 }] })
    await send(...Array(20).fill(REFUSAL))
    expect(storage.open(NOTIFICATIONS_SCHEMA).all('SELECT * FROM outbox')).toEqual([])
  })
})

it.each([
  [{ notify: [{ url: 'hooks.example/T0ken' }] }, /notify\[0].url is "hooks.example\/\[redacted].*expected an http/],
  [{ notify: [{ url: 'http://127.0.0.1/a', format: 'slack', secret: 'T0ken' }] }, /secret is "\[redacted]"/],
  [{ limits: { minutes: 0 } }, /limits.minutes is 0/],
])('rejects the config %j', (config, expectedMessage) => {
  expect(() => CoreConfig.parse(config)).toThrow(expectedMessage)
})
