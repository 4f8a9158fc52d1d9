import { expect, it } from 'vitest'
import { computeMedian, computeQuantile, timeInterleaved } from '../bench/lib/index.ts'
import { formatTable } from '../bench/lib/table.ts'

it('computeQuantile sorts numerically and interpolates between ranks', () => {
  expect(computeMedian([10, 9, 100, 2])).toBe(9.5)
  expect([0, 1].map((fraction) => computeQuantile([10, 9, 100], fraction))).toEqual([9, 100])
  expect(() => computeMedian([])).toThrow('0 samples')
})

it('timeInterleaved rotates the order, awaits promises and discards warm-up samples', async () => {
  const calls = []
  const micros = await timeInterleaved(
    {
      ours: (input) => calls.push(`o${input}`),
      peer: (input) => Promise.resolve().then(() => calls.push(`p${input}`)),
    },
    { inputs: [1, 2] },
  )
  expect(calls.join(' ')).toBe('o1 p1 p2 o2 o1 p1 p2 o2')
  expect([micros.ours.length, micros.peer.length]).toEqual([2, 2])
})

it('formatTable prints a ratio above 1 when Belay is better', () => {
  const figures = [
    { figure: 'time', ours: 12.345, peer: 12345, unit: 'µs' },
    { figure: 'caught', ours: 40, peer: 80, unit: '%', better: 'higher' },
    { figure: 'alone', ours: 0.5 },
  ]
  expect(formatTable('peer', figures).split('\n')).toEqual([
    '| Figure |   Belay |      peer |  Ratio |',
    '| ------ | ------: | --------: | -----: |',
    '| time   | 12.3 µs | 12,345 µs | 1,000x |',
    '| caught |    40 % |      80 % |   0.5x |',
    '| alone  |     0.5 |         – |      – |',
  ])
})
