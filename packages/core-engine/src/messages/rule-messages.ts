import { defineMessages } from './catalog.ts'

/** The titles and reasons of core-engine's rules. */
export const createRuleMessage = defineMessages({
  'user-rule': { en: 'Your rule', zh: '你设置的规则' },
  'project-rule': { en: "The project's rule", zh: '项目规则' },
  'user-rule.source': { en: "belay-core-engine's config", zh: 'belay-core-engine 的配置' },
  'user-rule.applies': {
    en: 'The rule for "{subject}" in {source} applies.',
    zh: '此调用命中了针对“{subject}”的规则（来自 {source}）。',
  },
  'user-rule.applies-with-reason': {
    en: 'The rule for "{subject}" in {source} applies: {reason}',
    zh: '此调用命中了针对“{subject}”的规则（来自 {source}）：{reason}',
  },

  'malformed-call': { en: 'Invalid arguments', zh: '调用参数无效' },
  unresolved: { en: 'Unknown effects', zh: '无法确定影响' },
  'unresolved.reason': {
    en: 'Belay cannot tell what this call would do: {cause}.',
    zh: 'Belay 无法判断此调用会做什么：{cause}。',
  },

  'check-failed': { en: 'Could not check', zh: '未能完成检查' },
  'check-failed.component': {
    en: 'Belay could not check this call: {component} failed: {error}',
    zh: 'Belay 未能检查此调用，{component} 出错：{error}',
  },
  'check-failed.project-rules': { en: "The project's rules are invalid: {error}", zh: '项目规则文件有误：{error}' },
  'check-failed.incomplete-project-rules': {
    en: "The project's rules are invalid, and one of them may forbid this call: {error}",
    zh: '项目规则文件有误，其中可能有禁止此调用的规则：{error}',
  },

  'checkpoint-failed': { en: 'No checkpoint saved', zh: '检查点保存失败' },
  'checkpoint-failed.reason': {
    en: 'Unsaved work could not be stored first, so this call cannot be undone: {error}.',
    zh: '未能事先备份未保存的工作，此调用将无法撤销：{error}。',
  },

  'not-covered': { en: 'Cannot be undone', zh: '无法撤销' },
  'not-covered.reason': {
    en: 'This call would destroy unsaved work that no checkpoint covers, so it cannot be undone: {names}.',
    zh: '此调用会销毁检查点无法备份的未保存内容，因此无法撤销：{names}。',
  },

  'host-approval': { en: 'DSH requires approval', zh: 'DSH 要求审批' },
  'host-approval.reason': {
    en: "This approval is the host's own requirement. {reason}",
    zh: '此项审批是 DSH 自身的要求。{reason}',
  },

  'time-limit': { en: 'Time limit reached', zh: '已达时长上限' },
  'time-limit.reason': {
    en: 'The turn reached its limit of {limit:minute} (limits.minutes).',
    zh: '本轮已达到 {limit} 分钟的时长上限（limits.minutes）。',
  },
  'step-limit': { en: 'Step limit reached', zh: '已达步数上限' },
  'step-limit.reason': {
    en: 'The turn reached its limit of {limit:step} (limits.steps).',
    zh: '本轮已达到 {limit} 步的步数上限（limits.steps）。',
  },

  'not-loaded': { en: 'A plugin did not load', zh: '插件未加载' },
  approved: { en: 'Approved call', zh: '调用已获批准' },
  'approved.reason': {
    en: 'The user has approved these calls, which were refused earlier in this workspace.\nEach can run once, if the task still needs it and the affected content is unchanged:\n{calls}',
    zh: '已告知智能体，你批准了这些之前被拒绝的调用：\n{calls}',
  },
})
