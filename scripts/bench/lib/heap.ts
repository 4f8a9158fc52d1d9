/** Returns the used heap after a garbage collection. `host.evaluate` serializes it, so it must use no import. */
export function measureHeapMegabytes(): number {
  process.getBuiltinModule('v8').setFlagsFromString('--expose-gc')
  process.getBuiltinModule('vm').runInNewContext('gc')()
  return Number((process.memoryUsage().heapUsed / 2 ** 20).toFixed(1))
}
