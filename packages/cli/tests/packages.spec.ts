import { Command } from 'commander'
import { expect, it } from 'vitest'
import { PACKAGES } from '../src/packages.ts'
import { Terminal } from '../src/terminal.ts'

it.each(PACKAGES)('declares the exports and commands of $name', async (declared) => {
  const entry = await declared.load()
  const program = new Command()
  entry.registerCommands?.(program, new Terminal(() => ({})))
  const commandNames = program.commands.flatMap((command) => [command.name(), ...command.aliases()])
  expect(declared.commands.toSorted()).toEqual(commandNames.toSorted())
  expect(declared.hasGates ?? false).toBe('createGates' in entry)
  expect(declared.hasReportSource ?? false).toBe('createReportSource' in entry)
})
