import { generateKeyPairSync, type KeyObject } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import {
  type CliContext,
  getEnglishText,
  isWithin,
  readGitLines,
  resolveRealPath,
  UsageError,
} from '@dsh-belay/core-engine/internal'
import type { Command } from 'commander'
import { encodeKey } from '../case/envelope.ts'
import { getDefaultKeysDirectory } from '../case/init.ts'
import { ANY_ORDER, decryptKey, readPublicKey, writeKeys } from '../case/keys.ts'
import { describeChange, TamperedError } from '../case/replay.ts'
import { BLOBS_DIRECTORY } from '../delivery/layout.ts'
import { type Delivery, readDelivery, signAcceptance, verifyDelivery } from '../delivery/verify.ts'
import { getWorkOrderFields, VERDICT_SEVERITIES } from '../reporting/status-fields.ts'
import { testCandidate } from '../verifier/verifier.ts'
import { serializeDelivery, serializeVerifierResult } from './json-output.ts'
import { PASSPHRASE_OPTION, readPassphrase } from './passphrase.ts'

function reportDelivery(cli: CliContext, delivery: Delivery, diff?: string): void {
  const { state, acceptance } = delivery
  const { outcome, netChanges: changes } = state
  const decision = acceptance
    ? `${acceptance.decision} on ${new Date(acceptance.at).toISOString()}${acceptance.note && `: ${acceptance.note}`}`
    : 'nobody has accepted this yet'
  cli.printReport(serializeDelivery(delivery, diff), () => [
    `${cli.colorize(VERDICT_SEVERITIES[outcome.verdict], outcome.verdict)}: ${outcome.reason}`,
    'All signatures, chain links and files are valid.',
    '',
    ...cli.formatTable([
      ...getWorkOrderFields(state).map(({ label, value }) => [getEnglishText(label), getEnglishText(value)]),
      ...changes.map((change, index) => [index === 0 ? 'Changes' : '', `${describeChange(change)} ${change.path}`]),
      ['Acceptance', decision],
    ]),
    ...(diff ? ['', diff] : []),
  ])
}

async function formatDeliveryDiff({ directory, state }: Delivery): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff')
  const readBlobText = (digest: string | null) =>
    digest ? readFileSync(join(directory, BLOBS_DIRECTORY, digest), 'utf8') : ''
  const patches = state.netChanges.map(({ path, before, after }) => {
    const names = [before ? `a/${path}` : '/dev/null', after ? `b/${path}` : '/dev/null'] as const
    const options = { headerOptions: FILE_HEADERS_ONLY, timeout: 5000 }
    return (
      createTwoFilesPatch(...names, readBlobText(before), readBlobText(after), undefined, undefined, options) ??
      `${path} differs too much to show\n`
    )
  })
  return patches.join('')
}

function readTrustedKey(keyPath: string, deliveryDirectory: string): KeyObject {
  if (isWithin(resolveRealPath(resolve(keyPath)), resolveRealPath(resolve(deliveryDirectory))))
    throw new UsageError(
      'the trusted key must come from outside the delivery, because a key inside it cannot establish trust',
    )
  return readPublicKey(keyPath)
}

export function registerKeygen(proof: Command, cli: CliContext): void {
  proof
    .command('keygen')
    .description("make a client's acceptor key; give only its public half to the contractor")
    .argument('<directory>', 'where to write acceptor.key and acceptor.pub')
    .option(...PASSPHRASE_OPTION)
    .action(async (directory: string, options: { passphraseFile?: string }) => {
      const [keys, publicKey] = [resolve(directory), resolve(directory, 'acceptor.pub')]
      if ([publicKey, join(keys, 'acceptor.key')].some(existsSync))
        throw new UsageError(`${keys} already has an acceptor key`)
      const passphrase = await readPassphrase(options.passphraseFile, { isNew: true })
      writeKeys(keys, { acceptor: generateKeyPairSync('ed25519').privateKey }, { passphrase, order: ANY_ORDER })
      cli.printReport(
        { keys, publicKey },
        () => `Give ${publicKey} to the contractor, for \`belay proof init --acceptor\`.`,
      )
    })
}

export function registerRerun(proof: Command, cli: CliContext): void {
  proof
    .command('rerun')
    .description('check a delivery, and run its frozen tests on the base commit from this repository, in a sandbox')
    .argument('<delivery>')
    .requiredOption('--key <file>', "the manager's public key, from somewhere other than the delivery")
    .option('--keys <directory>', 'a key directory to hide from the tests, in addition to ~/.belay-keys')
    .action(async (path: string, options: { key: string; keys?: string }) => {
      const { directory, state } = await verifyDelivery(resolve(path), readTrustedKey(options.key, path))
      const { order, netChanges: changes, violation } = state
      const { workspace, home, dshHome } = cli.directories
      await readGitLines(workspace, ['cat-file', '-e', `${order.base}^{commit}`]).catch(() => {
        throw new UsageError(
          `${workspace} does not have the base commit ${order.base}. Name a clone that has it with --cwd.`,
        )
      })
      const getBlob = (digest: string) => readFileSync(join(directory, BLOBS_DIRECTORY, digest))
      const hiddenPaths = [getDefaultKeysDirectory(home), dshHome, ...(options.keys ? [resolve(options.keys)] : [])]
      // The contractor wrote the work order, so a mount must not expose a directory outside the workspace.
      const escapingMount = order.tests.mounts.find(
        (mount) => !isWithin(resolveRealPath(join(workspace, mount)), workspace),
      )
      if (escapingMount) throw new Error(`the work order mounts ${escapingMount}, which is outside ${workspace}`)
      cli.showProgress('Running the frozen tests…')
      const result = violation
        ? ({ verdict: 'REFUTED', reason: violation, output: '' } as const)
        : await testCandidate({ workspace, order, changes, getBlob }, hiddenPaths)
      const { verdict, reason, output } = result
      cli.printReport(serializeVerifierResult(result), () => [
        ...(verdict !== 'VERIFIED' && output ? [output] : []),
        `${cli.colorize(VERDICT_SEVERITIES[verdict], verdict)}: ${reason}`,
      ])
      if (verdict !== 'VERIFIED') process.exitCode = 1
    })
}

export function registerVerify(proof: Command, cli: CliContext): void {
  proof
    .command('verify')
    .description('check a delivery offline; exits 0 only if it is intact, VERIFIED and not rejected')
    .argument('<delivery>')
    .requiredOption('--key <file>', "the manager's public key, from somewhere other than the delivery")
    .option('--acceptor <file>', "require that the work order names this public key as the acceptor's")
    .option('--accepted', "also require a user's acceptance")
    .option('--diff', 'show the changes')
    .action(
      async (directory: string, options: { key: string; acceptor?: string; accepted?: boolean; diff?: boolean }) => {
        const trustedKey = readTrustedKey(options.key, directory)
        try {
          const delivery = await verifyDelivery(resolve(directory), trustedKey)
          if (options.acceptor && encodeKey(readPublicKey(options.acceptor)) !== delivery.state.order.keys.acceptor)
            throw new TamperedError(`the work order names another acceptor than ${options.acceptor}`)
          reportDelivery(cli, delivery, options.diff ? await formatDeliveryDiff(delivery) : undefined)
          const { decision = options.accepted ? 'missing' : 'accepted' } = delivery.acceptance ?? {}
          if (delivery.state.outcome.verdict !== 'VERIFIED' || decision !== 'accepted') process.exitCode = 1
        } catch (error) {
          if (!(error instanceof TamperedError)) throw error
          cli.printReport(
            { intact: false, reason: error.message },
            () => `${cli.colorize('danger', 'INVALID')}: ${error.message}`,
          )
          process.exitCode = 1
        }
      },
    )
}

export function registerAccept(proof: Command, cli: CliContext): void {
  proof
    .command('accept')
    .description("check a delivery, and add a user's signature to it")
    .argument('<delivery>')
    .option('--key <file>', "the manager's public key; required with a key from `belay proof keygen`")
    .option('--reject', 'sign a rejection instead')
    .option('--note <text>', 'sign a remark with it', '')
    .option('--keys <directory>', 'where the keys are (default: under ~/.belay-keys)')
    .option(...PASSPHRASE_OPTION)
    .action(
      async (
        directory: string,
        options: { reject?: boolean; note: string; key?: string; keys?: string; passphraseFile?: string },
      ) => {
        let key: KeyObject | undefined
        // A key from `init` decrypts only for its own work order, which establishes trust in that order without `--key`.
        const delivery = await readDelivery(resolve(directory), async ({ order, digests: [digest = ''] }) => {
          if (options.key && encodeKey(readTrustedKey(options.key, directory)) !== order.keys.manager)
            throw new TamperedError('the work order is not signed by the trusted key')
          const keys = resolve(options.keys ?? getDefaultKeysDirectory(cli.directories.home, order.id))
          key = decryptKey(keys, 'acceptor', {
            passphrase: await readPassphrase(options.passphraseFile),
            order: digest,
            isOrderTrusted: options.key !== undefined,
          })
        })
        const decisionFields = { decision: options.reject ? 'rejected' : 'accepted', note: options.note } as const
        reportDelivery(cli, { ...delivery, acceptance: signAcceptance(delivery, key as KeyObject, decisionFields) })
      },
    )
}
