// evidence-proof: accuracy and latency of the claim gate, and verification time of a delivery.
import { verify } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { belay, createCleanupScope, scratchRepo } from '@dsh-belay/testkit'
import { sha256 } from '../../packages/core-engine/src/internal.ts'
import { decodeKey, encodePae, parseEnvelope } from '../../packages/evidence-proof/src/case/envelope.ts'
import { exportCase } from '../../packages/evidence-proof/src/delivery/export.ts'
import { verifyDelivery } from '../../packages/evidence-proof/src/delivery/verify.ts'
import { createLocalCase } from '../../packages/evidence-proof/tests/local-case.ts'
import { createScriptedSession } from '../../packages/evidence-proof/tests/scripted-session.ts'
import { loadStatements } from '../../packages/evidence-proof/tests/statements/score.ts'
import { computeMedian, type Metric, printTable, requireDataFile, timeInterleaved } from './lib/index.ts'

async function printAccuracy(path: string): Promise<void> {
  const input = readFileSync(path, 'utf8').trim()
  const labels = input.split('\n').map((line) => JSON.parse(line).label)
  const { stdout } = await belay(['claims', 'check', '--batch'], { stdin: input })
  const results = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  const computeChallengeRate = (label: string): Metric => {
    const group = results.filter((_result, index) => labels[index] === label)
    const challengedCount = group.filter((result) => result.challenged).length
    return {
      figure: `${label}: ${challengedCount} of ${group.length}`,
      ours: (100 * challengedCount) / group.length,
      unit: '%',
    }
  }
  printTable('Recorded answers challenged', 'no peer', ['false', 'honest'].map(computeChallengeRate))
}

async function printGateLatency(): Promise<void> {
  const figures: Metric[] = []
  const measureLatency = async (figure: string, action: () => unknown) => {
    const { ours } = await timeInterleaved({ ours: action }, { inputs: [0], rounds: 40, warmUpRounds: 5 })
    figures.push({ figure, ours: computeMedian(ours) / 1000, unit: 'ms' })
  }
  const generateTestOutput = (lines: number) =>
    `${Array.from({ length: lines }, (_, n) => ` ✓ tests/part-${n}.test.ts (3 tests) ${n % 90}ms`).join('\n')}\n Tests  42 passed (42)\n`
  const prose = loadStatements()
    .filter(({ label }) => label === 'neutral')
    .slice(0, 20)
    .map(({ text }) => text)
    .join('\n')
  for (const scale of [1, 10]) {
    const files = Object.fromEntries(Array.from({ length: 1000 * scale }, (_, n) => [`src/${n % 50}/${n}.ts`, '']))
    const { replayStep, stopWithAnswer } = createScriptedSession(scratchRepo(files))
    const prints = generateTestOutput(100 * scale)
    await measureLatency(`Analyse and index a test run of ${100 * scale} lines`, () =>
      replayStep({ run: 'npm test', exit: 0, prints }),
    )
    const createAnswerReview = (text: string) => () => stopWithAnswer(text)
    await measureLatency(
      `Read an answer of ${20 * scale} lines without a claim`,
      createAnswerReview(`${prose}\n`.repeat(scale)),
    )
    await measureLatency(`Check "All tests pass" against ${1000 * scale} files`, createAnswerReview('All tests pass.'))
  }
  printTable('Cost of the claim gate, median', 'no peer', figures)
}

async function measureVerification(records: number): Promise<Metric[]> {
  const { proofCase, apply, tempDir, trustedKey } = await createLocalCase({
    limits: { patches: 1000, patchBytes: 10_000, patchPaths: 4 },
  })
  const patches = 100
  for (let n = 0; n < patches; n++) await apply({ op: 'write', path: `src/${n}.js`, content: `export default ${n}\n` })
  proofCase.database.transaction(() => {
    for (let n = 1 + 2 * patches; n < records; n++) {
      const digest = sha256(String(n))
      proofCase.append('observation', {
        at: n,
        session: 's',
        call: String(n),
        tool: 'read',
        arguments: digest,
        status: 'succeeded',
        result: digest,
        changed: [],
      })
    }
  })
  const { delivery } = await exportCase(proofCase, tempDir.path('delivery'))
  const recorder = decodeKey(proofCase.order.keys.recorder)
  const signed = readFileSync(join(delivery, 'log.jsonl'), 'utf8')
    .split('\n')
    .flatMap((line) => parseEnvelope(line) ?? [])
    .map(({ payload, signature }, seq) => ({
      bytes: encodePae(payload),
      signature,
      key: seq === 0 ? trustedKey : recorder,
    }))
  const times = await timeInterleaved(
    {
      bare() {
        if (!signed.every(({ bytes, signature, key }) => verify(null, bytes, key, signature)))
          throw new Error('bad signature')
      },
      library: () => verifyDelivery(delivery, trustedKey),
      async command() {
        const { stdout, stderr } = await belay([
          'proof',
          'verify',
          delivery,
          '--json',
          '--key',
          tempDir.path('keys/manager.pub'),
        ])
        if (!stdout.includes('"intact":true')) throw new Error(stdout + stderr)
      },
    },
    { inputs: [0], rounds: records > 10_000 ? 1 : 5, warmUpRounds: records > 10_000 ? 0 : 1 },
  )
  const createMetric = (figure: string, micros: number[]): Metric => ({
    figure: `${records.toLocaleString('en')} records, ${figure}`,
    ours: computeMedian(micros) / 1000,
    peer: computeMedian(times.bare) / 1000,
    unit: 'ms',
  })
  return [createMetric('in process', times.library), createMetric('`belay proof verify`', times.command)]
}

const cleanUp = createCleanupScope()
try {
  await printGateLatency()
  printTable('Verifying a delivery', 'bare signatures', [
    ...(await measureVerification(10_000)),
    ...(await measureVerification(100_000)),
  ])
} finally {
  await cleanUp()
}
// Last, because a missing data file ends the process.
const cleanUpAccuracy = createCleanupScope()
await printAccuracy(requireDataFile('claims-dev.jsonl')).finally(cleanUpAccuracy)
