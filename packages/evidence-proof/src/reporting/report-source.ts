import type { AttentionItem, ReportSource } from '@dsh-belay/core-engine/api'
import { recognizeMessage } from '@dsh-belay/core-engine/internal'
import { PACKAGE_NAME } from '../config.ts'
import { describeRun } from '../evidence/check-runs.ts'
import { createEvidenceMessage, formatEvidenceText } from '../messages.ts'
import type { CheckRun } from '../store/entries.ts'
import type { EvidenceStore } from '../store/evidence-store.ts'

const MAX_TURNS = 200
const MAX_RUNS = 100
const CLAIMS_REFERENCE = {
  command: 'belay claims list',
  links: [{ section: PACKAGE_NAME, pane: 'claims', label: { en: 'Evidence', zh: '查看证据' } }],
}

/** Reports the checks that ran, and the status and unresolved problems of each session's last turn. */
export function createEvidenceReportSource(store: EvidenceStore): ReportSource {
  return async ({ sessionIds, since, until }) => {
    const turns = store.listTurns({ sessionIds, since, until, limit: MAX_TURNS })
    const runs = store.listRunHistory({ sessionIds, since, until, limit: MAX_RUNS })
    // A later turn that changed and checked nothing, such as a question, does not resolve a problem.
    const significantTurns = turns.filter(({ status, problems }) => status !== 'unchanged' || problems.length > 0)
    const latestTurns = [...Map.groupBy(significantTurns, ({ session }) => session).values()].flatMap(
      (group) => group[0] ?? [],
    )
    const attention = latestTurns.flatMap(({ session, at, status, summary, problems }): AttentionItem[] => [
      ...problems.map(
        (text): AttentionItem => ({
          kind: 'status',
          text: recognizeMessage(text, 'turn-problem.'),
          ...CLAIMS_REFERENCE,
          failsRun: true,
          turn: { session, at },
        }),
      ),
      ...(status === 'verified' || status === 'unchanged'
        ? []
        : [
            {
              kind: 'status',
              text: recognizeMessage(formatEvidenceText('turn-item.status', { status, summary }), 'turn-item.'),
              ...CLAIMS_REFERENCE,
              failsRun: status === 'failed',
              turn: { session, at },
            } as const,
          ]),
    ])
    const lines = describeLatestRuns(runs).map((line) => recognizeMessage(line, 'run.'))
    return {
      status: turns[0]?.status,
      attention,
      sections: lines.length > 0 ? [{ title: createEvidenceMessage('report.checks'), lines }] : [],
    }
  }
}

/** Describes the latest run of each command. `runs` and the result are newest first, because a report cuts the list. */
function describeLatestRuns(runs: readonly CheckRun[]): string[] {
  const groups = Map.groupBy(runs, ({ command, cwd, isBaseline }) => JSON.stringify([command, cwd, isBaseline]))
  return [...groups.values()].flatMap(([run, ...earlierRuns]) => {
    if (!run) return []
    const count = earlierRuns.length + 1
    return count > 1 ? formatEvidenceText('run.repeated', { run: describeRun(run), count }) : describeRun(run)
  })
}
