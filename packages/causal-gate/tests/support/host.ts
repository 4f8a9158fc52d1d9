import { bash, belay, scratchRepo, tool } from '@dsh-belay/testkit'

export const PLUGINS = ['core-engine', 'causal-gate']
/** Harmless if executed: the scratch repository has no remote. */
export const DENIED_CALL = bash('git push --force origin main')

export const extractRuleId = (result) => /\[belay:([\w-]+)]/.exec(result ?? '')?.[1] ?? 'passed'

export const createRepoWithUntrackedFiles = (...names) =>
  scratchRepo({ 'app.js': '1\n' }).write(Object.fromEntries(names.map((name) => [name, name])))

export async function openSession(host, repo) {
  const session = await host.open({ cwd: repo.dir })
  const runCli = (...args) => belay(args, { home: host.home, cwd: repo })
  return {
    id: session.id,
    run: session.run.bind(session),
    command: session.command.bind(session),
    runCli,
    getRuleIds: async (steps, prompt = undefined) =>
      (await session.run(steps, prompt)).results.slice(0, steps.length).map(extractRuleId),
    queryTool: async (name) => JSON.parse((await session.run([tool(name, {})])).result(0)),
    listAuditRecords: async () => JSON.parse((await runCli('audit', 'list', '--json', '--session', session.id)).stdout),
  }
}

/** Registers a third-party tool that returns `text`, or throws it if `shouldCrash` is set. `globalThis[name]` removes it. */
export const addTool = (host, name, text, shouldCrash = false) =>
  host.evaluate(
    (ctx, name, text, shouldCrash) => {
      globalThis[name] = ctx.tools.register({
        name,
        description: name,
        parameters: { type: 'object', properties: {} },
        output: { schema: { type: 'string' }, render: (_, value) => [{ type: 'text', text: value }] },
        execute: async () => (shouldCrash ? Promise.reject(new Error(text)) : text),
      })
    },
    name,
    text,
    shouldCrash,
  )

/** Injects `text` as a message of the plugin `inbox`, with the source format of the session's log. */
export const relayMessage = (host, sessionId, text) =>
  host.evaluate(
    (ctx, sessionId, text) => {
      const agent = ctx.agents.get(sessionId)
      const { host } = ctx.get('belay')
      agent.inject(host.message(host.getSession(agent), 'inbox', text))
    },
    sessionId,
    text,
  )
