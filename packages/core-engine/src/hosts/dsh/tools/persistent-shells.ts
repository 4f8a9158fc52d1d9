import type { PersistentShellState, ShellExitState } from '../../../analysis/context.ts'
import type { Outcome, ToolCallContext } from '../../../model/gate.ts'
import { perSession } from '../../../model/session.ts'
import { resolvePath, resolveRealPath } from '../../../paths/paths.ts'

const SHELL_RESET_PATTERN = /The persistent \w+ shell was reset;[^\n]*$/
/** A terminal whose `terminal_open` Belay did not see. */
const UNKNOWN_TERMINAL: PersistentShellState = { cwd: undefined }

/**
 * The state that a session's persistent shells and terminals keep from one call to the next.
 * It is not stored: a restart of DSH also ends the shells.
 */
const getSessionShells = perSession(() => new Map<string, PersistentShellState>())

type ShellCall = Pick<ToolCallContext, 'tool' | 'args' | 'session' | 'remote'>

const getField = (value: unknown, name: string) => (value as Record<string, unknown> | null | undefined)?.[name]
const getTerminalKey = (container: unknown) => `#${getField(container, 'sessionId')}`
const getShellKey = ({ tool, args, remote }: ShellCall) =>
  tool === 'terminal_send' ? getTerminalKey(args) : `${tool}@${remote?.id ?? ''}`

export function getShellState(call: ShellCall): PersistentShellState | undefined {
  return (
    getSessionShells(call.session).get(getShellKey(call)) ??
    (call.tool === 'terminal_send' ? UNKNOWN_TERMINAL : undefined)
  )
}

export function saveShellState(call: ToolCallContext, exitState: ShellExitState | undefined, outcome: Outcome): void {
  const shells = getSessionShells(call.session)
  const { status, value, text } = outcome
  if (call.tool === 'terminal_open' && status === 'succeeded') {
    const cwd = resolveRealPath(resolvePath(call.session.places.workspace, String(getField(call.args, 'cwd') ?? '.')))
    shells.set(getTerminalKey(value), { cwd })
  }
  if (!exitState || status === 'refused' || (status === 'crashed' && call.invocations.length === 0)) return
  const key = getShellKey(call)
  // A program that throws keeps the bindings that it had made.
  if (call.kind === 'code') shells.set(key, exitState.onAnyExit)
  else if (call.interactive) {
    if (status !== 'crashed') shells.set(key, exitState.onAnyExit)
  } else if (status === 'crashed' || SHELL_RESET_PATTERN.test(text.slice(-300))) shells.delete(key)
  // Only a persistent shell returns a plain string.
  else if (typeof value === 'string')
    shells.set(key, status === 'succeeded' ? exitState.onSuccess : exitState.onAnyExit)
}
