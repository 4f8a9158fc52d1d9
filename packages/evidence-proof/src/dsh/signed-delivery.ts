import type { Context } from '@deepseek-ai/cordis'
import { type Outcome, perSession, type ToolCallContext } from '@dsh-belay/core-engine/api'
import { getErrorMessage } from '@dsh-belay/core-engine/internal'
import { type EvidenceProofConfig, PACKAGE_NAME } from '../config.ts'
import type { ClaimGate } from '../gates/claim-gate.ts'
import { CaseService } from '../service.ts'
import { createProofTools } from './proof-tools.ts'

/** Connects a case to the host: records an observation of each call and, in enforce mode, adds the two proof tools. */
export async function registerCase(
  ctx: Context,
  claimGate: ClaimGate,
  { directory, proof }: { directory: string; proof: EvidenceProofConfig['proof'] },
): Promise<CaseService> {
  const { belay } = ctx
  const caseService = new CaseService(directory, {
    onChange: () => belay.status.changed(PACKAGE_NAME),
    onTestRun: (session, run) => claimGate.getSessionEvidence(session).runLog.addRun(run),
  })
  // An unreadable case must not stop the host. Each later use reports the error.
  const recovery = caseService.recoverInterruptedPatch().catch(() => {})
  ctx.effect(() => () => recovery.then(() => caseService.close()))

  const getSentNotices = perSession(() => new Set<string>())
  const after = (call: ToolCallContext, outcome: Outcome) =>
    caseService.recordObservation(call, outcome).then(
      () => undefined,
      (error) => {
        const notice = `[belay:proof-case] Calls are not being recorded in the case: ${getErrorMessage(error)}`
        if (getSentNotices(call.session).has(notice)) return undefined
        getSentNotices(call.session).add(notice)
        return { notice }
      },
    )
  ctx.effect(() => belay.addGate({ name: 'proof-observation', before: () => recovery, after }))

  // The tool descriptions state the work order, and must not change during a session.
  if (proof === 'enforce') await recovery
  const tools = proof === 'enforce' ? createProofTools(caseService) : []
  for (const tool of tools) ctx.effect(() => belay.addTool(tool))
  return caseService
}
