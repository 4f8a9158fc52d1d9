import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { type CliContext, formatList, UsageError } from '@dsh-belay/core-engine/internal'
import type { Command } from 'commander'
import { rollBackInterrupted } from '../case/apply-patch.ts'
import { Case } from '../case/case.ts'
import { getDefaultKeysDirectory, initCase } from '../case/init.ts'
import { decryptKey, readPublicKey } from '../case/keys.ts'
import { exportCase } from '../delivery/export.ts'
import { VERDICT_SEVERITIES } from '../reporting/status-fields.ts'
import { serveRequests } from '../verifier/requests.ts'
import { verifyCase } from '../verifier/verifier.ts'
import { serializeExportedCase, serializeInitializedCase, serializeVerifierResult } from './json-output.ts'
import { PASSPHRASE_OPTION, readPassphrase } from './passphrase.ts'

interface KeyOptions {
  keys?: string
  passphraseFile?: string
}

interface InitOptions extends KeyOptions {
  acceptor?: string
  goal: string
  writable: string[]
  tests?: string[]
  mount?: string[]
  deadline?: number
  minPassed: number
  timeout: number
  maxPatches: number
  maxPatchBytes: number
  maxPatchPaths: number
}

const UNIT_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000 }

const collectValues = (value: string, previous: string[] = []) => [...previous, value]

export function parsePositiveInteger(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new UsageError(`"${text}" is not a positive integer`)
  return Number(text)
}

function parseDeadline(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,5})([mhd])$/i.exec(text) ?? []
  const deadline = amount
    ? Date.now() + Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 0)
    : /^\d{4}-\d\d-\d\dT/.test(text) && Date.parse(text)
  if (!deadline || deadline <= Date.now())
    throw new UsageError(`--deadline "${text}" must be a future time, such as 90m, 12h, 7d or 2030-01-31T18:00Z`)
  return deadline
}

export function registerInit(proof: Command, cli: CliContext): void {
  proof
    .command('init')
    .description('make a case: a signed work order, and the keys for it')
    .argument('<case>', 'a new directory outside the workspace')
    .argument('<test-command...>', 'after --, the command that tests the work')
    .requiredOption('--goal <text>', 'what the work is for')
    .requiredOption('--writable <glob>', 'what the agent may change; repeatable', collectValues)
    .option('--tests <glob>', 'the test files to freeze; repeatable (default: those named like tests)', collectValues)
    .option(
      '--mount <directory>',
      'installed dependencies that the tests need; repeatable (default: node_modules, .venv)',
      collectValues,
    )
    .option('--acceptor <file>', "the client's public key from `belay proof keygen`; only they can then accept")
    .option('--deadline <time>', '90m, 12h, 7d or an ISO time (default: 7d)', parseDeadline)
    .option('--min-passed <n>', 'how many tests must pass', parsePositiveInteger, 1)
    .option('--timeout <seconds>', 'how long the tests may take', parsePositiveInteger, 1800)
    .option('--max-patches <n>', 'patches in the whole case', parsePositiveInteger, 1000)
    .option('--max-patch-bytes <n>', 'bytes in one patch', parsePositiveInteger, 1_000_000)
    .option('--max-patch-paths <n>', 'paths in one patch', parsePositiveInteger, 100)
    .option('--keys <directory>', 'a new directory for the keys (default: under ~/.belay-keys)')
    .option(...PASSPHRASE_OPTION)
    .action(async (directory: string, command: string[], options: InitOptions) => {
      const request = {
        directory: resolve(directory),
        keys: options.keys && resolve(options.keys),
        acceptorKey: options.acceptor === undefined ? undefined : readPublicKey(options.acceptor),
        goal: options.goal,
        writable: options.writable,
        frozen: options.tests,
        mounts: options.mount,
        tests: { command, timeoutSeconds: options.timeout, minPassed: options.minPassed },
        limits: { patches: options.maxPatches, patchBytes: options.maxPatchBytes, patchPaths: options.maxPatchPaths },
        deadline: options.deadline ?? parseDeadline('7d'),
      }
      const created = await initCase(request, cli.directories, () =>
        readPassphrase(options.passphraseFile, { isNew: true }),
      )
      const patch = fileURLToPath(import.meta.resolve('@dsh-belay/evidence-proof/enforce.patch.yml'))
      cli.printReport(serializeInitializedCase(created, patch), () => [
        ...cli.formatTable([
          ['Case', created.caseDirectory],
          ['Keys', created.keysDirectory],
          [
            'Frozen',
            formatList(created.frozenFiles) || cli.colorize('warning', 'no file: name the tests with --tests'),
          ],
        ]),
        '',
        'Start the verifier, and then the agent:',
        `  belay proof run-tests --watch ${quoteShellWord(created.caseDirectory)}`,
        `  BELAY_CASE=${quoteShellWord(created.caseDirectory)} dsh --profile ${quoteShellWord(cli.profile)} --patch ${quoteShellWord(patch)}`,
      ])
    })
}

const quoteShellWord = (word: string) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`

export function registerRunTests(proof: Command, cli: CliContext): void {
  proof
    .command('run-tests')
    .description('run the frozen tests on a clean copy, in a sandbox, and sign the verdict')
    .argument('<case>')
    .option('--watch', "keep running and serve the agent's proof_run_tests calls")
    .option('--keys <directory>', 'where the keys are (default: where init put them)')
    .option(...PASSPHRASE_OPTION)
    .action((directory: string, options: KeyOptions & { watch?: boolean }) =>
      Case.withCase(resolve(directory), async (proofCase) => {
        const keys = resolve(options.keys ?? proofCase.paths.keys)
        const passphrase = await readPassphrase(options.passphraseFile)
        const key = decryptKey(keys, 'verifier', { passphrase, order: proofCase.orderDigest })
        const hiddenPaths = [
          keys,
          getDefaultKeysDirectory(homedir()),
          cli.directories.dshHome,
          ...(options.passphraseFile ? [resolve(options.passphraseFile)] : []),
        ]
        const runVerification = async () => {
          cli.showProgress('Running the frozen tests…')
          const result = await verifyCase(proofCase, key, hiddenPaths)
          const { verdict, reason, output = '' } = result
          const details = verdict === 'VERIFIED' || options.watch ? [] : [output]
          cli.printReport(serializeVerifierResult(result), () => [
            ...details.filter(Boolean),
            `${cli.colorize(VERDICT_SEVERITIES[verdict], verdict)}: ${reason}`,
          ])
          return result
        }
        await rollBackInterrupted(proofCase)
        if (!options.watch) {
          if ((await runVerification()).verdict !== 'VERIFIED') process.exitCode = 1
          return
        }
        const abortController = new AbortController()
        for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => abortController.abort())
        await serveRequests(proofCase, {
          signal: abortController.signal,
          onReady: () =>
            cli.printReport({ ready: true }, () => 'The verifier is waiting for requests. Ctrl-C stops it.'),
          run: async () => (await runVerification()).output ?? '',
        })
      }),
    )
}

export function registerExport(proof: Command, cli: CliContext): void {
  proof
    .command('export')
    .description('write the case as a delivery, whatever its verdict')
    .argument('<case>')
    .argument('[delivery]', 'a new directory (default: beside the case)')
    .action(async (directory: string, delivery: string | undefined) => {
      const exported = await Case.withCase(resolve(directory), (proofCase) =>
        exportCase(proofCase, delivery && resolve(delivery)),
      )
      const { verdict, reason } = exported
      cli.printReport(serializeExportedCase(exported), () => [
        `Exported to ${exported.delivery}`,
        `${cli.colorize(VERDICT_SEVERITIES[verdict], verdict)}: ${reason}`,
      ])
    })
}
