import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-commands'
import { defineMessages, formatMessage } from '../../messages/catalog.ts'
import { localizeError } from '../../messages/errors.ts'
import type { Host, Subcommand } from './belay-service.ts'

const createCommandMessage = defineMessages({
  'command.unknown': {
    en: 'No installed Belay plugin has "{name}". Available subcommands:\n{usages}',
    zh: '已安装的 Belay 插件都没有“{name}”子命令。可用的子命令：\n{usages}',
  },
})

/** Registers `/belay <subcommand> …` if the host has the `commands` service. The model cannot invoke it. */
export function registerSlashCommand(ctx: Context, host: Host, subcommands: ReadonlyMap<string, Subcommand>): void {
  ctx.inject(['commands'], (scope) => {
    scope.effect(() =>
      scope.commands.register({
        name: 'belay',
        description: 'Inspect and control Belay',
        input: { hint: 'status | report | diff | rewind | undo | allow | scope | heal | release | mode' },
        async handler({ agent, rawInput }) {
          const [, subcommandName = '', input = ''] = /^(\S*)\s*(.*)$/s.exec(rawInput.trim()) ?? []
          const subcommand = subcommands.get(subcommandName.toLowerCase() || 'status')
          const language = host.getLanguage()
          if (!subcommand) {
            const usages = [...subcommands.values()].map(({ usage }) => usage).join('\n')
            if (subcommandName.toLowerCase() === 'help') return { kind: 'success', text: usages }
            const message = createCommandMessage('command.unknown', { name: subcommandName, usages })
            return { kind: 'error', text: formatMessage(message, language) }
          }
          try {
            return {
              kind: 'success',
              text: formatMessage(await subcommand.run(input, host.getSession(agent)), language),
            }
          } catch (error) {
            return { kind: 'error', text: formatMessage(localizeError(error), language) }
          }
        },
      }),
    )
  })
}
