import type { Command } from 'commander'
import { eraseSessionText } from '../report/erase-turn-text.ts'
import type { AuditFilter, AuditRecord } from '../storage/audit-log.ts'
import type { ChainVerification } from '../storage/hash-chain.ts'
import { formatCount, toPrintableJson, toSingleLine } from '../util/text.ts'
import { type CliContext, UsageError } from './cli.ts'
import { parseTime } from './time-option.ts'

const SEVERITY_BY_VERDICT = { allow: 'good', review: 'warning', deny: 'danger' } as const

type FilterOptions = Pick<AuditFilter, 'session' | 'call' | 'type' | 'verdict' | 'since'>

export function registerAuditCommand(program: Command, cli: CliContext): void {
  const audit = program.command('audit').description('read, check and erase the audit log')
  const addFilteredCommand = (name: string) =>
    audit
      .command(name)
      .option('--session <id>', 'only this session')
      .option('--since <time>', 'only records since a date, a time or a duration such as 8h', (text) => parseTime(text))
      .option('--call <id>', 'only this call')
      .option('--type <type>', 'only this type: deny, ask, answer, override, reset, undo, …')
      .addOption(
        audit.createOption('--verdict <verdict>', 'only this verdict').choices(Object.keys(SEVERITY_BY_VERDICT)),
      )

  addFilteredCommand('list')
    .description('show the latest records')
    .option('--limit <n>', 'how many (default: 30, or all with --diffs or --since)', parsePositiveInteger)
    .option('--diffs', 'show the records that hold a diff, in full')
    .action(({ limit, diffs, ...filter }: FilterOptions & { limit?: number; diffs?: boolean }) => {
      const { ledger: auditLog } = cli.storage
      const records = diffs
        ? filterRecordsWithDiffs(auditLog.iterateRecords(filter)).slice(-(limit ?? 0))
        : auditLog.list(filter, limit ?? (filter.since === undefined ? 30 : -1)).reverse()
      cli.printReport(records.map(serializeAuditRecord), () => {
        if (records.length === 0) return 'No records.'
        const lines = cli.formatTable(records.map((record) => formatRecordRow(record, cli)))
        return diffs ? lines.flatMap((line, index) => [line, records[index]?.data?.diff ?? '']) : lines
      })
    })

  audit
    .command('verify')
    .description('check the hash chain (exit 1 if it is broken)')
    .action(() => {
      cli.showProgress('Checking the audit log…')
      const check = cli.storage.ledger.verify()
      cli.printReport(serializeVerification(check), () =>
        check.intact
          ? `The chain is intact: ${formatCount(check.records, 'record')}.`
          : `The chain is broken at record ${check.seq}: ${check.problem}.`,
      )
      if (!check.intact) process.exitCode = 1
    })

  addFilteredCommand('export')
    .description('print the records as JSON Lines, oldest first')
    .action(async (filter: FilterOptions) => {
      for (const record of cli.storage.ledger.iterateRecords(filter))
        await cli.writeLine(toPrintableJson(serializeAuditRecord(record)))
    })

  addFilteredCommand('erase')
    .description('erase the payloads of records, and keep the hash chain')
    .argument('[record]', "a record's number", parsePositiveInteger)
    .option('--all', 'every record')
    .action((seq: number | undefined, { all, ...filter }: FilterOptions & { all?: boolean }) => {
      if (seq === undefined && !all && Object.keys(filter).length === 0) {
        throw new UsageError('missing selection: expected a record number, --call, --session or --all')
      }
      if (seq !== undefined && cli.storage.ledger.list({ seq }).length === 0) {
        throw new Error(`There is no record ${seq}. \`belay audit list\` shows the numbers.`)
      }
      const erased = cli.storage.ledger.erase({ ...filter, seq })
      const isWholeSession = seq === undefined && Object.keys(filter).every((name) => name === 'session')
      if (isWholeSession) eraseSessionText(cli.storage, filter.session)
      cli.printReport({ erased }, () => `Erased ${formatCount(erased, 'payload')}.`)
    })
}

function serializeAuditRecord({ seq, at, type, session, workspace, call, verdict, rule, data, hash }: AuditRecord) {
  return { seq, at, type, session, workspace, call, verdict, rule, data, hash }
}

function serializeVerification(verification: ChainVerification) {
  return verification.intact
    ? { intact: true, records: verification.records }
    : { intact: false, seq: verification.seq, problem: verification.problem }
}

function filterRecordsWithDiffs(records: Iterable<AuditRecord>): AuditRecord[] {
  const matches: AuditRecord[] = []
  for (const record of records) if (record.data?.diff) matches.push(record)
  return matches
}

function parsePositiveInteger(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new UsageError(`"${text}" is not a positive integer`)
  return Number(text)
}

function formatRecordRow(
  { seq, at, type, verdict, rule, call, session, data }: AuditRecord,
  cli: CliContext,
): string[] {
  const labels = Object.entries(data?.labels ?? {}).map(([name, value]) => `${name} ${value}`)
  return [
    String(seq),
    new Date(at).toLocaleString('sv'),
    session ?? '-',
    call ?? '-',
    cli.colorize(verdict ? SEVERITY_BY_VERDICT[verdict] : 'muted', [type, data?.answer].filter(Boolean).join(': ')),
    [rule, ...labels].filter(Boolean).join(', '),
    data ? toSingleLine(data.summary, 100) : '(erased)',
  ]
}
