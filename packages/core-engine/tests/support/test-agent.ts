import { spawnSync } from 'node:child_process'
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs'
import { join, relative } from 'node:path'
import { gzipSync } from 'node:zlib'
import { registerCleanup, scratchDir } from '@dsh-belay/testkit'
import { CheckpointManager } from '../../src/checkpoints/checkpoint-manager.ts'
import { getCurrentTurn } from '../../src/checkpoints/recording/turns.ts'
import { rewindHistory, undoCheckpoint } from '../../src/checkpoints/revert/undo.ts'
import { checkpointsSchema } from '../../src/config/checkpoints-schema.ts'
import { createEvaluator } from '../../src/hosts/dsh/tools/adapter.ts'
import { createStandaloneSession } from '../../src/model/session.ts'
import { resolveSessionDirectories } from '../../src/paths/session-directories.ts'
import { Storage } from '../../src/storage/storage.ts'

/**
 * Runs real bash commands through impact assessment and checkpoints, with no gate. Commands must stay in scratch
 * directories.
 */
export function createTestAgent(workspace, { watch = undefined, ...settings } = {}) {
  const backgroundNotices = []
  const dshHome = scratchDir().dir
  const storage = new Storage(`${dshHome}/belay`)
  registerCleanup(() => storage.close())
  const checkpointManager = new CheckpointManager(storage, checkpointsSchema.parse(settings), {
    watch,
    onNotice: (_, notice) => backgroundNotices.push(notice),
  })
  registerCleanup(() => checkpointManager.close())
  const session = createStandaloneSession({ ...resolveSessionDirectories(workspace.dir), dshHome, store: storage.root })
  const analyzeCommand = async (command, callerSession = session) =>
    (await createEvaluator().evaluateCall({ tool: 'bash', args: { command }, session: callerSession })).call
  const formatItems = (items) =>
    items.map((item) => `${item.name.replace(`${workspace.dir}/`, '')}: ${item.standing}`).sort()
  return {
    dshHome,
    storage,
    checkpointManager,
    session,
    backgroundNotices,
    /** Runs `commands` as one turn, and returns the turn's id. */
    async runTurn(...commands) {
      await checkpointManager.startTurn(session)
      for (const command of commands) await (typeof command === 'string' ? this.run(command) : command())
      await checkpointManager.recordBackgroundChanges(session)
      checkpointManager.closeTurn(session)
      return getCurrentTurn(session).id
    },
    rewind: (request = {}) => rewindHistory(storage, { directory: workspace.dir, via: 'a test', ...request }),
    callFor: analyzeCommand,
    async stakes(command) {
      return formatItems((await analyzeCommand(command)).impact.stakes)
    },
    async losses(command, callerSession = session) {
      const { impact } = await analyzeCommand(command, callerSession)
      if (impact.fallback) throw new Error(impact.fallback)
      return formatItems(impact.losses)
    },
    async run(command, callerSession = session) {
      const call = await analyzeCommand(command, callerSession)
      const pendingCheckpoint = await checkpointManager.openCheckpoint(call)
      runBash(command, workspace)
      return { id: call.id, changes: [], notices: [], ...(await pendingCheckpoint?.finalize()) }
    },
    undo: (request = {}) => undoCheckpoint(storage, { directory: workspace.dir, via: 'a test', ...request }),
  }
}

export function runBash(command, { dir: directory }) {
  const env = { PATH: process.env.PATH, HOME: directory, GIT_CONFIG_NOSYSTEM: '1' }
  const { status, stderr } = spawnSync('bash', ['-c', command], { cwd: directory, env, encoding: 'utf8' })
  if (status !== 0) throw new Error(`${command}: ${stderr}`)
}

/** Encodes `command` so that the analyzer cannot determine its effects. */
export const toOpaqueCommand = (command) => `echo ${gzipSync(command).toString('base64')} | base64 -d | gzip -d | bash`

/** Returns the mode and content of every path, excluding git directories. */
export function readFileTree({ dir: directory }) {
  const tree = {}
  for (const entry of readdirSync(directory, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name)
    if (/\/\.git(\/|$)/.test(path)) continue
    const content = entry.isFile() ? readFileSync(path, 'latin1') : entry.isSymbolicLink() ? readlinkSync(path) : ''
    tree[relative(directory, path)] = `${lstatSync(path).mode.toString(8)} ${content}`
  }
  return tree
}
