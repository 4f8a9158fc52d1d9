import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-host-webserver'
import type {} from '@dsh-belay/core-engine'
import type { Settings } from './config.ts'
import { type CausalGate, createHostApi, createSubcommands } from './dsh/controls.ts'
import { registerMessageFilter, releaseQuarantineOnToolChange } from './dsh/hooks.ts'
import { createPingTool, createQueryTools } from './dsh/query-tools.ts'
import { SESSION_QUERY_DESCRIBERS } from './dsh/session-query-tools.ts'
import { AdvisorGate } from './gates/advisor-gate.ts'
import { CausalGateState } from './gates/causal-gate-state.ts'
import { createPolicyGate } from './gates/policy-gate.ts'
import { createPrivacyGate } from './gates/privacy-gate.ts'
import { PromptInjectionFilter } from './gates/prompt-injection-filter.ts'
import { searchOutputFilter } from './gates/search-output-filter.ts'
import { statedConstraintGate } from './gates/stated-constraint-gate.ts'
import { createStatusSection } from './status/section.ts'

declare module '@deepseek-ai/cordis' {
  interface Context {
    causalGate: CausalGate
  }
}

export type { Advisor, Opinion } from './advisors/advisor.ts'
export { Config } from './config.ts'
export type { CausalGate }
export const name = 'belay-causal-gate'
export const inject = ['belay', 'tools']

export function apply(ctx: Context, settings: Settings): void {
  const { belay } = ctx
  const state = new CausalGateState(belay.storage, settings)
  const advisorGate = new AdvisorGate(state.store, settings.advisors)
  const injectionFilter = new PromptInjectionFilter(settings.untrusted, belay.storage.ledger)
  const gates = [
    createPolicyGate(state, () => ctx.get('webServer')?.port),
    state.circuitBreaker,
    createPrivacyGate(settings.privatePaths),
    // The first replacement of a result wins, so rejected text stays rejected.
    injectionFilter.gate,
    searchOutputFilter,
    state.quarantine,
    ...(settings.speech ? [statedConstraintGate] : []),
    advisorGate,
    { name: 'causal-gate (status)', after: () => void belay.status.changed('causal-gate') },
  ]
  const tools = [
    ...(settings.queryTools ? createQueryTools(state, belay) : []),
    ...(settings.advisors.pingTool ? [createPingTool(advisorGate)] : []),
  ]

  for (const gate of gates) ctx.effect(() => belay.addGate(gate))
  for (const tool of tools) ctx.effect(() => belay.addTool(tool))
  for (const subcommand of createSubcommands(state)) ctx.effect(() => belay.addSubcommand(subcommand))
  ctx.effect(() => belay.status.add(createStatusSection({ state, belay })))
  ctx.effect(() => belay.storage.ledger.onAppend(() => belay.status.changed('causal-gate')))
  for (const [tool, describe] of SESSION_QUERY_DESCRIBERS) ctx.effect(() => belay.describeTool(tool, describe))
  ctx.provide('causalGate', createHostApi(state, advisorGate, belay))
  releaseQuarantineOnToolChange(ctx, state.quarantine)
  registerMessageFilter(ctx, name, injectionFilter)
}
