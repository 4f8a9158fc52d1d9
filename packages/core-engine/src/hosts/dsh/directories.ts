import type { Context } from '@deepseek-ai/cordis'
import type { Session as HostSession } from '@deepseek-ai/dsh-session'
import type { ToolExecution } from '@deepseek-ai/dsh-tools'
import type { RemoteHost } from '../../model/gate.ts'

/** DSH 0.1 has no `workingDirectory` service and no `additionalWritableRoots`. */
interface DirectoryServices {
  workingDirectory?: { get(session: HostSession): string }
  sandboxPolicy?: { resolve(request: { session: HostSession }): { additionalWritableRoots?: readonly string[] } }
}

interface DerivedDefinition {
  name: string
  origin?: DerivedDefinition
}

/** The fields that DSH 0.4 adds to a call for execution hosts. */
type RoutedExecution = ToolExecution & { host?: RemoteHost; definition?: DerivedDefinition }

export interface HostDirectories {
  /** The directory in which the session started. */
  project: string
  /** The directory against which calls resolve relative paths now, such as a worktree. */
  current: string
  /** From `--add-dir` and saved environments. */
  additional: readonly string[]
}

export function readHostDirectories(ctx: Context, session: HostSession): HostDirectories {
  const services: { get<Name extends keyof DirectoryServices>(name: Name): DirectoryServices[Name] } = ctx
  const current = services.get('workingDirectory')?.get(session) ?? session.header.cwd ?? process.cwd()
  const additional = services.get('sandboxPolicy')?.resolve({ session }).additionalWritableRoots ?? []
  return { project: session.header.cwd ?? current, current, additional }
}

/** `undefined` for a call that runs on this machine. A `run_code` program always does; only its tool calls move. */
export function getRemoteHost(exec: RoutedExecution): RemoteHost | undefined {
  return getToolName(exec) === 'run_code' ? undefined : exec.host
}

/** DSH can offer a tool under one name for each execution host. Returns the name of the original definition. */
export function getToolName({ name, definition }: RoutedExecution): string {
  let original = definition
  while (original?.origin) original = original.origin
  return original?.name ?? name
}
