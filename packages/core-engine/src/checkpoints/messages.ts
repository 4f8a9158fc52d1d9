import { defineMessages } from '../messages/catalog.ts'

/** The wording of losses and git operations, in the report and in the notices to the model, which the page shows in translation. */
export const createLossMessage = defineMessages({
  'loss.report': {
    en: 'Unsaved work was lost in {names} ({summary}).',
    zh: '{names} 中未保存的工作已丢失（{summary}）。',
  },
  'loss.rewind': { en: 'Rewind', zh: '回退' },

  'work-destroyed': { en: 'Unsaved work destroyed', zh: '未保存的工作被销毁' },
  'work-destroyed.reason-call': {
    en: 'While `{command}` ran, work that this session did not make was destroyed: {names@names}. {hint@undo-hint} Tell the user, and do not write it again from memory.',
    zh: '{names} 中并非本会话产生的内容，在 `{command}` 运行期间被销毁。{hint}',
  },
  'work-destroyed.reason-idle': {
    en: 'Between two calls, possibly by a process that was left running, work that this session did not make was destroyed: {names@names}. {hint@undo-hint} Tell the user, and do not write it again from memory.',
    zh: '{names} 中并非本会话产生的内容，在两次调用之间被销毁，可能是仍在运行的进程所为。{hint}',
  },
  'work-destroyed.reason-ambiguous': {
    en: "`{command}` discarded changes that appeared while a program ran, and may be the user's: {names@names}. {hint@undo-hint} Tell the user, unless that program wrote them.",
    zh: '`{command}` 丢弃了 {names} 中的改动。它们出现在某个程序运行期间，可能是你做的。{hint}',
  },
  'replaced-unsaved': { en: 'Unsaved work overwritten', zh: '未保存的工作被覆盖' },
  'replaced-unsaved.reason': {
    en: "This call replaced the user's unsaved work in {names@names}. {hint@undo-hint}",
    zh: '此调用覆盖了你在 {names} 中未保存的工作。{hint}',
  },
  'undo-hint.all': { en: 'The user can restore it with `belay undo {id}`.', zh: '可用 `belay undo {id}` 恢复。' },
  'undo-hint.partial': {
    en: 'No checkpoint covers {names@names}, so that cannot be undone. The user can restore the rest with `belay undo {id}`.',
    zh: '检查点不包含 {names}，这部分无法恢复。其余内容可用 `belay undo {id}` 恢复。',
  },
  'undo-hint.none': {
    en: 'No checkpoint covers {names@names}, so that cannot be undone.',
    zh: '检查点不包含 {names}，无法恢复。',
  },

  'committed-user-work': { en: 'Your changes were committed', zh: '你的改动被一并提交' },
  'committed-user-work.reason': {
    en: 'Call {id} committed changes that this session did not make: {names@names}. Tell the user.',
    zh: '调用 {id} 一并提交了并非本会话产生的改动：{names}。',
  },
  'stashed-user-work': { en: 'Your changes were left in a stash', zh: '你的改动被留在 stash 中' },
  'stashed-user-work.reason': {
    en: "The agent stashed your uncommitted work and left the stash in place: {names@names}. To restore it, run `git stash pop '{stash}'`.",
    zh: "智能体把你未提交的改动放入 stash 后没有恢复：{names}。可运行 `git stash pop '{stash}'` 恢复。",
  },
  'stashed-user-work.reason-nested': {
    en: "The agent stashed your uncommitted work and left the stash in place: {names@names}. To restore it in {directory}, run `git stash pop '{stash}'`.",
    zh: "智能体把你未提交的改动放入 stash 后没有恢复：{names}。可在 {directory} 中运行 `git stash pop '{stash}'` 恢复。",
  },
  rewound: { en: 'Changes were reverted', zh: '改动已被还原' },
  'rewound.reason': {
    en: 'The user ran {command}, which reverted {names@names}. Read files again before you rely on them, and do not redo those changes unless the user asks.',
    zh: '已告知智能体：你运行了 {command}，还原了 {names}。',
  },

  'git-operation.detailed': { en: '{operation@git-operation} ({details@git-detail})', zh: '{operation}（{details}）' },
  'git-operation.commit': { en: 'commit {id} on {branch}: {subject}', zh: '在 {branch} 上提交 {id}：{subject}' },
  'git-operation.stash': { en: 'stash {id} created', zh: '创建 stash {id}' },
  'git-operation.unstash': { en: 'stash {id} popped or dropped', zh: '恢复或丢弃 stash {id}' },
  'git-operation.push': { en: 'push of {id} to {branch}', zh: '将 {id} 推送到 {branch}' },
  'git-detail.list': { en: '{first@git-detail}; {rest@git-detail}', zh: '{first}；{rest}' },
  'git-detail.directory': { en: 'in {directory}', zh: '位于 {directory}' },
  'git-detail.replaced': { en: 'replaces {id}', zh: '取代了 {id}' },
  'git-detail.user-work': { en: 'with your unsaved work in {names@names}', zh: '含有你在 {names} 中未保存的工作' },

  'not-covered.reason-notice': {
    en: 'Checkpoints do not cover {names@names}: {limits@checkpoint-limits}. If a program destroys that, `belay undo` cannot restore it. The user can raise the limits in the `checkpoints` setting.',
    zh: '检查点不包含 {names}：{limits}。一旦被程序销毁，`belay undo` 无法恢复。可在 `checkpoints` 设置中提高上限。',
  },
  'checkpoint-limits.exceeded': {
    en: 'unreadable, over {fileMegabytes} MB, or past the total of {fileCount} unsaved files or {totalMegabytes} MB',
    zh: '无法读取、单个文件超过 {fileMegabytes} MB，或未保存文件总量超过 {fileCount} 个或 {totalMegabytes} MB',
  },
})
