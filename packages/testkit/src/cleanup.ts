type Cleanup = () => unknown

const pendingCleanups: Cleanup[] = []

export function registerCleanup(cleanup: Cleanup): void {
  pendingCleanups.push(cleanup)
}

/** Returns a function that runs, in reverse order, every cleanup registered after this call. */
export function createCleanupScope(): () => Promise<void> {
  const startIndex = pendingCleanups.length
  return async () => {
    const errors: unknown[] = []
    for (const cleanup of pendingCleanups.splice(startIndex).reverse()) {
      try {
        await cleanup()
      } catch (error) {
        errors.push(error)
      }
    }
    if (errors.length > 0) throw new AggregateError(errors, 'testkit: clean-up failed')
  }
}
