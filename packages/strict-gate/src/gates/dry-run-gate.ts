import type { Finding, Gate, ToolCallContext } from '@dsh-belay/core-engine/api'
import { expandGitRemovals, toRelativePath } from '@dsh-belay/core-engine/internal'
import type { StrictGateConfig } from '../config.ts'
import { createUnverifiedFinding } from '../critical-paths/messages.ts'
import { findProtectedChanges, findWorstCaseRule } from '../critical-paths/protected-changes.ts'
import { ProtectedPaths } from '../critical-paths/protected-paths.ts'

/** Creates a gate that reports the matching critical path rule without running a verifier. */
export function createDryRunGate({ criticalPaths }: StrictGateConfig): Gate {
  function evaluateCall(call: ToolCallContext): Finding[] | undefined {
    const { places } = call.session
    const protectedPaths = new ProtectedPaths(criticalPaths, places)
    const [change] = call.assumeUnsaved ? [] : findProtectedChanges(call, protectedPaths, [])
    const rule = call.assumeUnsaved ? findWorstCaseRule(call, protectedPaths) : change?.rule
    return rule && [createUnverifiedFinding(change ? toRelativePath(places.workspace, change.path) : 'a file', rule)]
  }
  return {
    name: 'strict-critical-paths',
    judge: async (call) => evaluateCall(await expandGitRemovals(call)),
  }
}
