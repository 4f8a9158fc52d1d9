import { stripVTControlCharacters } from 'node:util'
import type { Outcome, ToolCallContext } from '@dsh-belay/core-engine/api'
import { getReferencedTargets, redactSecrets, toRelativePath, toSingleLine } from '@dsh-belay/core-engine/internal'
import type { Entity, EvidenceRecord } from '../store/entries.ts'
import { extractEntities, extractKeywords } from './entities.ts'

const HEAD_LENGTH = 1000
const TAIL_LENGTH = 3000
const MAX_PATHS = 32
const ECHO_PROGRAM = /^(?:echo|printf|write-output|write-host)$/

/** Tools that only store, forward or repeat text that a model wrote. */
const AGENT_AUTHORED_TOOL =
  /^(?:evidence_query|todo_write|\w+_goal|subagent\w*|wait_agent|list_agents|ralph|send_message|report|present|exit_plan_mode|(?:skill|team_task_|schedule_|session_)\w*)$/

/** Whether the call's output is text that an agent wrote. Such text is not evidence. */
export function isAgentAuthored({ tool, effects }: Pick<ToolCallContext, 'tool' | 'effects'>): boolean {
  return AGENT_AUTHORED_TOOL.test(tool) || effects.some(({ kind }) => kind === 'memory')
}

/** Returns `text` without ANSI escapes and without lines that appear literally in `command` or its echo arguments. */
export function stripEchoedOutput(
  text: string,
  command: string,
  { kind, invocations }: Pick<ToolCallContext, 'kind' | 'invocations'>,
): string {
  const plain = stripVTControlCharacters(text).replaceAll('\r', '')
  const echoed = invocations.flatMap(({ program, args }) => (ECHO_PROGRAM.test(program) ? [args.join(' ')] : []))
  if (echoed.length === 0 && kind !== 'code' && !/<<|\s-[ce]\s/.test(command)) return plain
  const commandText = [command, ...echoed].join('\n')
  return plain
    .split('\n')
    .filter((line) => line.length > commandText.length || !commandText.includes(line.trim()))
    .join('\n')
}

export function createEvidenceRecord(
  call: Pick<ToolCallContext, 'summary' | 'effects' | 'invocations' | 'session' | 'remote'>,
  outcome: Pick<Outcome, 'changes' | 'exitCode'>,
  output: string,
): EvidenceRecord {
  const toWorkspacePath = (path: string) => redactSecrets(toRelativePath(call.session.places.workspace, path))
  const namedPaths = call.effects
    .flatMap(getReferencedTargets)
    .flatMap((target) => (target.kind === 'path' ? [target.path] : []))
  const paths = new Set([...outcome.changes.map(({ path }) => path), ...namedPaths].slice(0, MAX_PATHS))
  const removed = outcome.changes.filter(({ kind }) => kind === 'deleted').slice(0, MAX_PATHS)
  const source = toSingleLine(redactSecrets(call.summary), 200)
  const isOnlyEcho = call.invocations.every(({ program }) => ECHO_PROGRAM.test(program))
  const hasEcho = call.invocations.some(({ program }) => ECHO_PROGRAM.test(program))
  const text = isOnlyEcho ? '' : `${hasEcho ? '' : source}\n${redactSecrets(truncateMiddle(output))}`
  return {
    at: Date.now(),
    source,
    exitCode: outcome.exitCode,
    host: call.remote?.id,
    entities: [
      ...[...paths].map((path): Entity => ({ kind: 'path', value: toWorkspacePath(path) })),
      ...extractEntities(text, call.invocations.at(-1)?.program ?? ''),
    ],
    keywords: isOnlyEcho ? [] : extractKeywords(source),
    ...(removed.length > 0 && { removed: removed.map(({ path }) => toWorkspacePath(path)) }),
  }
}

/** Keeps whole lines from both ends of `output`, because a partial secret might not match a redaction pattern. */
function truncateMiddle(output: string): string {
  if (output.length <= HEAD_LENGTH + TAIL_LENGTH) return output
  const tailStart = output.indexOf('\n', output.length - TAIL_LENGTH)
  return output.slice(0, output.lastIndexOf('\n', HEAD_LENGTH) + 1) + (tailStart < 0 ? '' : output.slice(tailStart))
}
