import { existsSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'

export const DATA_DIR = resolve(process.env.BELAY_BENCH_DATA ?? resolve(import.meta.dirname, '../../../../shared/data'))

/** Returns the path of the data file `name`. If it is missing, prints a notice and exits with code 0. */
export function requireDataFile(name: string): string {
  const path = resolve(DATA_DIR, name)
  if (existsSync(path)) return path
  console.log(`\nSkipped: ${path} is missing. Name its directory with --data DIR or BELAY_BENCH_DATA.`)
  return process.exit(0)
}

export function readJsonLines<Row>(path: string): Row[] {
  const lines = readFileSync(path, 'utf8').split('\n')
  return lines.filter((line) => line.trim()).map((line) => JSON.parse(line))
}
