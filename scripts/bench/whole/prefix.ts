import type { ModelRequest } from '@dsh-belay/testkit'

/** Returns the part of a request that a provider can cache: the tools and the system prompt. */
export function getPromptPrefix({ tools, system }: ModelRequest): string {
  return JSON.stringify([tools, system])
}
