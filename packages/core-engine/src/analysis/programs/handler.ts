import type { CommandInvocation } from '../command-invocation.ts'

/** Returned by a handler for an unrecognized subcommand. The next handler runs, and finally the fallback. */
export const PASS = Symbol('pass')

/** Emits the effects of `call`; emitting none marks it as free of side effects. Any result but `PASS` is ignored. */
export type ProgramHandler = (call: CommandInvocation) => unknown

/**
 * Handlers keyed by whitespace-separated program names. `mkfs` also matches `mkfs.ext4`, and `python` matches
 * `python3.12`.
 */
export type HandlerTable = Readonly<Record<string, ProgramHandler>>

export const ignoreProgram: ProgramHandler = () => {}

/** Splits the keys of `table` and returns a map with one entry per name. */
export function indexByName<Entry>(table: Readonly<Record<string, Entry>>): Map<string, Entry> {
  const entries = new Map<string, Entry>()
  for (const [names, entry] of Object.entries(table))
    for (const name of names.trim().split(/\s+/)) entries.set(name, entry)
  return entries
}
