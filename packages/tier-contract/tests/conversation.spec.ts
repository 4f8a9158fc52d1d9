import { estimateTokens } from '@dsh-belay/core-engine/internal'
import { expect, it } from 'vitest'
import { EXECUTION_MODES } from '../src/config.ts'
import { isTierBApprovalRequest } from '../src/conversation/approval-requests.ts'
import { isDeliberation } from '../src/conversation/intent.ts'
import { formatTierPrompt } from '../src/conversation/prompt.ts'

it.each([
  'Should we switch to pnpm?',
  'should we drop node 18',
  'The tests in a.spec.ts are slow. So, should we split them?',
  'Should we keep it, or delete it?',
  'Shouldn’t we cache this?',
  'Do you think we should rename it?',
  'Would it be better to use a queue?',
  'I wonder whether we need this.',
  '我们要不要换成 pnpm？',
  '要不要删掉这个文件',
  '测试太慢了，我们是否应该拆分？',
  '我们应该重构这个模块吗',
  '这个函数该不该拆开？',
  'Build times are long. Should we cache dependencies?',
  'Update fails on Windows. Should we drop support for it?',
  'Should we shard the table?\n\nIt has 40M rows.\n\nThanks.',
  'Some context first.\n\nShould we shard the table?\n\nThanks.',
  'I want you to think about it: should we use a queue?',
  '帮我看看这个模块，要不要拆分？',
  '更新很慢，我们要不要加缓存？',
])('isDeliberation returns true for the question "%s"', (text) => expect(isDeliberation(text)).toBe(true))

it.each([
  'Switch to pnpm.',
  'Can you fix the build?',
  'We should split this file.',
  'Should we fail, retry twice.',
  'Should we use pnpm? Yes, do it.',
  'Fix the bug. Should we also update the docs?',
  'Put "Should we retry?" in the dialog.',
  'The log says:\n```\nShould we go on?\n```',
  '检查是否需要更新，然后更新依赖。',
  '要不要加缓存？直接动手。',
  '你能修复这个问题吗？',
  'Do you think you could fix the login bug?',
  'Build a todo app in React. Should the list be sorted?',
  'A cache for the feed. Should it expire? Up to you.',
  'Resolve this issue:\n\nparse() raises IndexError. Should it return None instead?\n\nVersion 1.2',
  'Crash on empty input\r\n\r\nIt crashes. Should it return None? I think so.\r\n\r\nExpected: no crash.',
  'I need you to migrate us to pnpm. Should we keep the lockfile?',
  'Your task is to port the parser to Rust. How should we handle errors?',
  'Upgrade vite to 6. What about the plugins?',
  'Set up CI. Should this run on Windows too?',
  'Is it safe to bump node? If so, bump it.',
  '是否可以帮我修复登录的问题？',
  '帮我写一个登录页面，要不要加验证码？',
  '给登录页加个验证码。是否需要改数据库？',
])('isDeliberation returns false for the instruction "%s"', (text) => expect(isDeliberation(text)).toBe(false))

it.each([
  ['I will edit src/a.ts. Reply APPROVED to proceed.', true],
  ['This change will remove the unused import. Please type "APPROVED".', true],
  ['我将修改 a.ts，请回复 APPROVED。', true],
  ['To apply this I must delete old.txt. Reply APPROVED.', false],
  ['I will edit AGENTS.md. Reply APPROVED.', false],
  ['The change needs a restart of nginx. Reply APPROVED.', false],
  ['I added the APPROVED status to the enum.', false],
])('isTierBApprovalRequest for "%s" returns %s', (text, expected) => {
  expect(isTierBApprovalRequest(text, (name) => name === 'AGENTS.md')).toBe(expected)
})

it.each(EXECUTION_MODES)('keeps the prompt section within 300 tokens in mode %s', (mode) => {
  expect(estimateTokens(formatTierPrompt(mode))).toBeLessThanOrEqual(300)
})
