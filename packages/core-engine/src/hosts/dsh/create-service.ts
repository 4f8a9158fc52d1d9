import type { Context } from '@deepseek-ai/cordis'
import type { ToolDefinition } from '@deepseek-ai/dsh-tools'
import type { CoreSettings } from '../../config/core-settings.ts'
import { createStandaloneSession } from '../../model/session.ts'
import { resolveRealPath } from '../../paths/paths.ts'
import { resolveDshHome, resolveSessionDirectories } from '../../paths/session-directories.ts'
import { createEngine } from '../../pipeline/engine.ts'
import { loadSessionRules } from '../../policy/project-rules.ts'
import { StatusRegistry } from '../../status/status-registry.ts'
import { Storage } from '../../storage/storage.ts'
import { createLogger } from '../../util/logger.ts'
import type { Belay, BelayTool, Subcommand } from './belay-service.ts'
import { recordBoot } from './boot-record.ts'
import { registerConversationHooks } from './conversation-hooks.ts'
import { CORE_PLUGIN_NAME, DshHost } from './dsh-host.ts'
import { RunReporter } from './run-reporter.ts'
import { SessionRegistry } from './session-registry.ts'
import { registerSlashCommand } from './slash-command.ts'
import { registerToolHooks } from './tool-hooks.ts'
import { DSH_TOOLS } from './tools/adapter.ts'
import { registerTurnHooks } from './turn-hooks.ts'

/** Creates the `belay` service and registers its host hooks. Unloading the plugin disposes of all of them. */
export function createService(ctx: Context, settings: CoreSettings): { belay: Belay } {
  const logger = createLogger()
  const storage = new Storage(resolveRealPath(`${resolveDshHome()}/belay`), logger.warn)
  const status = new StatusRegistry()
  const engine = createEngine({
    settings,
    tools: DSH_TOOLS,
    storage,
    logger,
    onCheckpointsChange: () => status.changed('core-engine'),
    onNotice: (session, notice) => host.notify(session, CORE_PLUGIN_NAME, notice),
  })
  const { evaluator, notifier } = engine
  notifier.resumeDeliveries()
  const reporter = new RunReporter(ctx, { mode: settings.mode, storage, notifier, logger })
  ctx.effect(() => {
    const flush = () => storage.flush()
    process.on('exit', flush)
    return async () => {
      await reporter.close()
      await notifier.close()
      process.off('exit', flush)
      engine.close()
      storage.close()
    }
  })
  const sessions = new SessionRegistry(ctx, engine)
  const host: DshHost = new DshHost(ctx, sessions)
  const subcommands = new Map<string, Subcommand>()
  registerToolHooks(ctx, { engine, sessions, host })
  registerConversationHooks(ctx, { engine, host })
  registerTurnHooks(ctx, { engine, host, reporter })
  registerSlashCommand(ctx, host, subcommands)
  void recordBoot(ctx, storage.root)

  const belay: Belay = {
    mode: settings.mode,
    storage,
    logger,
    host,
    status,
    addGate(gate) {
      evaluator.gates.add(gate)
      return () => evaluator.gates.delete(gate)
    },
    addTool(tool) {
      const unregister = ctx.tools.register(toToolDefinition(tool, sessions))
      const unregisterDescriber = belay.describeTool(tool.name, tool.effects ?? (() => []))
      return () => {
        unregister()
        unregisterDescriber()
      }
    },
    addSubcommand: (subcommand) => registerEntry(subcommands, subcommand.name, subcommand),
    describeTool: (name, describe) => registerEntry(evaluator.describers, name, describe),
    getToolDescriber: (name) => evaluator.describers.get(name),
    addReportSource(source) {
      reporter.sources.add(source)
      return () => reporter.sources.delete(source)
    },
    buildReport: (session, language) => reporter.buildReport(session, { language }),
    queryReport: (query) => reporter.queryReport(query),
    sendNotification: (notification) => notifier.send(notification),
    postWebhook: (url, payload) => notifier.postJson(url, payload),
    stopTurn: (session, request) => engine.turns.stopTurn(session, request),
    listSessions: () => sessions.listActive(),
    loadRules: async ({ places: directories }) => [...settings.rules, ...loadSessionRules(directories)],
    async checkCommand(command, workspace, shell = 'bash') {
      const session = createStandaloneSession(resolveSessionDirectories(workspace))
      return (await evaluator.evaluateCall({ tool: shell, args: { command }, session, assumeUnsaved: true })).decision
    },
  }
  return { belay }
}

function registerEntry<Value>(map: Map<string, Value>, key: string, value: Value): () => void {
  map.set(key, value)
  return () => map.get(key) === value && map.delete(key)
}

function toToolDefinition(tool: BelayTool, sessions: SessionRegistry): ToolDefinition {
  return {
    // Without it, DSH 0.4 fails the tool while a remote host is selected.
    ...{ host: 'independent' },
    name: tool.name,
    description: tool.description,
    parameters: {
      type: 'object',
      properties: tool.parameters ?? {},
      ...(tool.required && { required: [...tool.required] }),
    },
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text: String(text) }] },
    execute: async (args, exec) =>
      tool.run((args ?? {}) as Record<string, unknown>, sessions.getSession(exec.agent?.session), exec.signal),
  }
}
