/** The `./commands` entry: `belay memory …`. It loads without DSH. */
import { readdirSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { basename } from 'node:path'
import { buffer } from 'node:stream/consumers'
import type { Gate } from '@dsh-belay/core-engine/api'
import {
  type CliContext,
  type Diagnostic,
  formatCount,
  getErrorMessage,
  type StatusField,
  toPrintableJson,
  toSingleLine,
  UsageError,
} from '@dsh-belay/core-engine/internal'
import type { Command } from 'commander'
import { toJson, toMarkdown } from './cli/export.ts'
import { importLines } from './cli/import.ts'
import { openRepository, requireRecords } from './cli/open-repository.ts'
import { registerSkillCommands } from './cli/skill-commands.ts'
import { registerUserRecordCommands } from './cli/user-record-commands.ts'
import { createInstructionGate } from './gates/instruction-gate.ts'
import { describeRecord } from './records/describe-record.ts'
import { forgetRecords } from './records/forget.ts'
import type { StoredRecord } from './records/project-repository.ts'
import { evaluateSkillWrites } from './skills/directory-gate.ts'
import { getCountFields } from './status/counts.ts'
import { DAMAGED_SUFFIX } from './store/store.ts'

const MAX_LIMIT = 10_000
const PROGRESS_INTERVAL = 2000

export function registerCommands(program: Command, cli: CliContext): void {
  const memory = program.command('memory').description("search and manage this project's memory")
  registerUserRecordCommands(memory, cli)
  registerSkillCommands(program, cli)
  memory
    .command('import')
    .description('add JSON Lines of {id, text, group?, at?}, all or none')
    .argument('<file>', 'or - for stdin')
    .action((file: string) => importFile(cli, file))
  memory
    .command('search')
    .description("rank records as the agent's tools do")
    .argument('[query...]')
    .option('--limit <n>', 'maximum number of results', parseLimit, 10)
    .option('--batch', 'read {query} lines on stdin, and print {ids, micros} lines')
    .action((words: string[], options: { limit: number; batch?: boolean }) => runSearch(cli, words.join(' '), options))
  memory
    .command('list')
    .description('list pages, newest first')
    .option('--limit <n>', 'maximum number of results', parseLimit, 50)
    .option('--clues', 'list clues instead')
    .action(async ({ limit, clues }: { limit: number; clues?: boolean }) => {
      const records = (await openRepository(cli)).list(clues ? { partition: 'clues', limit } : { only: 'page', limit })
      reportRecords(cli, records, `This workspace has no ${clues ? 'clues' : 'pages'} yet.`)
    })
  memory
    .command('show')
    .description('print one record with its links')
    .argument('<id>')
    .action(async (id: string) => {
      const repository = await openRepository(cli)
      for (const record of requireRecords(repository, [id]))
        cli.printReport(toJson(record), () => describeRecord(repository, record, record.text, MAX_LIMIT))
    })
  memory
    .command('forget')
    .description('permanently delete records, and what was derived from them')
    .argument('<id...>')
    .action(async (ids: string[]) => {
      const repository = await openRepository(cli)
      const records = requireRecords(repository, [...new Set(ids)])
      const forgotten = forgetRecords(repository, records)
      cli.printReport({ forgotten: forgotten.map(({ id }) => id) }, () => [
        `Forgot ${formatCount(forgotten.length, 'record')}.`,
        ...forgotten.slice(records.length).map(({ kind, text }) => `  related ${kind}: ${toSingleLine(text, 100)}`),
      ])
    })
  memory
    .command('export')
    .description('print every record')
    .option('--format <format>', 'markdown, or jsonl as with --json')
    .action(({ format }: { format?: string }) => exportAll(cli, format ?? (cli.json ? 'jsonl' : 'markdown')))
}

export async function createGates(cli: CliContext): Promise<Gate[]> {
  const repository = await openRepository(cli)
  return [{ name: 'memory', judge: evaluateSkillWrites }, createInstructionGate(() => repository)]
}

export async function getStatus(cli: CliContext): Promise<StatusField[]> {
  return getCountFields(await openRepository(cli))
}

export async function runDiagnostics(cli: CliContext): Promise<Diagnostic[]> {
  const { store } = await openRepository(cli)
  if (!store.exists) return [{ level: 'ok', text: 'Nothing is stored yet.' }]
  // Opening a damaged database renames it with `DAMAGED_SUFFIX`.
  store.use(() => undefined)
  const damagedFiles = readdirSync(cli.storage.root).filter(
    (name) => name.startsWith(basename(store.path) + DAMAGED_SUFFIX) && /\d$/.test(name),
  )
  if (damagedFiles.length === 0) return [{ level: 'ok', text: 'The store opens.' }]
  return damagedFiles.map((name) => ({
    level: 'warning',
    text: `A damaged store was renamed to ${cli.storage.root}/${name}.`,
    fix: "Salvage it with sqlite3's .recover, or delete it.",
  }))
}

function parseLimit(value: string): number {
  const limit = Number(value)
  if (Number.isInteger(limit) && limit >= 1 && limit <= MAX_LIMIT) return limit
  throw new UsageError(`--limit must be a whole number from 1 to ${MAX_LIMIT}, not "${value}".`)
}

function reportRecords(cli: CliContext, records: readonly StoredRecord[], emptyMessage: string): void {
  const rows = records.map(({ id, kind, tier, text, obsoleteReason }) => [
    toSingleLine(id, 200),
    kind,
    obsoleteReason ? 'not current' : tier,
    toSingleLine(text, 100),
  ])
  cli.printReport(records.map(toJson), () => (rows.length > 0 ? cli.formatTable(rows) : emptyMessage))
}

async function importFile(cli: CliContext, file: string): Promise<void> {
  const text = await (file === '-' ? buffer(process.stdin) : readFile(file))
    .then((bytes) => new TextDecoder('utf-8', { fatal: true }).decode(bytes))
    .catch((error) => {
      const cause = error instanceof TypeError ? 'it is not UTF-8 text. Save it as UTF-8.' : getErrorMessage(error)
      throw new UsageError(`Cannot read ${file}: ${cause}`)
    })
  const { importedCount, skippedCount } = importLines(await openRepository(cli), text, (recordCount) => {
    if (recordCount % PROGRESS_INTERVAL === 0) cli.showProgress(`Indexing ${formatCount(recordCount, 'record')}…`)
  })
  const skipped = skippedCount > 0 ? ` Skipped ${formatCount(skippedCount, 'record')} already there.` : ''
  cli.printReport(
    { imported: importedCount, skipped: skippedCount },
    () => `Imported ${formatCount(importedCount, 'record')}.${skipped}`,
  )
}

async function runSearch(
  cli: CliContext,
  query: string,
  { limit, batch }: { limit: number; batch?: boolean },
): Promise<void> {
  if (Boolean(batch) === Boolean(query)) throw new UsageError('Expected either a query or --batch.')
  const repository = await openRepository(cli)
  if (!batch) return reportRecords(cli, repository.search(query, limit), 'Nothing found.')
  await cli.runBatch((input) => {
    if (typeof input.query !== 'string') throw new UsageError('"query" must be a string')
    return { ids: repository.rank(input.query, limit) }
  })
}

async function exportAll(cli: CliContext, format: string): Promise<void> {
  if (format !== 'markdown' && format !== 'jsonl')
    throw new UsageError(`--format must be markdown or jsonl, not "${format}".`)
  const repository = await openRepository(cli)
  if (format === 'markdown') await cli.writeLine('# Project memory\n')
  for (const record of repository.iterateRecords())
    await cli.writeLine(format === 'jsonl' ? toPrintableJson(toJson(record)) : toMarkdown(record))
}
