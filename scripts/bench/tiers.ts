// Overhead of tier-contract: diffing a change.
import { spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { formatPatch } from '../../packages/tier-contract/src/diff/patch.ts'
import { predictDiff } from '../../packages/tier-contract/src/diff/predicted-diff.ts'
import { computeMedian, importBuilt, printTable, timeInterleaved } from './lib/index.ts'

const core = await importBuilt<typeof import('../../packages/core-engine/src/internal.ts')>('core-engine/internal')

const scratch = mkdtempSync(join(tmpdir(), 'belay-tiers-'))
process.on('exit', () => rmSync(scratch, { recursive: true }))
process.env.DSH_HOME = join(scratch, '.dsh')
const directories = core.resolveSessionDirectories(scratch)

async function timeDiff(figure: string, before: string | number, oldText = '', newText = '') {
  const [oldPath, newPath] = [join(scratch, 'old.txt'), join(scratch, 'new.txt')]
  const isText = typeof before === 'string'
  writeFileSync(oldPath, isText ? before : '')
  writeFileSync(newPath, isText ? before.replaceAll(oldText, newText) : 'x')
  if (!isText) truncateSync(oldPath, before)
  const [tool, args] = isText
    ? ['edit', { file_path: oldPath, old_string: oldText, new_string: newText, replace_all: true }]
    : ['write', { file_path: oldPath, content: 'x' }]
  const { call } = await core.createEvaluator().evaluateCall({
    tool,
    args,
    session: core.createStandaloneSession(directories),
    assumeUnsaved: true,
  })
  const micros = await timeInterleaved(
    {
      belay: async () => formatPatch(await predictDiff(call), directories, 1_000_000),
      git: () => spawnSync('git', ['diff', '--no-index', oldPath, newPath], { maxBuffer: 2 ** 28 }),
    },
    { inputs: [0], rounds: isText ? 60 : 5, warmUpRounds: isText ? 10 : 1 },
  )
  return { figure, ours: computeMedian(micros.belay) / 1000, peer: computeMedian(micros.git) / 1000, unit: 'ms' }
}

const generateLines = (count: number, words = 'const value = compute(input)', end = '\n') =>
  Array.from({ length: count }, (_, index) => `${words} // ${index};${end}`).join('')

printTable('From the file on disk to the redacted diff', 'git diff --no-index', [
  await timeDiff('One line of 100', generateLines(100), '// 50;', '// changed'),
  await timeDiff('One line of 10,000', generateLines(10_000), '// 5000;', '// changed'),
  await timeDiff(
    'One line of 10,000, Chinese with CRLF',
    generateLines(10_000, '计算输入的值', '\r\n'),
    '// 5000;',
    '// 已改',
  ),
  await timeDiff('One line of 100,000', generateLines(100_000), '// 50000;', '// changed'),
  await timeDiff('1,000 lines of 10,000', generateLines(10_000), '7;', '7!'),
  await timeDiff('A binary file of 4 MB', 4 * 2 ** 20),
  await timeDiff('A file of 100 MB', 100 * 2 ** 20),
])
