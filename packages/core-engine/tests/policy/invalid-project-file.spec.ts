import { mkdirSync } from 'node:fs'
import { scratchDir } from '@dsh-belay/testkit'
import { expect, it } from 'vitest'
import { createEvaluator } from '../../src/hosts/dsh/tools/adapter.ts'
import { createStandaloneSession } from '../../src/model/session.ts'
import { resolveSessionDirectories } from '../../src/paths/session-directories.ts'

const DENY_RULE = '{ verdict: deny, path: customers/ }'

/** Returns the verdicts for reading a denied file, another file, and the project file. */
async function getReadVerdicts(workspace) {
  const session = createStandaloneSession(resolveSessionDirectories(workspace.dir))
  const evaluator = createEvaluator([{ verdict: 'allow', program: 'read' }])
  const evaluateRead = (path) => evaluator.evaluateCall({ tool: 'read', args: { file_path: path }, session })
  const evaluations = await Promise.all(['customers/list.csv', 'a.txt', '.dsh/belay.yml'].map(evaluateRead))
  return evaluations.map(({ decision }) => decision.verdict)
}

it.each([
  ['a tab before a flow mapping', `rules:\n\t- ${DENY_RULE}\n`],
  ['a tab inside a block mapping, with CRLF', 'rules:\r\n  - verdict: deny\r\n\tpath: customers/\r\n'],
  [
    'inconsistent indentation',
    'rules:\n  - verdict: deny\n   path: customers/\n - verdict: deny\n   args:\n   - push\n',
  ],
  ['a misspelt top-level key', `rule:\n  - ${DENY_RULE}\n`],
  ['an unknown setting before the rules', `mode: observe\nrules:\n  - ${DENY_RULE}\n`],
])('applies the deny rule of a file with %s, and allows other reads', async (_description, text) => {
  expect(await getReadVerdicts(scratchDir({ '.dsh/belay.yml': text }))).toEqual(['deny', 'allow', 'allow'])
})

it('applies the valid deny rule beside an invalid rule, and reviews other reads', async () => {
  const text = `rules:\n  - { verdict: dney, path: keys/ }\n  - ${DENY_RULE}\n`
  expect(await getReadVerdicts(scratchDir({ '.dsh/belay.yml': text }))).toEqual(['deny', 'review', 'allow'])
})

it.each([
  ['an unclosed flow sequence', `rules: [${DENY_RULE}`],
  ['a misspelt field', 'rules:\n  - { verdict: deny, paths: customers/ }\n'],
  ['a full-width colon', 'rules:\n  - verdict：deny\n    path：customers/\n'],
  ['UTF-16', Buffer.from(`\ufeffrules:\n  - ${DENY_RULE}\n`, 'utf16le')],
])('reviews every read but that of the file itself, if a rule is lost to %s', async (_description, content) => {
  expect(await getReadVerdicts(scratchDir({ '.dsh/belay.yml': content }))).toEqual(['review', 'review', 'allow'])
})

it('reviews reads if the project file cannot be read', async () => {
  const workspace = scratchDir()
  mkdirSync(workspace.path('.dsh/belay.yml'), { recursive: true })
  expect(await getReadVerdicts(workspace)).toEqual(['review', 'review', 'allow'])
})
