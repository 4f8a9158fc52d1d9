/** Tells a sentence about how the agent works from one about the product that it builds, by vocabulary. */
import { isGeneralPractice } from './preferences.ts'

const DIALOGUE = /\b(?:ask|tell|show|give|let|warn|remind|with)(?:ing)? me\b|(?:[问問跟和与给]|告诉|提醒)我|询问/i
const PRODUCT_BEHAVIOR =
  /^(?:(?:always|never) )?(?:show|display|render|redirect|hide|return|allow|scroll|load|sort|cent(?:er|re))\b|\b(?:clicks?|clicked|taps?|hovers?|visible)\b|[显顯展]示|点击|跳转|弹出|居中|置顶|刷新/i
const WORK =
  /\b(?:git|commit(?:s|ting)?|push(?:ing)?(?! notif)|branch(?:es)?|rebase|PRs?|tests?|lint\w*|type-?check\w*|formatter|venv|terminal|bash|powershell|CLI|dev server|dependenc(?:y|ies)|docs|documentation|readme|changelog|(?:writ\w+|your|new) code|codebase|typescript|imports|try\/catch|exceptions|mock|refactor\w*|(?:env|environment) files?|secrets|sub-?agents?|explain|apologi[sz]e|guess|concise|\w+\.md)\b|^(?:always|never) (?:run|ask|answer|reply)\b|提交|推送|分支|测试|编译|构建|部署|终端|命令|依赖|文档|代码|回答|回复|提示词|虚拟环境/i
const PRODUCT_PART =
  /\b(?:buttons?|pages?|users?|customers?|headers?|footers?|sidebar|modals?|menus?|dropdowns?|icons?|logo|charts?|rows?|columns?|fields?|prices?)\b|按钮|页面|界面|用户|弹窗|菜单|图标|输入框|字段/i
const CONVENTION =
  /\b(?:always|never)[*_]* (?:use|prefer|follow|import|write|name)\b(?! (?:the (?:same|current|first|last|latest)|this|that|it)\b)|(?:永远|始终|一律)(?:不要)?使?用/i

export type Subject = 'work' | 'product-behavior' | 'product-part' | 'unknown'

/** `sentence` must have no lead-in. Order matters: "write tests for every page" is about work. */
export function classifySubject(sentence: string): Subject {
  if (DIALOGUE.test(sentence)) return 'work'
  if (PRODUCT_BEHAVIOR.test(sentence)) return 'product-behavior'
  if (WORK.test(sentence) || isGeneralPractice(sentence)) return 'work'
  return PRODUCT_PART.test(sentence) ? 'product-part' : 'unknown'
}

/** Whether `sentence` has the form of a coding convention, as in "always use Zod". */
export function isConvention(sentence: string): boolean {
  return CONVENTION.test(sentence)
}
