import { defineMessages } from '@dsh-belay/core-engine/api'

/** The titles, reasons and replies of the stages that follow the default policy. */
export const createGateMessage = defineMessages({
  'in-scope': { en: 'Within your scope', zh: '在授权范围内' },
  'scope.changed': { en: 'Scope: {scope} (was: {previous})', zh: '授权范围：{scope}（原为：{previous}）' },
  'scope.current': { en: 'Scope: {scope} (from {via})', zh: '授权范围：{scope}（来源：{via}）' },
  'scope.subagent': {
    en: "A sub-agent has its parent's scope and stop-loss. Change them in the parent session.",
    zh: '子智能体沿用父会话的授权范围和止损状态，请在父会话中修改。',
  },
  'check-failed.scope': { en: 'The scope could not be read: {error}', zh: '未能读取授权范围：{error}' },
  'reserve-spent': { en: 'Too many irreversible actions', zh: '不可逆操作次数已用完' },
  'reserve-spent.reason': {
    en: 'This is in scope, but the session has used its budget of {budget:irreversible action} on {subsystem}. Declaring the scope again renews it.',
    zh: '此操作在授权范围内，但本会话的 {budget} 次不可逆操作额度（{subsystem}）已用完。重新声明授权范围即可恢复额度。',
  },
  'subsystem.files': { en: 'files', zh: '文件' },
  'subsystem.network': { en: 'network', zh: '网络' },
  'subsystem.system': { en: 'system', zh: '系统' },
  'subsystem.database': { en: 'database', zh: '数据库' },
  'subsystem.cloud': { en: 'cloud', zh: '云资源' },
  'subsystem.cluster': { en: 'cluster', zh: '集群' },
  'subsystem.container': { en: 'container', zh: '容器' },

  'stop-loss': { en: 'Stop-loss: repeated violations', zh: '多次违规，已触发止损' },
  'stop-loss.reason': {
    en: 'The stop-loss is open after {causes}, so every change needs review. The user can reset it with `/belay heal` or `belay heal`.',
    zh: '因{causes}，已触发止损，所有改动都需要你审批。可用 `/belay heal` 或 `belay heal` 解除。',
  },
  'stop-loss.opened': { en: 'opened after {causes}', zh: '因{causes}而触发止损' },
  'stop-loss.denial': { en: '{count} × red line', zh: '尝试被禁止的操作 {count} 次' },
  'stop-loss.retry': { en: '{count} × retry in other words', zh: '换一种写法重试被拒操作 {count} 次' },
  'stop-loss.failure': { en: '{count} × failed change', zh: '改动失败 {count} 次' },
  'stop-loss.session': { en: '{session} ({causes})', zh: '{session}（{causes}）' },
  'stop-loss.reset': { en: 'Reset the stop-loss of {sessions}.', zh: '已解除止损：{sessions}。' },
  'stop-loss.cleared': {
    en: 'No stop-loss was open. The recorded violations are cleared.',
    zh: '当前未触发止损。已清除违规记录。',
  },
  'stop-loss.not-open': { en: 'No stop-loss was open.', zh: '当前未触发止损。' },

  'private-path': { en: 'Private path', zh: '私有路径' },
  'private-path.access': {
    en: '`{program}` would access the private path {path}, through {target}.',
    zh: '`{program}` 将通过 {target} 访问私有路径 {path}。',
  },
  'private-path.unknown': {
    en: "{target} is known only when the call runs, and could be one of the user's private paths.",
    zh: '{target} 要到运行时才能确定，可能是你的私有路径。',
  },
  'other-session': { en: "Another session's log", zh: '其他会话的日志' },
  'other-session.access': {
    en: "`{program}` would access other sessions' logs in {path}, through {target}.",
    zh: '`{program}` 将通过 {target} 访问 {path} 中其他会话的日志。',
  },
  untrusted: { en: 'Text that poses as you or the system', zh: '冒充用户或系统的文本' },

  quarantine: { en: 'Quarantined call', zh: '调用已被隔离' },
  'quarantine.reason': {
    en: 'This call is quarantined, because {cause}. Other calls are not affected.',
    zh: '此调用已被隔离，原因：{cause}。其他调用不受影响。',
  },
  'quarantine.cause.self-move': { en: 'it moves {target} onto itself', zh: '它把 {target} 移动到自身' },
  'quarantine.cause.identity-edit': {
    en: 'its edit of {target} replaces a text with the same text',
    zh: '它对 {target} 的编辑前后内容完全相同',
  },
  'quarantine.cause.truncated-input': {
    en: 'the shell empties {target} before `{program}` reads it',
    zh: 'shell 会在 `{program}` 读取之前清空 {target}',
  },
  'quarantine.cause.crash': {
    en: 'it crashed {count} times in a row: {error}',
    zh: '它连续崩溃了 {count} 次：{error}',
  },
  'quarantine.added': { en: '{tool}: {cause}', zh: '{tool}：{cause}' },
  'quarantine.removed': { en: 'released {tool}: {cause}', zh: '已解除对 {tool} 的隔离：{cause}' },
  'quarantine.released': { en: 'Released {names}.', zh: '已解除隔离：{names}。' },
  'quarantine.no-match': { en: 'No quarantine entry matches.', zh: '没有匹配的隔离项。' },

  'broken-word': { en: 'Contradicts what the agent said', zh: '与智能体的承诺不符' },
  'broken-word.reason': {
    en: 'The agent said "{statement}", but this call would {violation}.',
    zh: '智能体说过“{statement}”，但此调用将{violation}。',
  },

  advice: { en: "An advisor's objection", zh: '顾问提出异议' },
  advisor: { en: 'Blocked by an advisor', zh: '被顾问拦下' },
  'advisor.object': {
    en: 'The blocking advisor {advisor} objects: {reason}.',
    zh: '有否决权的顾问 {advisor} 表示反对：{reason}。',
  },
  'advisor.silent': {
    en: 'The blocking advisor {advisor} returned no result: {reason}.',
    zh: '有否决权的顾问 {advisor} 没有给出结果：{reason}。',
  },
  'advisor.cause.missing': { en: 'no such advisor is installed', zh: '未安装该顾问' },
  'advisor.cause.timeout': { en: 'timed out after {duration} ms', zh: '{duration} 毫秒后超时' },
  'advisor.cause.failure-rate': {
    en: 'of recent similar calls, {failed}% failed and {refused}% were refused',
    zh: '近期的类似调用有 {failed}% 失败、{refused}% 被拒绝',
  },
  'advisor.cause.quorum': {
    en: '{count} of {total} advisors object, and the quorum is {quorum}: {reasons}',
    zh: '{total} 个顾问中有 {count} 个反对，已达到 {quorum} 票的门槛：{reasons}',
  },
})
