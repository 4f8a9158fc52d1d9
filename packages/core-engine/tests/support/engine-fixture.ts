import { registerCleanup, scratchDir, scratchRepo } from '@dsh-belay/testkit'
import { CoreConfig } from '../../src/config/core-settings.ts'
import { DSH_TOOLS } from '../../src/internal.ts'
import { resolveSessionDirectories } from '../../src/paths/session-directories.ts'
import { createEngine } from '../../src/pipeline/engine.ts'
import { Storage } from '../../src/storage/storage.ts'

/** Reviews every change of git history and every deletion. */
const REVIEW_GATE = {
  name: 'example',
  judge: ({ effects }) =>
    effects
      .filter(({ kind }) => kind === 'git-history' || kind === 'delete')
      .map((effect) => ({ verdict: 'review', rule: 'example', reason: 'Work would be lost.', effect })),
}

/** An engine whose calls are only evaluated, never executed. */
export function createEngineFixture(settings = {}) {
  const workspace = scratchRepo()
  const storage = new Storage(scratchDir().dir)
  registerCleanup(() => storage.close())
  const engine = createEngine({ settings: CoreConfig.parse(settings), tools: DSH_TOOLS, storage, logger: console })
  engine.evaluator.gates.add(REVIEW_GATE)
  const openSession = (id, parent = undefined) =>
    engine.openSession({
      id,
      parent,
      subagent: parent !== undefined,
      startedAt: Date.now(),
      places: resolveSessionDirectories(workspace.dir),
    })
  /** Returns the call's id, and whether it passed without a prompt. */
  async function evaluateCommand(session, command, { response = 'headless', text = '' } = {}) {
    const { call, authorization } = await engine.authorizeCall({ tool: 'bash', args: { command }, session })
    if (authorization.kind === 'approval-required') engine.recordApproval(call.id, { kind: response })
    await engine.recordResult(call.id, { status: 'succeeded', text })
    return { id: call.id, hasPassed: authorization.kind === 'allowed' }
  }
  return { workspace, storage, engine, openSession, evaluateCommand }
}
