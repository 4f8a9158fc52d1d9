import type { Invocation } from '@dsh-belay/core-engine/api'

/** Agents stash their changes to see whether a test also fails without them. Such a run is a baseline, not a result. */

export type StashOperation = 'push' | 'restore'

export function getStashOperation({ program, args }: Invocation): StashOperation | undefined {
  const index = program === 'git' ? args.indexOf('stash') : -1
  if (index < 0) return undefined
  const subcommand = args[index + 1] ?? 'push'
  if (subcommand === 'pop' || subcommand === 'apply') return 'restore'
  return /^(?:push$|save$|-)/.test(subcommand) ? 'push' : undefined
}

/** Whether the step at `index` runs before a stash is restored, as in `git stash && npm test; git stash pop`. */
export function isStashedAt(steps: readonly Invocation[], index: number): boolean {
  return (
    steps
      .slice(index + 1)
      .map(getStashOperation)
      .find(Boolean) === 'restore'
  )
}
