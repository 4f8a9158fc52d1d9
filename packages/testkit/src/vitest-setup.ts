import { afterAll, beforeEach } from 'vitest'
import { createCleanupScope } from './cleanup.ts'

afterAll(createCleanupScope())

// Resources cannot be attributed to one concurrent test, so those are released after the whole file.
beforeEach(({ task, onTestFinished }) => {
  if (!task.concurrent) onTestFinished(createCleanupScope())
})
