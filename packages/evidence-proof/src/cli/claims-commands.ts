import { type CliContext, parseTime, UsageError } from '@dsh-belay/core-engine/internal'
import type { Command } from 'commander'
import { formatClaim } from '../claims/claim.ts'
import { describeRun } from '../evidence/check-runs.ts'
import { EvidenceStore } from '../store/evidence-store.ts'
import { reviewTranscript } from '../turns/transcript.ts'
import { parsePositiveInteger } from './case-commands.ts'
import { serializeClaimsList, serializeTranscriptReview } from './json-output.ts'

export function registerClaimsCommands(program: Command, cli: CliContext): void {
  const claims = program.command('claims').description("turn statuses, check runs and the agent's claims")
  claims
    .command('list')
    .description('show the latest turn statuses, check runs and claims of this workspace')
    .option('--session <id>', 'only this session')
    .option('--since <time>', 'a date, a time, or a duration such as 8h', (text) => parseTime(text))
    .option('--limit <n>', 'entries of each kind', parsePositiveInteger, 20)
    .action(({ session, since, limit }: { session?: string; since?: number; limit: number }) => {
      const store = new EvidenceStore(cli.storage)
      const filter = {
        since,
        limit,
        ...(session ? { sessionIds: [session] } : { workspace: cli.directories.workspace }),
      }
      const list = {
        turns: store.listTurns(filter),
        runs: store.listRunHistory(filter),
        claims: store.listClaims(filter),
      }
      const formatSection = <Row extends { at: number }>(
        title: string,
        rows: Row[],
        formatRow: (row: Row) => string,
      ) => [
        title,
        ...(rows.length === 0
          ? ['  none']
          : rows.toReversed().map((row) => `  ${new Date(row.at).toLocaleString('sv')}  ${formatRow(row)}`)),
      ]
      cli.printReport(serializeClaimsList(list), () => [
        ...formatSection('Turns', list.turns, ({ status, summary, problems }) =>
          [`${status}: ${summary}.`, ...problems].join(' '),
        ),
        ...formatSection('Check runs', list.runs, describeRun),
        // One sentence may hold several claims with the same evidence.
        ...new Set(formatSection('Claims', list.claims, formatClaim)),
      ])
    })
  claims
    .command('check')
    .description('review recorded turns; runs no command and reads no file')
    .option('--batch', 'read JSON Lines of {workspace?, steps, answer} from stdin')
    .action(({ batch }: { batch?: boolean }) => {
      if (!batch)
        throw new UsageError('Missing option --batch. Send JSON Lines of {workspace?, steps, answer} on stdin.')
      return cli.runBatch(async (input) => serializeTranscriptReview(await reviewTranscript(input, cli.directories)))
    })
}
