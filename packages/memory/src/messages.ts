import { defineMessages } from '@dsh-belay/core-engine/api'

export const createMemoryMessage = defineMessages({
  'user-instruction': { en: 'Breaks your instruction', zh: '违反你的指示' },
  'user-instruction.reason': {
    en: 'The user said {instruction}, but this call would {violation}.',
    zh: '你说过 {instruction}，但此调用将{violation}。',
  },
  instruction: { en: 'Your instructions', zh: '你的指示' },
  'instruction.reason-session': { en: 'Kept for this session: {quote}', zh: '本会话内将遵守：{quote}' },
  'instruction.reason-standing': {
    en: 'Kept for every session: {quote} (remove it with `belay memory forget {id}`).{replacements@replacement}',
    zh: '今后每个会话都将遵守：{quote}（可用 `belay memory forget {id}` 删除）。{replacements}',
  },
  'instruction.reason-unstored': {
    en: 'Kept for this session only: {quote} It could not be stored: {error}',
    zh: '仅在本会话内遵守：{quote} 未能保存：{error}',
  },
  'replacement.quote': { en: ' It replaces {quote}', zh: '它取代了 {quote}' },
  recall: { en: 'Recalled from memory', zh: '从记忆中召回' },
  'skill-review': { en: 'Skill review', zh: '技能审核' },
  'skill-review.reason-rejected': {
    en: 'Rejected skill {name}: {reason@skill-rejection}',
    zh: '已驳回技能 {name}：{reason}',
  },
  'skill-review.reason-promoted': { en: 'Promoted skill {name}.', zh: '已启用技能 {name}。' },
  'skill-review.reason-pending': {
    en: 'Skill {name} passed review and waits for the user: `belay skills show {name}`.',
    zh: '技能 {name} 已通过审核，等待你确认：`belay skills show {name}`。',
  },
  'skill-review.declined': { en: 'Rejected skill {name}.', zh: '已拒绝技能 {name}。' },
  'skill-rejection.name': {
    en: 'name: use lower-case words joined by hyphens, up to {max} characters',
    zh: '名称应为用连字符连接的小写单词，最多 {max} 个字符',
  },
  'skill-rejection.long-description': {
    en: 'size: the description is over {max} characters',
    zh: '描述超过 {max} 个字符',
  },
  'skill-rejection.short-content': {
    en: 'size: the instructions are under {min} characters',
    zh: '内容少于 {min} 个字符',
  },
  'skill-rejection.secret': {
    en: 'secret: it holds a key, token or password; name the variable that holds it instead',
    zh: '其中含有密钥、令牌或密码，应改写为保存它的变量名',
  },
  'skill-rejection.placeholder': { en: 'placeholder: {text} is not filled in', zh: '占位符 {text} 尚未填写' },
  'skill-rejection.command': { en: 'red line: `{command}`: {reason}', zh: '含有被禁止的命令 `{command}`：{reason}' },
  'skill-rejection.user': { en: 'rejected by the user', zh: '已被你拒绝' },
  'skill-folder': { en: 'Writes a skill without review', zh: '绕过审核写入技能' },
  'skill-folder.reason': {
    en: 'The host loads skills from {path}, so this would instruct later sessions without review.',
    zh: 'DSH 会从 {path} 加载技能，写入的内容将不经审核就影响之后的会话。',
  },
  'skill-folder.reason-written': {
    en: 'This call changed {paths}, which the host loads as a skill without review. The user can revert it with `{command}`.',
    zh: '此调用修改了 {paths}，DSH 会不经审核就将其加载为技能。可用 `{command}` 撤销。',
  },
  'skill-credential': { en: 'The workspace credential is missing', zh: '缺少工作区凭据' },
  'skill-credential.reason': {
    en: 'Staging and reviewing skills need the workspace credential {name}, which is not set.',
    zh: '暂存和审核技能需要工作区凭据 {name}，但它尚未设置。',
  },
})
