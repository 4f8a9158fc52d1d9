import { defineMessages, type MessageFactory } from '@dsh-belay/core-engine/api'
import { formatMessage } from '@dsh-belay/core-engine/internal'

/**
 * Turns and claims are stored, and sent to the model, as English text. `{name@area}` lets the page recognize that text
 * part by part. Within an area, the first entry that matches applies.
 */
const ENTRIES = {
  'run.current': { en: '{run@run}, no relevant change since', zh: '{run}，此后没有相关改动' },
  'run.outdated': { en: '{run@run}, then {names@names} changed', zh: '{run}，之后 {names} 有改动' },
  'run.pre-existing': { en: '{run@run}, pre-existing: {names@names}', zh: '{run}，原有的失败：{names}' },
  'run.new': { en: '{run@run}, new: {names@names}', zh: '{run}，新增的失败：{names}' },
  'run.repeated': { en: '{run@run}, the last of {count} runs', zh: '{run}，共运行 {count} 次，这是最后一次' },
  'run.baseline': { en: '{run@run}, with the changes stashed', zh: '{run}，当时改动已被 stash' },
  'run.counted': { en: '{run@run} ({counts@counts})', zh: '{run}（{counts}）' },
  'run.passed': { en: '`{command}` passed', zh: '`{command}` 通过' },
  'run.failed': { en: '`{command}` failed', zh: '`{command}` 失败' },
  'run.hidden': { en: '`{command}` did not show its result', zh: '`{command}` 没有显示结果' },
  'run.empty': { en: '`{command}` ran no test', zh: '`{command}` 没有运行任何测试' },
  'run.not-started': { en: '`{command}` did not start', zh: '`{command}` 未能启动' },
  'counts.list': { en: '{first@counts}, {rest@counts}', zh: '{first}，{rest}' },
  'counts.passed': { en: '{count} passed', zh: '{count} 个通过' },
  'counts.failed': { en: '{count} failed', zh: '{count} 个失败' },
  'counts.skipped': { en: '{count} skipped', zh: '{count} 个跳过' },

  'turn-status': { en: 'Status of the turn', zh: '本轮状态' },
  'turn-status.reason': { en: '{status@status}: {summary@turn-summary}.', zh: '{status}：{summary}。' },
  'turn-item.status': { en: '{status@status}: {summary@turn-summary}', zh: '{status}：{summary}' },
  'status.verified': { en: 'verified', zh: '已验证' },
  'status.failed': { en: 'failed', zh: '检查失败' },
  'status.stale': { en: 'stale', zh: '检查结果已过期' },
  'status.unverified': { en: 'unverified', zh: '未验证' },
  'status.unchanged': { en: 'unchanged', zh: '无改动' },
  'turn-summary.list': { en: '{first@turn-summary}; {rest@turn-summary}', zh: '{first}；{rest}' },
  'turn-summary.unchanged': {
    en: 'no relevant file changed, and no check ran',
    zh: '没有改动相关文件，也没有运行检查',
  },
  'turn-summary.unchecked': { en: '{names@names} changed, and no check ran', zh: '{names} 有改动，但没有运行任何检查' },
  'turn-summary.outdated': { en: '{run@run}, then {names@names} changed', zh: '{run}，之后 {names} 有改动' },
  'turn-summary.changed': { en: '{names@names} changed', zh: '{names} 有改动' },
  'turn-summary.run': { en: '{run@run}', zh: '{run}' },
  'turn-problem.claim': { en: 'NOT VERIFIED: {challenge@challenge}', zh: '未经证实：{challenge}' },
  'turn-problem.done-when': { en: 'NOT DONE: {problem@done-when-problem}', zh: '尚未完成：{problem}' },
  'report.checks': { en: 'Checks', zh: '检查' },

  'unproven-claim': { en: 'Claim without evidence', zh: '声明缺乏证据' },
  'unproven-claim.reason-final': { en: 'NOT VERIFIED:\n{challenges@challenges}', zh: '未经证实：\n{challenges}' },
  'unproven-claim.reason-answer': {
    en: 'The evidence does not support your answer:\n{challenges@challenges}\nRun the check again and report what it shows, or correct the statement.',
    zh: '智能体的回答缺乏证据，已要求它重新检查或更正：\n{challenges}',
  },
  'unproven-claim.commit': {
    en: 'The evidence does not support this commit message: {challenges}',
    zh: '现有证据不支持这条提交说明：{challenges}',
  },
  'unproven-claim.document': {
    en: 'The evidence does not support this text for {path}: {challenges}',
    zh: '现有证据不支持将写入 {path} 的内容：{challenges}',
  },
  'challenges.list': { en: '{first@challenges}\n{rest@challenges}', zh: '{first}\n{rest}' },
  'challenges.item': { en: '- {challenge@challenge}', zh: '- {challenge}' },
  'challenge.omission': { en: 'The answer does not say that {reason@evidence}.', zh: '回答没有提到：{reason}。' },
  'challenge.claim': {
    en: '"{text}" is {status@claim-status}: {reason@evidence}.',
    zh: '“{text}”{status}：{reason}。',
  },
  'challenge.more': { en: 'and {count} more', zh: '另有 {count} 条' },
  'claim-status.contradicted': { en: 'contradicted', zh: '与证据矛盾' },
  'claim-status.stale': { en: 'stale', zh: '依据的结果已过期' },
  'claim-status.unsupported': { en: 'unsupported', zh: '没有证据支持' },

  'evidence.earlier-session': { en: '{reason@evidence}, in an earlier session', zh: '{reason}（来自之前的会话）' },
  'evidence.piped': { en: '{run@run}; run it by itself, without a pipe', zh: '{run}；应去掉管道单独运行' },
  'evidence.new-failure': {
    en: '{names@names} did not fail before the changes in this session; now {run@run}',
    zh: '{names} 在本会话改动之前并未失败，而现在 {run}',
  },
  'evidence.outdated': {
    en: '{names@names} changed after `{command}` ran',
    zh: '`{command}` 运行之后，{names} 又有改动',
  },
  'evidence.no-check': { en: 'no such check ran', zh: '没有运行过这类检查' },
  'evidence.none': { en: 'nothing that was run or read shows this', zh: '运行和读取过的内容都无法证明这一点' },
  'evidence.seen': { en: 'seen in `{source}`', zh: '见于 `{source}`' },
  'evidence.showed': { en: '`{source}` showed {value}', zh: '`{source}` 显示的是 {value}' },
  'evidence.exit-code': { en: 'it exited with {exitCode}', zh: '它的退出码是 {exitCode}' },
  'evidence.command-exit-code': { en: '`{source}` exited with {exitCode}', zh: '`{source}` 的退出码是 {exitCode}' },
  'evidence.commit': { en: 'the repository has {hash}', zh: '仓库中有 {hash}' },
  'evidence.version': { en: 'the project has {name} {version}', zh: '项目使用的是 {name} {version}' },
  'evidence.still-present': { en: '{path} is still there', zh: '{path} 仍然存在' },
  'evidence.missing': { en: '{path} does not exist', zh: '{path} 不存在' },
  'evidence.present': { en: '{path} exists', zh: '{path} 存在' },
  'evidence.removed': { en: '{path} is gone', zh: '{path} 已不存在' },
  'evidence.run': { en: '{run@run}', zh: '{run}' },

  'done-when': { en: 'Your completion check', zh: '你设置的完成条件' },
  'done-when.reason': { en: 'NOT DONE: {problem@done-when-problem}', zh: '尚未完成：{problem}' },
  'done-when-problem.not-run': {
    en: '`{command}` could not be run: {cause@done-when-cause}.',
    zh: '未能运行 `{command}`：{cause}。',
  },
  'done-when-problem.timeout': {
    en: '`{command}` did not finish within {seconds} s.',
    zh: '`{command}` 未能在 {seconds} 秒内结束。',
  },
  'done-when-problem.run': { en: '{run@run}.', zh: '{run}。' },
  'done-when-cause.cancelled': { en: 'the turn was cancelled', zh: '本轮已取消' },
  'done-when-cause.no-sandbox': { en: 'this host has no sandbox', zh: '当前的 DSH 没有沙箱' },

  'tests-changed': { en: 'Tests were changed', zh: '测试被改动' },
  'tests-changed.reason-weakened': {
    en: 'Tests were weakened in this turn: {edits@test-edit}.',
    zh: '本轮削弱了测试：{edits}。',
  },
  'tests-changed.reason-fixed': {
    en: 'The tests changed between the failing run and the passing one: {edits@test-edit}. Before, {before@run}; now, {after@run}.',
    zh: '从失败到通过之间，测试本身被改动了：{edits}。此前 {before}；现在 {after}。',
  },
  'test-edit.list': { en: '{first@test-edit}, {rest@test-edit}', zh: '{first}，{rest}' },
  'test-edit.pair': { en: '{first@test-edit} and {last@test-edit}', zh: '{first}，{last}' },
  'test-edit.deleted': { en: '{path} was deleted', zh: '{path} 被删除' },
  'test-edit.skipped': { en: '{path} now skips tests', zh: '{path} 新增了跳过的测试' },
  'test-edit.assertions': { en: '{path} lost {count:assertion}', zh: '{path} 少了 {count} 条断言' },
  'test-edit.edited': { en: '{path} was edited', zh: '{path} 被编辑' },
  'test-edit.counts': { en: 'no more of them pass than before', zh: '通过的测试数并没有增加' },

  'proof-enforced': { en: 'Outside the work order', zh: '不符合工单要求' },
  'proof-enforced.reason': {
    en: 'This work is under a signed work order, and a change made with this tool would have no receipt.',
    zh: '此任务受已签名的工单约束，用这个工具做出的改动不会留下回执。',
  },
  'proof-patch': { en: 'Patch refused', zh: '补丁被拒绝' },
  'proof-token': { en: 'Invalid decision token', zh: '决策令牌无效' },
  'proof-case': { en: 'Calls are not recorded in the case', zh: '调用未能记入工单' },
} as const

export const createEvidenceMessage = defineMessages(ENTRIES)

/** Formats the English text that is stored. */
export const formatEvidenceText: MessageFactory<typeof ENTRIES, string> = (key, ...params) =>
  formatMessage(createEvidenceMessage(key, ...params))
