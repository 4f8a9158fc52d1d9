/** Recall and speed of `belay memory search --batch` compared with MiniSearch. Each runs in a separate process. */
import { spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { computeMean, computeMedian, computeQuantile, type Metric, printTable, timeInterleaved } from './lib/index.ts'
import { type Corpus, expandCorpus, loadCodingNotes, loadPublicCorpora } from './memory/corpora.ts'

const BELAY = join(import.meta.dirname, '../../packages/cli/dist/bin.js')
const PEER = join(import.meta.dirname, 'memory/minisearch.ts')
const REPORT_MEMORY = 'data:text/javascript,process.on("exit",()=>{gc();console.error(process.memoryUsage.rss())})'
const TIMED_QUERIES = 200
const LARGE_RECORD_COUNT = 100_000

type Candidate = 'ours' | 'peer'
interface SearchResult {
  ids: string[]
  micros: number
}

const scratch = mkdtempSync(join(tmpdir(), 'belay-bench-'))
process.on('exit', () => rmSync(scratch, { recursive: true }))

const toJsonLines = (rows: readonly object[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join('')
const mapCandidates = <Value>(compute: (candidate: Candidate) => Value) => ({
  ours: compute('ours'),
  peer: compute('peer'),
})

function runNode(args: readonly string[], cwd: string, input = '') {
  const env = { ...process.env, DSH_HOME: join(cwd, 'dsh') }
  const run = spawnSync(process.execPath, args, { cwd, env, input, encoding: 'utf8' })
  if (run.status !== 0) throw new Error(`${args.join(' ')} failed: ${run.stderr}`)
  return run
}

function indexCorpus({ docs }: Pick<Corpus, 'docs'>) {
  const cwd = mkdtempSync(join(scratch, 'corpus-'))
  writeFileSync(join(cwd, 'docs.jsonl'), toJsonLines(docs))
  const imports = {
    ours: [BELAY, 'memory', 'import', 'docs.jsonl'],
    peer: [PEER, 'import', 'docs.jsonl', 'index.json'],
  }
  const searches = { ours: [BELAY, 'memory', 'search', '--batch'], peer: [PEER, 'search', 'index.json'] }
  const importSeconds = mapCandidates((candidate) => {
    const start = performance.now()
    runNode(imports[candidate], cwd)
    return (performance.now() - start) / 1000
  })
  const runQueries = (candidate: Candidate, queries: Corpus['queries']) => {
    const input = toJsonLines(queries.map(({ text }) => ({ query: text })))
    const { stdout, stderr } = runNode(['--expose-gc', '--import', REPORT_MEMORY, ...searches[candidate]], cwd, input)
    const answers = stdout
      .trim()
      .split('\n')
      .map((line): SearchResult => JSON.parse(line))
    return { answers, megabytes: Number(stderr) / 1e6 }
  }
  return { importSeconds, ask: runQueries }
}

function measureRecall(name: string, corpora: readonly Corpus[]): Metric[] {
  const queries = corpora.flatMap((corpus) => corpus.queries)
  const stores = corpora.map((corpus) => ({ ...corpus, ...indexCorpus(corpus) }))
  const answers = mapCandidates((candidate) => stores.flatMap((store) => store.ask(candidate, store.queries).answers))
  const computeRecallAtK = (k: number) => (candidate: Candidate) =>
    100 *
    computeMean(
      queries.map(
        ({ relevant }, index) =>
          relevant.filter((id) => answers[candidate][index]?.ids.slice(0, k).includes(id)).length / relevant.length,
      ),
    )
  return [
    ...[10, 3].map(
      (k): Metric => ({
        figure: `${name}: recall@${k}`,
        ...mapCandidates(computeRecallAtK(k)),
        unit: '%',
        better: 'higher',
      }),
    ),
    {
      figure: `${name}: median query`,
      ...mapCandidates((candidate) => computeMedian(answers[candidate].map(({ micros }) => micros))),
      unit: 'µs',
    },
  ]
}

async function measureSpeed(corpora: readonly Corpus[]): Promise<Metric[]> {
  const corpus = expandCorpus(corpora, LARGE_RECORD_COUNT)
  const queries = corpus.queries.slice(0, TIMED_QUERIES)
  const large = indexCorpus(corpus)
  const small = indexCorpus({ docs: corpus.docs.slice(0, 100) })
  const runs = mapCandidates((candidate) => large.ask(candidate, queries))
  const baselineMegabytes = mapCandidates((candidate) => small.ask(candidate, queries).megabytes)
  const starts = await timeInterleaved(
    mapCandidates((candidate) => () => large.ask(candidate, queries.slice(0, 1))),
    { inputs: [0], rounds: 3, warmUpRounds: 0 },
  )
  const computeQueryMs = (fraction: number) =>
    mapCandidates((candidate) =>
      computeQuantile(
        runs[candidate].answers.map(({ micros }) => micros / 1000),
        fraction,
      ),
    )
  return [
    { figure: 'Median query', ...computeQueryMs(0.5), unit: 'ms' },
    { figure: '95th percentile', ...computeQueryMs(0.95), unit: 'ms' },
    {
      figure: 'Start, open and answer once',
      ...mapCandidates((candidate) => computeMedian(starts[candidate]) / 1000),
      unit: 'ms',
    },
    {
      figure: 'Memory over that for 100 records',
      ...mapCandidates((candidate) => runs[candidate].megabytes - baselineMegabytes[candidate]),
      unit: 'MB',
    },
    { figure: 'Memory of the whole process', ...mapCandidates((candidate) => runs[candidate].megabytes), unit: 'MB' },
    { figure: 'Import', ...large.importSeconds, unit: 's' },
  ]
}

printTable('Recall on coding notes', 'MiniSearch', measureRecall('Notes', [loadCodingNotes()]))
const english = loadPublicCorpora('recall-dev.json')
const chinese = loadPublicCorpora('recall-zh-dev.json')
printTable('Recall on public data', 'MiniSearch', [
  ...measureRecall('LoCoMo', english),
  ...measureRecall('CMRC 2018', chinese),
])
printTable('100,000 English records', 'MiniSearch', await measureSpeed(english))
printTable('100,000 Chinese records', 'MiniSearch', await measureSpeed(chinese))
