import { expect, it } from 'vitest'
import { describeEffect } from '../../src/analysis/describe-effect.ts'
import { formatGitOperation } from '../../src/checkpoints/recording/git-notices.ts'
import { formatLossNotices } from '../../src/checkpoints/recording/notices.ts'
import { formatForceableConflict } from '../../src/checkpoints/revert/messages.ts'
import { formatUndoReport } from '../../src/checkpoints/revert/undo-messages.ts'
import { localizeNotice } from '../../src/messages/reasons.ts'
import { localizeRecognizedText } from '../../src/messages/recognize.ts'

const workspace = '/work'

it('translates a loss notice for the user, without the instructions to the model', () => {
  const losses = [
    { name: '/work/a.md', cause: 'unexpected', isCovered: true },
    { name: '/work/big.bin', cause: 'unexpected', isCovered: false },
  ]
  const [notice] = formatLossNotices({ header: { id: 'c1', workspace, summary: 'node tidy.cjs' }, losses }, false)
  expect(notice).toMatch(/^\[belay:work-destroyed] While `node tidy.cjs` ran/)
  expect(localizeNotice(notice).zh).toBe(
    'a.md 和 big.bin 中并非本会话产生的内容，在 `node tidy.cjs` 运行期间被销毁。检查点不包含 big.bin，这部分无法恢复。其余内容可用 `belay undo c1` 恢复。',
  )
})

it('formats an undo plan with its conflicts in Chinese', () => {
  const problems = [{ path: '/work/b.md', reason: formatForceableConflict('conflict.changed') }]
  const steps = { restored: ['/work/a.md'], removed: [], git: ['c.md (in the index)'] }
  expect(formatUndoReport({ id: 'c1', summary: 'rm a.md', workspace, dryRun: true, ...steps, problems }, 'zh')).toEqual(
    [
      '将撤销 c1 (rm a.md)',
      '  恢复  a.md',
      '  恢复  c.md（暂存区）',
      '  未动  b.md：之后又被修改过；加 --force 可覆盖',
    ],
  )
})

it('translates a stored git operation', () => {
  const commit = { kind: 'commit', root: workspace, id: 'a'.repeat(40), branch: 'main', subject: 'Fix it' }
  const summary = formatGitOperation(workspace, { ...commit, userPaths: ['/work/a.md'] })
  expect(localizeRecognizedText(summary, 'git-operation.').zh).toBe(
    '在 main 上提交 aaaaaaa：Fix it（含有你在 a.md 中未保存的工作）',
  )
})

it.each([
  [{ kind: 'write', mode: 'empty', target: { kind: 'path', path: '/work/a in b' } }, '清空 a in b'],
  [{ kind: 'git-discard', what: 'edits', pathspecs: ['src'] }, '丢弃未提交的修改（src）'],
  [{ kind: 'opaque', downloaded: true }, '用 sh 执行下载的内容'],
])('translates the stored effect %o', (action, expected) => {
  const text = describeEffect({ ...action, by: { program: 'sh' } }, { workspace, home: '/home' })
  expect(localizeRecognizedText(text, 'effect.').zh).toBe(expected)
})
