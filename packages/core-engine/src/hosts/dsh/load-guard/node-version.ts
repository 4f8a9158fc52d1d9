import type { LoadFailure } from './failure.ts'

const MIN_NODE_MAJOR = 24

/** DSH may start on an older Node, where the plugins would fail with errors that name no cause. */
export function checkNodeVersion(version = process.versions.node): LoadFailure[] {
  if (Number.parseInt(version, 10) >= MIN_NODE_MAJOR) return []
  const cause = `Belay needs Node ${MIN_NODE_MAJOR} or later, but DSH is running on Node ${version}.`
  return [{ plugin: 'core-engine', kind: 'node', cause }]
}
