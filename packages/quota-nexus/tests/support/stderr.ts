import { registerCleanup } from '@dsh-belay/testkit'
import { vi } from 'vitest'

/** Captures writes to stderr until test cleanup. */
export function captureStderr() {
  const stderrWrites = []
  const stderr = vi.spyOn(process.stderr, 'write').mockImplementation((text) => stderrWrites.push(text) > 0)
  registerCleanup(() => stderr.mockRestore())
  return stderrWrites
}
