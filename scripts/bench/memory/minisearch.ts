/** The peer, as a command like Belay's: `import FILE INDEX`, or `search INDEX` with `{query}` lines on stdin. */
import { readFileSync, writeFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import MiniSearch from 'minisearch'
import { tokenize } from '../../../packages/memory/src/text/tokenize.ts'

// Belay's stemming, stop words and Chinese bigrams give MiniSearch higher recall and lower latency than its defaults.
const options = { fields: ['text'], tokenize, processTerm: (term: string) => term }
const [command, first = '', second = ''] = process.argv.slice(2)

if (command === 'import') {
  const index = new MiniSearch(options)
  for (const line of readFileSync(first, 'utf8').trim().split('\n')) index.add(JSON.parse(line))
  writeFileSync(second, JSON.stringify(index))
} else {
  const index = MiniSearch.loadJSON(readFileSync(first, 'utf8'), options)
  Object.assign(globalThis, { keptUntilMeasured: index })
  for await (const line of createInterface(process.stdin)) {
    const start = performance.now()
    const ids = index
      .search(JSON.parse(line).query)
      .slice(0, 10)
      .map(({ id }) => id)
    console.log(JSON.stringify({ ids, micros: (performance.now() - start) * 1000 }))
  }
}
