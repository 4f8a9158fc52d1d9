import { escapeControlCharacters, getErrorMessage, redactSecrets, UsageError } from '@dsh-belay/core-engine/internal'
import { Command, CommanderError } from 'commander'
import { registerCheck } from './check.ts'
import { PACKAGES } from './packages.ts'
import { registerSetup } from './setup-commands.ts'
import { Terminal } from './terminal.ts'
import { VERSION } from './version.ts'

export async function main(args: readonly string[]): Promise<void> {
  const program = new Command('belay')
    .description('Check, undo and steer what a DSH agent does.')
    .version(VERSION)
    .option('--json', 'print JSON')
    .option('--cwd <directory>', 'the workspace (default: the current directory)')
    .option(
      '--profile <name>',
      'the DSH profile (default: the first that has Belay; init, doctor and uninstall cover several)',
    )
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(formatError(text)) })
    .exitOverride()
  const cli = new Terminal(() => program.opts())
  registerSetup(program, cli)
  registerCheck(program, cli)
  // A reader such as `head` may close the pipe early.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1))
  try {
    const commandName = findCommandName(args)
    const isBuiltIn = program.commands.some((command) => command.name() === commandName)
    const owners = PACKAGES.filter(({ commands }) => commands.includes(commandName))
    for (const { load } of isBuiltIn || owners.length > 0 ? owners : PACKAGES)
      (await load()).registerCommands?.(program, cli)
    await program.parseAsync(args, { from: 'user' })
  } catch (error) {
    process.exitCode = reportError(error)
  } finally {
    cli.close()
  }
}

function findCommandName(args: readonly string[]): string {
  return (
    args.find((arg, index) => !arg.startsWith('-') && !['--cwd', '--profile'].includes(args[index - 1] ?? '')) ?? ''
  )
}

/** An error message may quote an argument or a line of input. */
function formatError(message: string): string {
  return escapeControlCharacters(redactSecrets(message))
}

/** Returns the exit code. Commander has already printed its own errors. */
function reportError(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2
  console.error(`belay: ${formatError(getErrorMessage(error))}`)
  return error instanceof UsageError ? 2 : 1
}
