import { readFileSync } from 'node:fs'
import { createInterface } from 'node:readline/promises'
import { Writable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { UsageError } from '@dsh-belay/core-engine/internal'

const MIN_PASSPHRASE_LENGTH = 8

export const PASSPHRASE_OPTION = [
  '--passphrase-file <file>',
  'read the passphrase from this file (default: stdin)',
] as const

/** Reads the first line of `file`, or of stdin if it is not a terminal. Otherwise prompts without echo. */
export async function readPassphrase(file: string | undefined, { isNew = false } = {}): Promise<string> {
  const path = file === '-' ? undefined : file
  const isInteractive = path === undefined && process.stdin.isTTY
  const passphrase = isInteractive
    ? await promptWithoutEcho('Passphrase: ')
    : decodeFirstLine(path ? readFileSync(path) : await buffer(process.stdin))
  if (passphrase === '') throw new UsageError('no passphrase was given: use --passphrase-file, or send it on stdin')
  if (isNew && passphrase.length < MIN_PASSPHRASE_LENGTH)
    throw new UsageError(`the passphrase needs at least ${MIN_PASSPHRASE_LENGTH} characters`)
  if (isNew && isInteractive && (await promptWithoutEcho('Once more: ')) !== passphrase)
    throw new UsageError('the two passphrases differ')
  return passphrase
}

function decodeFirstLine(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes).split(/\r?\n/)[0] ?? ''
}

async function promptWithoutEcho(prompt: string): Promise<string> {
  const nullOutput = new Writable({ write: (_chunk, _encoding, done) => done() })
  const terminal = createInterface({ input: process.stdin, output: nullOutput, terminal: true })
  process.stderr.write(prompt)
  try {
    return await terminal.question('')
  } finally {
    terminal.close()
    process.stderr.write('\n')
  }
}
