import { homedir } from 'node:os'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '@dsh-belay/core-engine'
import { type EvidenceProofConfig, PLUGIN_NAME, resolveCaseDirectory } from './config.ts'
import { registerEnforcement } from './dsh/enforcement.ts'
import { createQueryTool } from './dsh/query-tool.ts'
import { registerProofCommand } from './dsh/slash-command.ts'
import { ClaimGate } from './gates/claim-gate.ts'
import { TurnGate } from './gates/turn-gate.ts'
import { createEvidenceReportSource } from './reporting/report-source.ts'
import { createEvidenceSection } from './status/section.ts'

export { Config } from './config.ts'
export const name = PLUGIN_NAME
export const inject = ['belay', 'tools']

export async function apply(ctx: Context, config: EvidenceProofConfig): Promise<void> {
  const { belay } = ctx
  const caseDirectory = resolveCaseDirectory(config, { workspace: process.cwd(), home: homedir() })
  if (config.proof === 'enforce' && !caseDirectory) {
    throw new Error(
      `${PLUGIN_NAME}: proof is "enforce", but there is no case. Set BELAY_CASE, or the setting "case", to its directory.`,
    )
  }
  const claimGate = new ClaimGate(belay, config)
  ctx.effect(() => belay.addGate(claimGate))
  ctx.effect(() => belay.addGate(new TurnGate(belay, claimGate, config)))
  ctx.effect(() => belay.addReportSource(createEvidenceReportSource(claimGate.store)))
  ctx.effect(() => belay.addTool(createQueryTool(claimGate)))

  if (config.proof === 'enforce') await registerEnforcement(ctx, config)
  const caseService = caseDirectory
    ? await (await import('./dsh/signed-delivery.ts')).registerCase(ctx, claimGate, {
        directory: caseDirectory,
        proof: config.proof,
      })
    : undefined
  ctx.effect(() => belay.status.add(createEvidenceSection(belay.storage, claimGate.store, caseService)))
  registerProofCommand(ctx, claimGate, caseService)
}
