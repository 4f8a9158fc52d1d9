// `npm run bench`: runs each topic in scripts/bench/ in a process of its own.
import { spawnSync } from 'node:child_process'
import { globSync } from 'node:fs'
import { availableParallelism, cpus } from 'node:os'
import { basename, join, resolve } from 'node:path'
import { Argument, Command } from 'commander'
import { DATA_DIR } from './bench/lib/data.ts'

const benchDir = join(import.meta.dirname, 'bench')
const allTopics = globSync('*.ts', { cwd: benchDir })
  .map((file) => basename(file, '.ts'))
  .sort()

function runTopic(topic: string, dataDir: string): boolean {
  console.log(`\n## ${topic}`)
  const env = { ...process.env, BELAY_BENCH_DATA: dataDir }
  return spawnSync(process.execPath, [join(benchDir, `${topic}.ts`)], { env, stdio: 'inherit' }).status === 0
}

new Command('npm run bench --')
  .description("Prints each figure beside its peer's. A ratio above 1 is in Belay's favour.")
  .addArgument(new Argument('[topics...]', 'what to measure').choices(allTopics).default(allTopics, 'all'))
  .option('--data <dir>', 'the directory of benchmark data; also BELAY_BENCH_DATA', DATA_DIR)
  .action((topics: string[], { data }: { data: string }) => {
    console.log(`Node ${process.version}, ${process.platform}, ${availableParallelism()} cores of ${cpus()[0]?.model}`)
    const failed = topics.filter((topic) => !runTopic(topic, resolve(data)))
    if (failed.length === 0) return
    console.error(`\nFailed: ${failed.join(', ')}`)
    process.exitCode = 1
  })
  .parse()
