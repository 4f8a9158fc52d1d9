import type { KeyObject } from 'node:crypto'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { parseTestOutput } from '@dsh-belay/core-engine/checks'
import {
  formatCount,
  formatList,
  getErrorMessage,
  redactSecrets,
  resolveRealPath,
  sha256,
} from '@dsh-belay/core-engine/internal'
import type { Case } from '../case/case.ts'
import { tryHashFile } from '../case/file-state.ts'
import type { CaseState } from '../case/replay.ts'
import { listChangedPaths } from '../case/repository.ts'
import type { Predicate, SignedChange } from '../case/statements.ts'
import { buildCandidate, type Candidate } from './candidate.ts'
import { runSandboxed, type SandboxResult } from './sandbox.ts'

const MAX_SHOWN_OUTPUT_LENGTH = 6000
const READ_ONLY_MOUNTS_NOTE =
  '\nThe mounted directories were read-only, because bubblewrap cannot create overlays here.\n'
const COMMAND_NOT_FOUND = 127

/** `output` is the tail of the test output, for display. Only the digest of the full output is signed. */
export type VerifierResult = Pick<Predicate<'verdict'>, 'verdict' | 'reason' | 'tests'> & { output?: string }

const createUnknownResult = (reason: string): VerifierResult => ({ verdict: 'UNKNOWN', reason })
const createRefutedResult = (reason: string): VerifierResult => ({ verdict: 'REFUTED', reason })

/** Tests the current changes and appends a signed verdict with the length and head of the log that it covers. */
export async function verifyCase(
  proofCase: Case,
  key: KeyObject,
  hiddenPaths: readonly string[],
): Promise<VerifierResult> {
  const state = await proofCase.getState()
  const covers = state.head
  const result = await testCase(proofCase, state, hiddenPaths).catch((error) =>
    createUnknownResult(getErrorMessage(error)),
  )
  const { output: _unsignedOutput, ...signed } = result
  await proofCase.withWriteLock(() => proofCase.append('verdict', { at: Date.now(), covers, ...signed }, key))
  return result
}

async function testCase(proofCase: Case, state: CaseState, hiddenPaths: readonly string[]): Promise<VerifierResult> {
  if (state.violation) return createRefutedResult(state.violation)
  if (state.pendingPatch) return createUnknownResult('a patch was authorized but has no receipt')

  const unreceipted = await findUnreceiptedPaths(proofCase, state.changes)
  const violation = unreceipted.map((path) => state.scope.findPathViolation(path)).find(Boolean)
  if (violation) return createRefutedResult(`${violation}, and it was changed`)
  if (unreceipted.length > 0) return createUnknownResult(`${formatList(unreceipted)} changed without a receipt`)

  const getBlob = (digest: string) => proofCase.getBlob(digest)
  const candidate = { workspace: proofCase.paths.workspace, order: proofCase.order, changes: state.netChanges, getBlob }
  return testCandidate(candidate, [proofCase.directory, ...hiddenPaths])
}

/** Runs the frozen tests on a clean copy of `candidate`, in a sandbox that cannot read `hiddenPaths`. */
export async function testCandidate(candidate: Candidate, hiddenPaths: readonly string[]): Promise<VerifierResult> {
  const { workspace, order, changes } = candidate
  const { tests } = order
  const copy = resolveRealPath(mkdtempSync(join(tmpdir(), 'belay-candidate-')))
  try {
    await buildCandidate(candidate, copy)
    const sandboxOptions = { copy, workspace, mounts: tests.mounts, hidden: hiddenPaths }
    const run = await runSandboxed(tests.command, sandboxOptions, tests.timeoutSeconds * 1000)
    if (typeof run === 'string') return createUnknownResult(run)
    const result = evaluateTestRun(run, tests)
    if (!run.hasWritableMounts && result.verdict === 'REFUTED') result.output += READ_ONLY_MOUNTS_NOTE
    return result.verdict === 'VERIFIED' && changes.length === 0
      ? { ...result, ...createUnknownResult('the tests pass, but nothing was changed') }
      : result
  } finally {
    rmSync(copy, { recursive: true, force: true })
  }
}

async function findUnreceiptedPaths(
  { paths: casePaths, order }: Case,
  receipted: ReadonlyMap<string, SignedChange>,
): Promise<string[]> {
  const paths = new Set([...(await listChangedPaths(casePaths.workspace, order.base)), ...receipted.keys()])
  return [...paths].filter((path) => {
    const change = receipted.get(path)
    return !change || change.after !== tryHashFile(casePaths.workspace, path)
  })
}

function evaluateTestRun(
  { exitCode, output, timedOut }: SandboxResult,
  { minPassed, timeoutSeconds }: Case['order']['tests'],
): VerifierResult {
  const plainOutput = stripVTControlCharacters(output)
  const { passed = 0, failed = 0, skipped = 0 } = parseTestOutput(plainOutput).counts ?? {}
  const details = {
    tests: { exitCode, passed, failed, skipped, output: sha256(output) },
    output: redactSecrets(plainOutput).slice(-MAX_SHOWN_OUTPUT_LENGTH),
  }
  const computeVerdict = (): VerifierResult => {
    if (timedOut) return createUnknownResult(`the tests did not finish in ${formatCount(timeoutSeconds, 'second')}`)
    if (failed > 0) return createRefutedResult(`${formatCount(failed, 'test')} failed`)
    if (exitCode === COMMAND_NOT_FOUND || (exitCode !== 0 && plainOutput.startsWith('bwrap: ')))
      return createUnknownResult('the test command could not be started')
    if (exitCode !== 0) return createRefutedResult(`the test command exited with ${exitCode}`)
    if (passed === 0) return createUnknownResult('no tests ran')
    if (passed < minPassed)
      return createRefutedResult(`only ${formatCount(passed, 'test')} passed, and the work order needs ${minPassed}`)
    return { verdict: 'VERIFIED', reason: `${formatCount(passed, 'test')} passed on the base commit plus the receipts` }
  }
  return { ...computeVerdict(), ...details }
}
