import type { Context } from '@deepseek-ai/cordis'
import type {} from '@dsh-belay/core-engine'
import type { Session } from '@dsh-belay/core-engine/api'
import type { StrictGateConfig } from './config.ts'
import { createSandboxRunner } from './dsh/sandbox.ts'
import { createCheckTool, createStatusTool } from './dsh/tools.ts'
import { createCriticalPathDependencies } from './gates/critical-path-dependencies.ts'
import { createCriticalPathGate } from './gates/critical-path-gate.ts'
import { createLoopGate } from './gates/loop-gate.ts'
import { createSyntaxGate } from './gates/syntax-gate.ts'
import { createStatusSection, getPolicyFields } from './status/section.ts'
import { createCounterIncrementer, getSessionCounterFields } from './store/counters.ts'
import { stopParserWorkers } from './syntax/parser-worker.ts'

export { Config } from './config.ts'

export const name = 'belay-strict-gate'
export const inject = ['belay']

export function apply(ctx: Context, settings: StrictGateConfig): void {
  const { belay } = ctx
  const { repeatThreshold: threshold, repeatCooldown: cooldown, maxRepeats, maxDiagnostics } = settings
  const incrementCounter = createCounterIncrementer(belay.storage, () => belay.status.changed('strict-gate'))
  const runSandboxed = createSandboxRunner(belay.host, settings.verifierTimeoutMs)
  const dependencies = createCriticalPathDependencies({ belay, settings, incrementCounter }, runSandboxed)
  const getStatusFields = (session: Session) => [...getPolicyFields(settings), ...getSessionCounterFields(session)]

  const limits = threshold ? { threshold, cooldown, maxRepeats } : undefined
  const stopTurn = belay.stopTurn.bind(belay)
  ctx.effect(() => belay.addGate(createLoopGate({ limits, incrementCounter, stopTurn })))
  if (settings.postWriteSyntax) ctx.effect(() => belay.addGate(createSyntaxGate({ maxDiagnostics, incrementCounter })))
  if (settings.criticalPaths.length > 0) ctx.effect(() => belay.addGate(createCriticalPathGate(dependencies)))
  ctx.effect(() => belay.addTool(createStatusTool(dependencies, getStatusFields)))
  ctx.effect(() => belay.addTool(createCheckTool(dependencies)))
  ctx.effect(() => belay.status.add(createStatusSection(settings, belay)))
  ctx.effect(() => stopParserWorkers)
}
