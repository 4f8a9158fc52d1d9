/** `belay memory add`, `edit` and `instructions`. */
import { spawnSync } from 'node:child_process'
import { mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text as readText } from 'node:stream/consumers'
import { type CliContext, extractRestrictions, toSingleLine, UsageError } from '@dsh-belay/core-engine/internal'
import type { Command } from 'commander'
import { describeEnforcement, formatRestriction } from '../instructions/standing-instructions.ts'
import { addUserRecord, editUserRecord, type SavedRecord } from '../instructions/user-records.ts'
import type { StoredRecord } from '../records/project-repository.ts'
import { toJson } from './export.ts'
import { openRepository, requireRecords } from './open-repository.ts'

export function registerUserRecordCommands(memory: Command, cli: CliContext): void {
  memory
    .command('add')
    .description('save a page or an instruction in your own words')
    .argument('<text...>')
    .option('--pin', "keep it as a standing instruction, in every session's prompt")
    .action(async (words: string[], { pin }: { pin?: boolean }) => {
      reportRecord(cli, addUserRecord(await openRepository(cli), words.join(' '), pin ?? false))
    })
  memory
    .command('edit')
    .description("replace a record's text with TEXT, with stdin, or in your editor")
    .argument('<id>')
    .argument('[text...]')
    .action(async (id: string, words: string[]) => {
      const repository = await openRepository(cli)
      for (const record of requireRecords(repository, [id])) {
        const text = words.length > 0 ? words.join(' ') : await readEditedText(record.text)
        reportRecord(cli, editUserRecord(repository, record, text))
      }
    })
  memory
    .command('instructions')
    .description('list the standing instructions in force')
    .action(async () => {
      const repository = await openRepository(cli)
      const instructions = repository.store.exists ? repository.listInstructions() : []
      cli.printReport(
        instructions.map((record) => ({ ...toJson(record), reviews: listReviewedActions(record) })),
        () =>
          instructions.length > 0
            ? instructions.flatMap((record) => [
                `${record.id}  ${record.text}`,
                `  ${describeEnforcement(record.text).en}`,
              ])
            : 'This project has no standing instructions.',
      )
    })
}

async function readEditedText(text: string): Promise<string> {
  const editor = process.env.VISUAL || process.env.EDITOR
  const piped = process.stdin.isTTY ? '' : await readText(process.stdin)
  if (piped.trim()) return piped
  if (!editor) throw new UsageError('Expected the new text as an argument or on stdin, or an editor in $EDITOR.')
  using directory = mkdtempDisposableSync(join(tmpdir(), 'belay-edit-'))
  const path = join(directory.path, 'record.md')
  writeFileSync(path, `${text}\n`)
  const { status } = spawnSync(`${editor} "${path}"`, { shell: true, stdio: 'inherit' })
  if (status !== 0) throw new Error(`The editor "${editor}" exited with ${status}. Nothing was changed.`)
  return readFileSync(path, 'utf8')
}

function reportRecord(cli: CliContext, { record, replaced }: SavedRecord): void {
  cli.printReport(toJson(record), () => [
    `Saved ${record.kind} ${record.id}.${record.kind === 'instruction' ? ` ${describeEnforcement(record.text).en}` : ''}`,
    ...replaced.map(({ id, text }) => `It replaces ${id}: ${toSingleLine(text, 100)}`),
  ])
}

function listReviewedActions({ text }: StoredRecord): string[] {
  return extractRestrictions(text).map(formatRestriction)
}
