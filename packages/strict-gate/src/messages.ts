import { defineMessages } from '@dsh-belay/core-engine/api'

export const createStrictMessage = defineMessages({
  'critical-path': { en: 'Protected file', zh: '受保护的文件' },
  'critical-path-approval': { en: 'A specification needs approval', zh: '规约需要你批准' },
  'critical-path.status': { en: '{name} is protected by {glob}, and {status}', zh: '{name} 受 {glob} 保护，{status}' },
  'critical-path.unverified': {
    en: 'This would change {name} under the critical path {glob}, verified by {verifier}. It passes only once the specification is accepted, which was not checked here.',
    zh: '此调用将改动 {name}，它属于由 {verifier} 验证的关键路径 {glob}。只有规约通过验证才能放行，而此处未做验证。',
  },
  'spec-status.accepted': { en: '{spec} is accepted.', zh: '{spec} 已通过验证。' },
  'spec-status.missing': {
    en: 'it has no specification (looked for {names}).',
    zh: '但没有对应的规约（已查找 {names}）。',
  },
  'spec-status.unchecked': {
    en: '{spec} is unchecked, so not accepted: {reason}.',
    zh: '{spec} 未能完成验证，因此不予通过：{reason}。',
  },
  'spec-status.rejected': { en: '{spec} is rejected:\n{diagnostics}', zh: '{spec} 未通过验证：\n{diagnostics}' },
  'spec-status.unapproved': {
    en: "{spec} holds, but needs the user's approval: {reason}.",
    zh: '{spec} 已通过验证，但还需要你批准：{reason}。',
  },
  'spec-cause.approved': { en: '{names@names} changed since it was approved', zh: '{names} 在上次批准后有改动' },
  'spec-cause.committed': { en: '{names@names} changed since it was committed', zh: '{names} 在提交后有改动' },
  'spec-cause.new': {
    en: 'what it states was not committed before this session',
    zh: '其中的命题在本会话之前尚未提交',
  },
  'spec-cause.worktree': {
    en: 'the file is outside the worktree in which verifiers run; change it there, or exit the worktree',
    zh: '该文件不在验证器所在的工作树中；请在该工作树中修改，或先退出工作树',
  },
  'critical-path-changed': { en: 'A protected file changed unchecked', zh: '受保护的文件未经验证被改动' },
  'critical-path-changed.summary': { en: '{summary} changed {names}', zh: '{summary} 改动了 {names}' },
  'critical-path-changed.reason': {
    en: 'Protected files were changed without a check: {names@names}. {hint@restore-hint} Do not change them this way again, and tell the user. Only writing the old text back, or the smallest fix for a syntax error, passes without an accepted specification.',
    zh: '受保护的文件未经验证就被改动：{names}。{hint}',
  },
  'restore-hint.undo': { en: 'The user can restore them with `belay undo {id}`.', zh: '可用 `belay undo {id}` 恢复。' },
  'restore-hint.none': { en: 'No checkpoint covers the change.', zh: '检查点不包含这次改动。' },

  syntax: { en: 'Syntax check', zh: '语法检查' },
  'repeated-failure': { en: 'Repeated failure', zh: '同一错误反复出现' },
  loop: { en: 'The agent is in a loop', zh: '智能体陷入循环' },
  'loop.reason-failure': {
    en: "The agent ran {calls@names} {count:time} with the same failure, and continued after a notice (strict-gate's maxRepeats).",
    zh: '智能体运行 {calls} 共 {count} 次，每次都以同样的错误失败，收到提醒后仍未停止（strict-gate 的 maxRepeats）。',
  },
  'loop.reason-result': {
    en: "The agent ran {calls@names} {count:time} with the same result, and continued after a notice (strict-gate's maxRepeats).",
    zh: '智能体运行 {calls} 共 {count} 次，每次结果都相同，收到提醒后仍未停止（strict-gate 的 maxRepeats）。',
  },
})
