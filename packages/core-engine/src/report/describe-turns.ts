import { localizeNotice } from '../messages/reasons.ts'
import { recognizeMessage } from '../messages/recognize.ts'
import type { Message, MessageText } from '../model/message.ts'
import type { AttentionItem, Report, ReportEvent, ReportPart, ReportScope } from '../model/report.ts'
import { RunLog, type SessionRecord, type TurnRecord } from '../session/run-log.ts'
import type { Storage } from '../storage/storage.ts'
import { isProcessAlive } from '../util/processes.ts'
import { createReportMessage } from './messages.ts'

const MAX_TIMELINE_TURNS = 200

type TurnsDescription = Pick<Report, 'task' | 'lastTask' | 'ending' | 'answer'> & { part: ReportPart }

/** Describes the task, how it ended, its duration, and its commits and pushes, from the run log. */
export function describeTurns(
  storage: Storage,
  scope: ReportScope,
  rootSessions: readonly SessionRecord[],
): TurnsDescription {
  const runLog = new RunLog(storage)
  const resumeCommands = new Map(rootSessions.map(({ id, resumeCommand }) => [id, resumeCommand ?? undefined]))
  const allTurns = runLog.listTurns(scope).filter((turn) => turn.startedAt >= scope.since || !wasKilled(turn))
  const turns = allTurns.filter(({ session }) => resumeCommands.has(session))
  const lastTurn = turns.at(-1)
  const lastTurnBySession = new Map(allTurns.map((turn) => [turn.session, turn]))
  const attention = [...lastTurnBySession.values()].flatMap((turn): AttentionItem[] => {
    if (resumeCommands.has(turn.session)) return createEndingAttention(turn, resumeCommands.get(turn.session))
    // A sub-agent that was stopped with its parent has the parent's message.
    const wasStoppedAlone = turn.outcome === 'stopped' && !turns.some(({ detail }) => detail === turn.detail)
    const command = `belay audit list --session ${turn.session}`
    return wasStoppedAlone
      ? [
          {
            kind: 'stop',
            text: createReportMessage('report.subagent-stopped', { detail: describeDetail(turn) }),
            command,
          },
        ]
      : []
  })
  const gitOperations = runLog.listGitOperations(scope)
  const subagentCount = [...lastTurnBySession.keys()].filter((id) => !resumeCommands.has(id)).length
  const [task, ...laterTasks] = turns.flatMap(({ prompt }) => prompt ?? [])
  return {
    task,
    lastTask: laterTasks.at(-1),
    ending: lastTurn && getEnding(lastTurn),
    answer: lastTurn?.answer ?? undefined,
    part: {
      attention,
      facts: lastTurn
        ? [{ label: createReportMessage('report.time'), value: describeEffort(turns, subagentCount, scope.until) }]
        : [],
      sections: [
        {
          title: createReportMessage('report.git-operations'),
          lines: gitOperations.map(({ summary }) => recognizeMessage(summary, 'git-operation.')),
        },
      ],
      events: [
        ...turns.slice(-MAX_TIMELINE_TURNS).flatMap(toReportEvents),
        ...gitOperations.map(({ at, summary }) => ({ at, text: summary })),
      ],
    },
  }
}

function wasKilled({ endedAt, pid }: TurnRecord): boolean {
  return endedAt === null && !isProcessAlive(pid)
}

function getEnding(turn: TurnRecord): string {
  return turn.outcome ?? (wasKilled(turn) ? 'interrupted' : 'still running')
}

function createEndingAttention(turn: TurnRecord, command: string | undefined): AttentionItem[] {
  const detail = describeDetail(turn)
  if (turn.outcome === 'stopped')
    return [{ kind: 'stop', text: createReportMessage('report.stopped', { detail }), command, failsRun: true }]
  if (turn.outcome === 'failed')
    return [{ kind: 'stop', text: createReportMessage('report.failed', { detail }), command }]
  return wasKilled(turn) ? [{ kind: 'stop', text: createReportMessage('report.killed'), command }] : []
}

/** The English keeps the rule id, which scripts match in the report of a headless run. */
function describeDetail({ detail }: TurnRecord): MessageText {
  return detail === null ? createReportMessage('report.erased') : { en: detail, zh: localizeNotice(detail).zh }
}

function describeEffort(turns: readonly TurnRecord[], subagentCount: number, now: number): Message {
  const sum = (getValue: (turn: TurnRecord) => number) => turns.reduce((total, turn) => total + getValue(turn), 0)
  const durationMs = sum((turn) => (turn.endedAt ?? (wasKilled(turn) ? turn.startedAt : now)) - turn.startedAt)
  const stepCount = sum(({ stepCount }) => stepCount)
  // The duration of a killed turn, and the steps of any turn that has not ended, are not stored.
  const duration = describeDuration(durationMs)
  return [
    turns.some(wasKilled) ? createReportMessage('report.more-than', { duration }) : duration,
    createReportMessage('report.turns', { count: turns.length }),
    ...(turns.every(({ outcome }) => outcome) ? [createReportMessage('report.steps', { count: stepCount })] : []),
    ...(subagentCount > 0 ? [createReportMessage('report.subagents', { count: subagentCount })] : []),
  ].reduce((first, second) => createReportMessage('report.pair', { first, second }))
}

function describeDuration(durationMs: number): Message {
  const seconds = Math.round(durationMs / 1000)
  const minutes = Math.floor(seconds / 60)
  if (minutes === 0) return createReportMessage('report.seconds', { seconds })
  return minutes < 60
    ? createReportMessage('report.minutes', { minutes, seconds: seconds % 60 })
    : createReportMessage('report.hours', { hours: Math.floor(minutes / 60), minutes: minutes % 60 })
}

function toReportEvents({ startedAt, endedAt, outcome, prompt }: TurnRecord): ReportEvent[] {
  const start = { at: startedAt, text: prompt ? `turn started: ${prompt}` : 'turn started' }
  if (endedAt === null) return [start]
  return [start, { at: endedAt, text: `turn ${outcome}`, severity: outcome === 'completed' ? undefined : 'danger' }]
}
