import type { SessionDirectories } from '@dsh-belay/core-engine/api'
import { z } from '@dsh-belay/core-engine/config'
import {
  createEvaluator,
  createStandaloneSession,
  isWithin,
  resolvePath,
  type TurnStatus,
  UsageError,
} from '@dsh-belay/core-engine/internal'
import type { Evidence } from '../claims/assess-claim.ts'
import type { ReviewedClaim } from '../claims/claim.ts'
import { SessionEvidence } from '../evidence/session-evidence.ts'
import { reviewAnswer } from './review-answer.ts'
import { deriveTurnStatus } from './turn-status.ts'

const MAX_RECORDS = 400

const transcriptSchema = z.object({
  workspace: z.string().min(1).nullish(),
  steps: z.array(
    z.union(
      [
        z.object({ command: z.string(), output: z.string().nullish(), exitCode: z.int().nullish() }),
        z.object({ write: z.string().min(1) }),
      ],
      'expected {command, output, exitCode} or {write}',
    ),
  ),
  answer: z.string(),
})

export interface TranscriptReview {
  status: TurnStatus
  summary: string
  claims: ReviewedClaim[]
}

/** Reviews a recorded turn as the plugin would. It only analyzes the commands: it runs nothing, and reads no file. */
export async function reviewTranscript(input: unknown, directories: SessionDirectories): Promise<TranscriptReview> {
  const parsed = transcriptSchema.safeParse(input)
  if (!parsed.success) {
    const [issue] = parsed.error.issues
    throw new UsageError(`${z.toDotPath(issue?.path ?? [])}: ${issue?.message}`)
  }
  const { steps, answer } = parsed.data
  const workspace = resolvePath('/', parsed.data.workspace?.replaceAll('\\', '/') ?? '/')
  const session = createStandaloneSession({ ...directories, workspace, project: undefined, additional: [] })
  const sessionEvidence = new SessionEvidence(session, undefined, MAX_RECORDS)
  const evaluator = createEvaluator()
  const analyzeCall = async (tool: string, args: object) =>
    (await evaluator.evaluateCall({ tool, args, session, assumeUnsaved: true })).call

  for (const step of steps) {
    if ('command' in step) {
      const { command, output, exitCode } = step
      const status = typeof exitCode !== 'number' ? 'unknown' : exitCode === 0 ? 'succeeded' : 'failed'
      sessionEvidence.recordCall(await analyzeCall('bash', { command }), {
        status,
        text: output ?? '',
        ...(typeof exitCode === 'number' && { exitCode }),
        changes: [],
      })
      continue
    }
    const path = resolvePath(workspace, step.write.replaceAll('\\', '/'))
    // Without a stated workspace, every path outside the temp directories belongs to it.
    if (workspace === '/' && directories.temps.some((directory) => isWithin(path, directory))) continue
    const changes = [{ path, kind: 'modified', before: async () => undefined } as const]
    sessionEvidence.recordCall(await analyzeCall('write', { file_path: path, content: '' }), {
      status: 'succeeded',
      text: '',
      changes,
    })
  }

  const { records, runLog } = sessionEvidence
  const evidence: Evidence = {
    records,
    runLog,
    findEarlierRecord: () => undefined,
    listEarlierRuns: () => [],
    listFilesChangedSince: async (run) => run.changedSince,
    exists: async () => undefined,
    hasCommit: async () => undefined,
    getPackageVersions: () => [],
  }
  const { status, summary, failedRuns } = deriveTurnStatus(runLog)
  return { status, summary, claims: await reviewAnswer(answer, evidence, { status, failedRuns, challengeUnrun: true }) }
}
