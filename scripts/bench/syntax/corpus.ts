import { execFileSync } from 'node:child_process'
import { hash } from 'node:crypto'
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'

const MAX_BYTES = 300_000

export interface Source {
  path: string
  text: string
}

export const LANGUAGES = {
  JavaScript: /\.[cm]?js$/,
  TypeScript: /\.(?:[cm]?ts|[jt]sx)$/,
  Python: /\.py$/,
  JSON: /\.json$/,
  YAML: /\.ya?ml$/,
  TOML: /\.toml$/,
  bash: /\.(?:ba)?sh$/,
}

export type Language = keyof typeof LANGUAGES

/** The real interpreter path: a version manager's shim would add its startup time to the peer's. */
export const PYTHON = execFileSync('python3', ['-c', 'import sys; print(sys.executable, end="")'], { encoding: 'utf8' })

/** Lists the files of this repository's dependencies, Python's standard library and the directories in BENCH_CORPUS. */
export function listInstalledFiles(): string[] {
  const library = execFileSync(PYTHON, ['-c', 'import sysconfig; print(sysconfig.get_path("stdlib"), end="")'])
  const roots = [join(import.meta.dirname, '../../../node_modules/.pnpm'), library.toString()]
  return [...roots, ...(process.env.BENCH_CORPUS?.split(':') ?? [])].flatMap(listFilesRecursively)
}

/** A recursive readdir would follow pnpm's links, which form cycles. */
function listFilesRecursively(directory: string): string[] {
  return readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
    const path = join(directory, entry.name)
    if (entry.isDirectory()) return listFilesRecursively(path)
    return entry.isFile() ? [path] : []
  })
}

/** Returns a deterministic number in [0, 1) for `seed`. */
export function hashToUnitInterval(seed: string): number {
  return hash('sha256', `${process.env.BENCH_SEED ?? ''}${seed}`, 'buffer').readUInt32BE() / 2 ** 32
}

/** Up to `count` distinct text files of the language, in a seeded order. */
export function sampleSources(paths: readonly string[], language: Language, count: number): Source[] {
  const shuffled = paths
    .filter((path) => LANGUAGES[language].test(path))
    .map((path) => ({ path, rank: hashToUnitInterval(path.split('/').slice(-4).join('/')) }))
    .sort((a, b) => a.rank - b.rank)
  const byText = new Map<string, Source>()
  for (const { path } of shuffled) {
    if (byText.size === count) break
    const text = statSync(path).size <= MAX_BYTES ? new TextDecoder().decode(readFileSync(path)) : ''
    if (text.trim() && !/[\0\ufffd]/.test(text)) byText.set(text, { path, text })
  }
  return [...byText.values()]
}
