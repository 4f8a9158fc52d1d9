export interface Workload<Input> {
  inputs: readonly Input[]
  /** Timed passes over the inputs. Default: 1. */
  rounds?: number
  /** Untimed passes before the timed ones. Default: 1. Use 0 if a candidate caches its results. */
  warmUpRounds?: number
}

/**
 * Times every candidate on every input, in microseconds per call. The order rotates, so that noise affects all
 * candidates equally.
 */
export async function timeInterleaved<Name extends string, Input>(
  candidates: Record<Name, (input: Input) => unknown>,
  { inputs, rounds = 1, warmUpRounds = 1 }: Workload<Input>,
): Promise<Record<Name, number[]>> {
  const names = Object.keys(candidates) as Name[]
  const micros = Object.fromEntries(names.map((name) => [name, [] as number[]])) as Record<Name, number[]>
  for (let round = -warmUpRounds; round < rounds; round++) {
    for (const input of inputs) {
      for (const name of names) {
        const startMs = performance.now()
        const result = candidates[name](input)
        // Awaiting a non-promise would add a microtask to the time of a synchronous candidate.
        if (result instanceof Promise) await result
        const elapsedMs = performance.now() - startMs
        if (round >= 0) micros[name].push(elapsedMs * 1000)
      }
      names.push(...names.splice(0, 1))
    }
  }
  return micros
}
