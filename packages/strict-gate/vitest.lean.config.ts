import { defineConfig } from 'vitest/config'

/** Lean is a 4 GB install, so its tests are excluded from `npm test`. */
export default defineConfig({
  ssr: { resolve: { conditions: ['@dsh-belay/source', 'node'] } },
  test: {
    include: ['tests/*.lean.ts'],
    setupFiles: ['../testkit/src/vitest-setup.ts'],
    testTimeout: 600_000,
    hookTimeout: 180_000,
  },
})
