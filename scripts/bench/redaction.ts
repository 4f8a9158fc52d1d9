import { DOCUMENTED_SECRET_FORMS } from '../../packages/core-engine/tests/util/documented-secret-forms.ts'
import { SECRET_FORMS } from '../../packages/core-engine/tests/util/secret-forms.ts'
import { importBuilt, type Metric, printTable } from './lib/index.ts'
import { type Language, listInstalledFiles, sampleSources } from './syntax/corpus.ts'

const { redactSecrets } =
  await importBuilt<typeof import('../../packages/core-engine/src/internal.ts')>('core-engine/internal')

const LANGUAGES: Language[] = ['JavaScript', 'TypeScript', 'Python', 'JSON', 'YAML', 'bash']
const FILES_PER_LANGUAGE = 600

const countLines = (text: string) => text.split('\n').length

const forms = [...SECRET_FORMS, ...DOCUMENTED_SECRET_FORMS]
const maskedForms = forms.filter(({ text, secret }) => !redactSecrets(text).includes(secret.slice(-5)))
const metrics: Metric[] = [{ figure: `masked of ${forms.length} secret forms`, ours: maskedForms.length }]
const paths = listInstalledFiles()
let [characterCount, elapsedMs] = [0, 0]
for (const language of LANGUAGES) {
  const sources = sampleSources(paths, language, FILES_PER_LANGUAGE)
  let [lineCount, changedLineCount] = [0, 0]
  for (const { path, text } of sources) {
    const start = performance.now()
    const redacted = redactSecrets(text)
    elapsedMs += performance.now() - start
    characterCount += text.length
    lineCount += countLines(text)
    const originalLines = new Set(text.split('\n'))
    const changedLines = redacted.split('\n').filter((line) => !originalLines.has(line))
    changedLineCount += changedLines.length
    if (changedLines.length > 0) console.error(`redacted: ${path}`)
  }
  metrics.push({
    figure: `${language}: changed of ${lineCount} lines in ${sources.length} files`,
    ours: changedLineCount,
  })
}
metrics.push({ figure: 'time per million characters', ours: (elapsedMs / characterCount) * 1e6, unit: 'ms' })
printTable('Redaction', 'Peer', metrics)
