import { spawnSync } from 'node:child_process'

/** Runs `command` in the scratch directory `workspace`, without the developer's git configuration. */
export function runBash(workspace, command) {
  const env = { PATH: process.env.PATH, HOME: workspace.dir, GIT_CONFIG_NOSYSTEM: '1', GIT_EDITOR: 'true' }
  const { status, stdout, stderr } = spawnSync('bash', ['-c', command], { cwd: workspace.dir, env, encoding: 'latin1' })
  return { exitCode: status, stdout, stderr }
}

/** Returns a function that submits a command to `submitCall` of `startEngine`, and runs it if it is allowed. */
export const createCommandRunner =
  (workspace, { submitCall }) =>
  (command) =>
    submitCall('bash', { command }, () => {
      const { exitCode } = runBash(workspace, command)
      return { status: exitCode === 0 ? 'succeeded' : 'failed', exitCode, text: '' }
    })
