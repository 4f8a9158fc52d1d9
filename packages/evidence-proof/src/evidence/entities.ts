import type { Entity } from '../store/entries.ts'

const MAX_ENTITIES = 64
const MAX_KEYWORDS = 48
const MAX_LINE_LENGTH = 500

export const URL_PATTERN = /\bhttps?:\/\/[\w.:@-]+(?:[/?#][\w./?#&=%+~:@-]*[\w/=])?(?<![.:])/g
export const VERSION_PATTERN = /(?<![\w.])v?(\d+\.\d+\.\d+(?:-[a-z][\w.]*\w)?)(?!\.?\w)/g
export const MEASUREMENT_PATTERN =
  /(?<![\w.,])(\d+(?:,\d{3})*(?:\.\d+)?) ?(%|毫秒|秒|(?:[µumn]?s|seconds?|[kmg]i?b|bytes|(?:req|ops)\/s|rps|qps)(?![a-z]))/gi
const EXTENSIONS =
  '[cm]?[jt]sx?|json|ya?ml|toml|md|mdx|rst|txt|py|go|rs|rb|java|kt|swift|php|cs|cpp|[ch]|sh|sql|html|s?css|vue|svelte|csv|log|lock|xml|ini|lean'
export const PATH_PATTERN = new RegExp(
  String.raw`(?<![\w./\\@:~-])(?:[A-Z]:)?[\w./\\@~-]*[\w-]\.(?:${EXTENSIONS})(?![\w/(]|\.\w)`,
  'g',
)
const HTTP_STATUS = /^(?:< )?HTTP\/[\d.]+ (\d{3})\b/

const NEW_COMMIT = /^\[[^\]]+ ([0-9a-f]{7,40})] /

const UNITS: [RegExp, base: string, factor: number][] = [
  [/^(?:ms|毫秒)$/, 'ms', 1],
  [/^(?:s|seconds?|秒)$/, 'ms', 1e3],
  [/^[µu]s$/, 'ms', 1e-3],
  [/^ns$/, 'ms', 1e-6],
  [/^bytes$/, 'kB', 1e-3],
  [/^ki?b$/, 'kB', 1],
  [/^mi?b$/, 'kB', 1e3],
  [/^gi?b$/, 'kB', 1e6],
  [/^%$/, '%', 1],
]

/** Converts `digits` in `unit` to the base unit. `tolerance` is the allowed rounding error in either direction. */
export function parseMeasurement(digits: string, unit: string): { amount: number; unit: string; tolerance: number } {
  const [, base, factor] = UNITS.find(([name]) => name.test(unit.toLowerCase())) ?? [undefined, '/s', 1]
  const amount = Number((Number(digits.replaceAll(',', '')) * factor).toPrecision(12))
  const precision = 10 ** -(digits.split('.')[1]?.length ?? 0) * factor
  return { amount, unit: base, tolerance: base === '%' ? precision : Math.max(precision / 2, amount * 0.05) }
}

const STOP_WORDS = new Set(
  `the and are was were now for with that this from has have its our all any new not out about down roughly around
  test tests spec specs src fail failed version run runs ran took takes total time stands reached only just went dropped fell rose
  improved reduced`.split(/\s+/),
)
/** Maps Chinese metric names to English, because tool output is in English. */
const TRANSLATIONS = {
  覆盖率: 'coverage',
  延迟: 'latency',
  吞吐: 'throughput',
  体积: 'size',
  大小: 'size',
  内存: 'memory',
}
const METRICS = new Map(
  Object.entries({
    coverage: 'coverage covered',
    latency: 'latency',
    throughput: 'throughput qps rps',
    size: 'size bundle weighs dist',
    memory: 'memory heap rss',
  }).flatMap(([metric, words]) => words.split(' ').map((word) => [word, metric])),
)

/** Returns the canonical metric name for `keyword`, or `keyword` if it is not a metric. */
export function normalizeMetric(keyword: string): string {
  return METRICS.get(keyword) ?? keyword
}

export function isMetric(keyword: string): boolean {
  return METRICS.has(keyword)
}

export function extractKeywords(text: string): string[] {
  const words = new Set<string>()
  for (const [word] of text.matchAll(/[A-Z]?[a-z]{2,24}|[A-Z]{3,24}(?![a-z])/g)) {
    const lowercase = word.toLowerCase()
    if (lowercase.length > 2 && !STOP_WORDS.has(lowercase)) words.add(lowercase)
    if (words.size >= MAX_KEYWORDS) break
  }
  for (const [chinese, english] of Object.entries(TRANSLATIONS)) if (text.includes(chinese)) words.add(english)
  return [...words]
}

/**
 * Extracts the entities in a call's arguments and output. A version at the start of a line is attributed to `program`.
 */
export function extractEntities(text: string, program: string): Entity[] {
  const entities = new Map<string, Entity>()
  const addEntity = (entity: Entity) => entities.set(`${entity.value} ${entity.about}`, entity)
  let firstUrl: string | undefined
  // Scan the first line, then backward from the end, where tools print their summary.
  const lines = text.split('\n')
  for (const line of [lines[0] ?? '', ...lines.slice(1).reverse()]) {
    if (entities.size >= MAX_ENTITIES) break
    if (line.length > MAX_LINE_LENGTH) continue
    const extractContextKeywords = (index: number) =>
      extractKeywords(line.slice(Math.max(0, index - 40), index)).slice(-3)
    if (line.includes('://')) {
      for (const [value] of line.matchAll(URL_PATTERN)) {
        firstUrl ??= value
        addEntity({ kind: 'url', value })
      }
    }
    for (const [path] of line.matchAll(PATH_PATTERN)) addEntity({ kind: 'path', value: path.replaceAll('\\', '/') })
    if (!/\d/.test(line)) continue
    const hash = NEW_COMMIT.exec(line)?.[1]
    if (hash) addEntity({ kind: 'commit', value: hash })
    for (const { 1: value = '', index } of line.matchAll(VERSION_PATTERN)) {
      addEntity({ kind: 'version', value, about: index === 0 ? [program] : extractContextKeywords(index).slice(-1) })
    }
    for (const { 1: digits = '', 2: rawUnit = '', index } of line.matchAll(MEASUREMENT_PATTERN)) {
      const { amount, unit } = parseMeasurement(digits, rawUnit)
      addEntity({ kind: 'measurement', value: `${amount} ${unit}`, about: extractContextKeywords(index) })
    }
    const status = HTTP_STATUS.exec(line)?.[1]
    if (status && firstUrl) addEntity({ kind: 'status', value: status, about: [firstUrl] })
  }
  return [...entities.values()].slice(0, MAX_ENTITIES)
}
