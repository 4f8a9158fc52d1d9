import type { Belay, Session } from '@dsh-belay/core-engine/api'
import { perWorkspace } from '@dsh-belay/core-engine/internal'
import type { StrictGateConfig } from '../config.ts'
import { ProtectedPaths } from '../critical-paths/protected-paths.ts'
import type { SandboxRunner } from '../critical-paths/sandbox-runner.ts'
import { SpecVerifier } from '../critical-paths/verifier.ts'
import type { IncrementCounter } from '../store/counters.ts'
import { SpecApprovalStore } from '../store/spec-approval-store.ts'

export interface CriticalPathDependencies {
  belay: Pick<Belay, 'mode' | 'storage'>
  settings: StrictGateConfig
  getProtectedPaths(session: Session): ProtectedPaths
  verifier: SpecVerifier
  approvalStore: SpecApprovalStore
  incrementCounter: IncrementCounter
}

export function createCriticalPathDependencies(
  baseDependencies: Pick<CriticalPathDependencies, 'belay' | 'settings' | 'incrementCounter'>,
  runSandboxed: SandboxRunner,
): CriticalPathDependencies {
  const { belay, settings, incrementCounter } = baseDependencies
  const approvalStore = new SpecApprovalStore(belay.storage)
  return {
    ...baseDependencies,
    approvalStore,
    verifier: new SpecVerifier({ lean: { ...settings, run: runSandboxed }, approvalStore, incrementCounter }),
    getProtectedPaths: perWorkspace(({ places }) => new ProtectedPaths(settings.criticalPaths, places)),
  }
}
