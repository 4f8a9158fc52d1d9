/** Interpolates between the two nearest ranks; `fraction` runs from 0 to 1. */
export function computeQuantile(samples: readonly number[], fraction: number): number {
  const sorted = Float64Array.from(samples).sort()
  const rank = (sorted.length - 1) * fraction
  const lower = sorted[Math.floor(rank)]
  const upper = sorted[Math.ceil(rank)]
  if (lower === undefined || upper === undefined) {
    throw new RangeError(`there is no quantile ${fraction} of ${samples.length} samples`)
  }
  return lower + (upper - lower) * (rank % 1)
}

export function computeMedian(samples: readonly number[]): number {
  return computeQuantile(samples, 0.5)
}

export function computeMean(samples: readonly number[]): number {
  return samples.reduce((sum, sample) => sum + sample, 0) / samples.length
}
