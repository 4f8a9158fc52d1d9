import { expect } from 'vitest'

export const PLUGINS = ['core-engine', 'quota-nexus']

export const pollUntil = (read) => expect.poll(read, { timeout: 20_000 })

export const getPoolRoute = (model) => ({ provider: 'quota-nexus', model })

/** Sends one request through the host's `llm` service, outside any agent. */
export function sendRequest(host, route) {
  return host.evaluate(async (ctx, route) => {
    const messages = [{ id: 'm', role: 'user', content: [{ type: 'text', text: 'Hi' }], source: { kind: 'user' } }]
    for await (const chunk of ctx.llm.stream({ ...route, messages })) if (chunk.type === 'finish') return chunk.reason
  }, route)
}

export function loadPane(host, id, request = {}) {
  return host.evaluate(
    (ctx, id, request) =>
      ctx.belay.status.sections
        .find((section) => section.id === 'quota-nexus')
        .panes.find((pane) => pane.id === id)
        .load({ values: {}, ...request }),
    id,
    request,
  )
}

/** Resolves to the text that the web UI would show: the action's result or its error. */
export function runPaneAction(host, paneId, actionId, request) {
  return host.evaluate(
    async (ctx, paneId, actionId, request) => {
      const { panes } = ctx.belay.status.sections.find((section) => section.id === 'quota-nexus')
      const action = panes.find(({ id }) => id === paneId).actions.find(({ id }) => id === actionId)
      try {
        const result = await action.run({ values: {}, ...request })
        return (result.text ?? result).en
      } catch (error) {
        return `Error: ${error.message}`
      }
    },
    paneId,
    actionId,
    request,
  )
}

export function indexByLabel(facts) {
  const getEnglishText = (text) => text.en ?? text
  return Object.fromEntries(
    facts.map((fact) => [getEnglishText(fact.label), { ...fact, value: getEnglishText(fact.value) }]),
  )
}

export async function getCompactFields(host, sessionId?) {
  const facts = await host.evaluate(
    (ctx, sessionId) =>
      ctx.belay.status.sections.find(({ id }) => id === 'quota-nexus').getCompactSummary({ sessionId }),
    sessionId,
  )
  return indexByLabel(facts)
}

export async function getAccountCard(host, id) {
  const item = (await loadPane(host, 'accounts')).items.find((item) => item.id === id)
  return item && { ...item, status: item.badges[0].text.en, facts: indexByLabel(item.facts) }
}

/** Fixes the host's `Date.now` at `iso`, or restores it if `iso` is undefined. */
export function setTime(host, iso) {
  return host.evaluate((_ctx, iso) => {
    globalThis.realNow ??= Date.now
    Date.now = iso ? () => Date.parse(iso) : globalThis.realNow
  }, iso)
}
