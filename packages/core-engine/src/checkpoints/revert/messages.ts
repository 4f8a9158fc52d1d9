import { defineMessages, formatMessage, type MessageFactory } from '../../messages/catalog.ts'

/** The wording of undo and rewind. Their reports hold English, as `--json` prints it, and the page recognizes it. */
const ENTRIES = {
  'conflict.forceable': { en: '{reason@conflict}; --force overwrites that', zh: '{reason}；加 --force 可覆盖' },
  'conflict.changed': { en: 'it was changed afterwards', zh: '之后又被修改过' },
  'conflict.deleted': { en: 'it was deleted afterwards', zh: '之后已被删除' },
  'conflict.head': { en: 'HEAD has moved since', zh: 'HEAD 之后已移动' },
  'conflict.obstructed': { en: '{path} was created in its way', zh: '该位置后来创建了 {path}' },
  'conflict.not-covered': { en: 'no checkpoint covers it', zh: '检查点中没有它的内容' },
  'conflict.unreadable': {
    en: 'the current file is too large or unreadable, so it cannot be saved first',
    zh: '当前文件过大或无法读取，不能先行备份',
  },
  'conflict.missing-blob': {
    en: 'its blob is missing from git, or requires a filter such as Git LFS',
    zh: 'git 中缺少它的内容，或需要 Git LFS 之类的过滤器',
  },
  'conflict.pruned': {
    en: 'some of these checkpoints were pruned to stay within checkpoints.keepMegabytes',
    zh: '为了不超出 checkpoints.keepMegabytes，部分检查点已被清理',
  },
  'conflict.not-repository': { en: 'it is no longer a git repository', zh: '它已不再是 git 仓库' },
  'conflict.other-repository': {
    en: 'another repository was created there afterwards',
    zh: '该位置后来创建了另一个仓库',
  },
  'conflict.repository-commits': { en: 'the repository has later commits', zh: '仓库中有后来的提交' },
  'conflict.repository-staged': { en: 'the repository has later staged content', zh: '仓库中有后来暂存的内容' },
  'conflict.checked-out': { en: '{branch} is checked out in {worktree}', zh: '{branch} 已在 {worktree} 中检出' },
  'conflict.index': { en: 'the index entry of {path} was changed afterwards', zh: '{path} 的暂存内容之后又被修改过' },
  'conflict.ref': { en: '{ref} has later commits', zh: '{ref} 上有后来的提交' },

  'git-item.removed': { en: '{item@git-item} (removed)', zh: '{item}（将不存在）' },
  'git-item.repository': { en: 'the repository {root}', zh: '仓库 {root}' },
  'git-item.index': { en: '{path} (in the index)', zh: '{path}（暂存区）' },

  'selection.last-turn': { en: 'the last turn', zh: '上一轮' },
  'selection.turn': { en: 'turn {turn}', zh: '轮次 {turn}' },
  'selection.session': { en: 'session {session}', zh: '会话 {session}' },
  'selection.since': { en: 'the changes since {time}', zh: '{time} 以来的改动' },

  'undo.summary': { en: 'Undo of {summary}', zh: '撤销 {summary}' },
  'undo.planned': { en: 'Would undo {subject}', zh: '将撤销 {subject}' },
  'undo.partial': { en: 'Could not fully undo {subject}', zh: '未能完全撤销 {subject}' },
  'undo.done': { en: 'Undid {subject}', zh: '已撤销 {subject}' },
  'undo.revert': { en: 'To revert this undo: belay undo {id}', zh: '如需取消这次撤销：belay undo {id}' },
  'undo.no-checkpoints': { en: 'There are no checkpoints for this workspace.', zh: '此工作区没有检查点。' },
  'undo.usage': { en: 'Usage: {usage}', zh: '用法：{usage}' },
  'undo.running': { en: 'Call {id} is still running. Stop it first.', zh: '调用 {id} 仍在运行，请先停止它。' },
  'undo.unknown-id': {
    en: 'There is no checkpoint "{id}": that call changed no files, or its checkpoint has expired. `belay undo --list` shows those that exist.',
    zh: '没有检查点“{id}”：该调用没有改动文件，或其检查点已过期。可用 `belay undo --list` 查看现有的检查点。',
  },
  'undo.no-loss': {
    en: 'There is no loss to undo in {workspace}. To revert an ordinary edit, pass its id from `belay undo --list`.',
    zh: '{workspace} 中没有可撤销的丢失。如需撤销普通的编辑，请指定 `belay undo --list` 中的 ID。',
  },
  'undo.outdated-plan': {
    en: '{path} changed while the undo was planned. Nothing was restored; run it again.',
    zh: '准备撤销期间 {path} 发生了变化。未恢复任何内容，请重试。',
  },

  'rewind.summary': { en: 'Rewind of {subject}', zh: '回退{subject}' },
  'rewind.planned': { en: 'Would rewind {subject}', zh: '将回退{subject}' },
  'rewind.partial': { en: 'Could not fully rewind {subject}', zh: '未能完全回退{subject}' },
  'rewind.done': { en: 'Rewound {subject}', zh: '已回退{subject}' },
  'rewind.revert': { en: 'To revert this rewind: belay undo {id}', zh: '如需取消这次回退：belay undo {id}' },
  'rewind.irreversible': { en: 'A rewind cannot take back:', zh: '以下操作无法通过回退撤回：' },
  'rewind.no-turns': { en: 'No turn has changed this workspace.', zh: '还没有任何一轮改动过此工作区。' },
  'rewind.no-changes': { en: 'The agent changed no files there.', zh: '智能体在该范围内没有改动文件。' },
  'rewind.unknown-turn': {
    en: 'There is no turn "{id}". `belay rewind --list` shows the turns.',
    zh: '没有轮次“{id}”。可用 `belay rewind --list` 查看所有轮次。',
  },
  'rewind.unknown-session': {
    en: 'No session with changes has the id "{id}". `belay rewind --list` shows the sessions.',
    zh: '没有 ID 为“{id}”且有改动的会话。可用 `belay rewind --list` 查看会话。',
  },
  'rewind.ambiguous-session': {
    en: '{count} sessions start with "{id}". `belay rewind --list` shows the sessions.',
    zh: '有 {count} 个会话以“{id}”开头。可用 `belay rewind --list` 查看会话。',
  },
  'rewind.fork-unavailable': {
    en: '--fork needs the web profile of DSH 0.4 or later. Nothing was rewound.',
    zh: '--fork 需要 DSH 0.4 或更高版本的 web 配置。未回退任何内容。',
  },
  'rewind.forked': {
    en: 'The conversation from before that turn continues in the new session {session}.',
    zh: '该轮之前的对话已在新会话 {session} 中继续。',
  },
  'rewind.fork-hint': {
    en: 'To take the conversation back too: /belay rewind --turn {turn} --fork',
    zh: '如需连同对话一起回退：/belay rewind --turn {turn} --fork',
  },

  'revert.nothing': {
    en: 'Everything is already as it was before {subject}.',
    zh: '所有内容都已是之前的状态：{subject}。',
  },
  'revert.restore': { en: '  restore  {item}', zh: '  恢复  {item}' },
  'revert.remove': { en: '  remove   {item}', zh: '  删除  {item}' },
  'revert.left': { en: '  left     {path}: {reason}', zh: '  未动  {path}：{reason}' },
  'revert.conflict': { en: '{path}: {reason}', zh: '{path}：{reason}' },
  'revert.more': { en: '  and {count} more', zh: '  另有 {count} 项' },
  'revert.files': { en: '{count:file}', zh: '{count} 个文件' },
  'revert.diff-total': { en: '{count:file} changed, {lines}', zh: '改动了 {count} 个文件，{lines}' },
  'revert.no-line-counts': { en: '(binary or too large)', zh: '（二进制文件或过大）' },

  'change-kind.created': { en: 'created', zh: '新建' },
  'change-kind.modified': { en: 'modified', zh: '修改' },
  'change-kind.deleted': { en: 'deleted', zh: '删除' },
  'checkpoint-kind.loss': { en: 'loss', zh: '丢失' },
  'checkpoint-kind.deletion': { en: 'deletion', zh: '删除' },
  'checkpoint-kind.edit': { en: 'edit', zh: '编辑' },
  'checkpoint-kind.unfinished': { en: 'unfinished', zh: '未完成' },
  'checkpoint-kind.undone': { en: 'undone', zh: '已撤销' },
  'checkpoint-kind.undo': { en: 'undo', zh: '撤销' },
  'checkpoint-kind.rewound': { en: 'rewound', zh: '已回退' },
} as const

export const createRevertMessage = defineMessages(ENTRIES)

/** Formats the English text for a report. */
export const formatRevertText: MessageFactory<typeof ENTRIES, string> = (key, ...params) =>
  formatMessage(createRevertMessage(key, ...params))

/** Formats the reason of a conflict that `force` overrides. */
export const formatForceableConflict: MessageFactory<typeof ENTRIES, string> = (key, ...params) =>
  formatRevertText('conflict.forceable', { reason: formatRevertText(key, ...params) })
