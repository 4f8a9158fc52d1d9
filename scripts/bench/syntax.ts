import { spawnSync } from 'node:child_process'
import { createCleanupScope, scratchDir } from '@dsh-belay/testkit'
import { checkFile, checkText } from '../../packages/strict-gate/src/syntax/check.ts'
import { computeMedian, type Metric, printTable, timeInterleaved } from './lib/index.ts'
import {
  hashToUnitInterval,
  type Language,
  listInstalledFiles,
  PYTHON,
  type Source,
  sampleSources,
} from './syntax/corpus.ts'
import { REFERENCE_PARSERS } from './syntax/reference-parsers.ts'

const SAMPLE_SIZES: Record<Language, number> = {
  JavaScript: 800,
  TypeScript: 800,
  Python: 600,
  JSON: 300,
  YAML: 150,
  TOML: 300,
  bash: 300,
}
const MIN_MUTANTS = 400

/** Mutations that simulate a faulty edit. A mutant counts as an error only if the reference parser rejects it. */
const MUTATIONS: readonly ((text: string, offset: number) => string)[] = [
  (text, offset) => text.slice(0, offset) + text.slice(offset).replace(/[()[\]{}]/, ''),
  (text, offset) => text.slice(0, offset) + text.slice(offset).replace(/["'`]/, ''),
  (text, offset) => text.slice(0, offset) + text.slice(offset).replace(/[,:;=]/, ''),
  (text, offset) => text.slice(0, offset) + text.slice(offset).replace(/[()[\]{},]/, '$&$&'),
  (text, offset) => text.slice(0, offset) + text.slice(offset).replace(/\n.*/, ''),
  (text, offset) => text.slice(0, offset) + text.slice(offset).replace('\n', '\n '),
  (text, offset) => text.slice(0, offset) + text.slice(offset).replace('\n', '\n<<<<<<< HEAD\n'),
  (text, offset) => text.slice(0, offset).toWellFormed(),
]

/** For each file extension, generates a valid four-line block that can be repeated. */
const GENERATORS: Record<string, (n: number) => string> = {
  js: (n) =>
    `export function total${n}(items, rate = 0.2) {\n  const net = items.reduce((sum, { price }) => sum + price, ${n})\n  return { net, label: \`total \${net * rate}\` }\n}\n`,
  ts: (n) =>
    `export function total${n}(items: { price: number }[]): number {\n  const prices = items.map((item) => item.price)\n  return Math.max(${n}, ...prices)\n}\n`,
  py: (n) =>
    `def total_${n}(items, rate=0.2):\n    net = sum(item.price for item in items) + ${n}\n    return {"net": net, "label": f"total {net * rate}"}\n\n`,
  json: (n) => `  "item${n}": {\n    "price": ${n},\n    "tags": ["a", "b"]\n  },\n`,
  yaml: (n) => `item${n}:\n  price: ${n}\n  tags: [a, b]\n  label: "item ${n}"\n`,
  toml: (n) => `[item${n}]\nprice = ${n}\ntags = ["a", "b"]\nlabel = "item ${n}"\n`,
  sh: (n) => `total_${n}() {\n  local net=$(wc -l < "$1")\n  if [ "$net" -gt ${n} ]; then echo "\${net}"; fi\n}\n`,
}

async function measureSpeed(): Promise<Metric[]> {
  const directory = scratchDir()
  const metrics: Metric[] = []
  for (const lines of [200, 5000]) {
    for (const [extension, generateBlock] of Object.entries(GENERATORS)) {
      const body = Array.from({ length: lines / 4 }, (_, n) => generateBlock(n)).join('')
      directory.write({ [`${lines}.${extension}`]: extension === 'json' ? `{${body}"end": true}` : body })
      const path = directory.path(`${lines}.${extension}`)
      const first = await checkFile(path)
      if (first.kind !== 'checked' || first.diagnostics.length > 0) throw new Error(`${path}: ${JSON.stringify(first)}`)
      const peer = () =>
        extension === 'py'
          ? spawnSync(PYTHON, ['-m', 'py_compile', path])
          : spawnSync(process.execPath, ['--check', directory.path(`${lines}.js`)])
      const micros = await timeInterleaved(
        { ours: () => checkFile(path), peer },
        { inputs: [path], rounds: 31, warmUpRounds: 10 },
      )
      metrics.push({
        figure: `.${extension}, ${lines} lines`,
        ours: computeMedian(micros.ours) / 1000,
        peer: computeMedian(micros.peer) / 1000,
        unit: 'ms',
      })
    }
  }
  return metrics
}

async function filterFlagged(sources: readonly Source[]): Promise<Source[]> {
  const flagged: Source[] = []
  for (const source of sources) {
    const check = await checkText(source.path, source.text)
    if (check.kind === 'checked' && check.diagnostics.length > 0) flagged.push(source)
  }
  return flagged
}

function generateMutants(sources: readonly Source[]): Source[] {
  const copies = Math.ceil(MIN_MUTANTS / sources.length)
  return sources.flatMap(({ path, text }) =>
    Array.from({ length: copies }, (_, copy) => {
      const mutate = MUTATIONS[Math.floor(hashToUnitInterval(`slip ${copy} ${text}`) * MUTATIONS.length)]
      return {
        path,
        text: mutate?.(text, Math.floor(hashToUnitInterval(`place ${copy} ${text}`) * text.length)) ?? text,
      }
    }),
  )
}

type AccuracyCounts = { language: string } & Record<'valid' | 'falsePositives' | 'invalid' | 'detected', number>

async function measureAccuracy(): Promise<Metric[]> {
  const paths = listInstalledFiles()
  const rows: AccuracyCounts[] = []
  for (const [language, size] of Object.entries(SAMPLE_SIZES) as [Language, number][]) {
    const filterByValidity = (sources: Source[], valid: boolean) => {
      const verdicts = REFERENCE_PARSERS[language](sources)
      return sources.filter((_, index) => verdicts[index] === valid)
    }
    const valid = filterByValidity(sampleSources(paths, language, size), true)
    const invalid = filterByValidity(generateMutants(valid), false)
    const falsePositives = await filterFlagged(valid)
    for (const { path } of falsePositives) console.error(`false alarm: ${path}`)
    rows.push({
      language,
      valid: valid.length,
      falsePositives: falsePositives.length,
      invalid: invalid.length,
      detected: (await filterFlagged(invalid)).length,
    })
  }
  const sumField = (field: keyof Omit<AccuracyCounts, 'language'>) => rows.reduce((total, row) => total + row[field], 0)
  const all = {
    language: 'All',
    valid: sumField('valid'),
    falsePositives: sumField('falsePositives'),
    invalid: sumField('invalid'),
    detected: sumField('detected'),
  }
  return [...rows.filter(({ valid }) => valid > 0), all].flatMap(
    ({ language, valid, falsePositives, invalid, detected }) => [
      { figure: `${language}: false alarms in ${valid} valid files`, ours: falsePositives },
      { figure: `${language}: found of ${invalid} planted errors`, ours: detected },
    ],
  )
}

const cleanUp = createCleanupScope()
try {
  printTable('Syntax check of one file, median', 'node --check, py_compile', await measureSpeed())
  printTable('Syntax checks on installed packages', 'Peer', await measureAccuracy())
} finally {
  await cleanUp()
}
