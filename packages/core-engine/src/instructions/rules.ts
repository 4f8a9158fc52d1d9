/**
 * Recognizes a general rule by its marker, such as "always" or "from now on". The same markers also specify the product
 * ("always show the total") and report faults ("always fails"), so the subject of the sentence must fit too.
 */
import { classifySubject, isConvention } from './subject.ts'

export const LASTING_PHRASE =
  'from (?:now|here) on(?:wards?)?|(?:going|moving) forward|in (?:the )?future|as a (?:general )?rule(?! of thumb)|以[后後]|今[后後]|往[后後]|从现在(?:起|开始)|从今(?:以后|往后|天起)'
export const ANNOUNCED_RULE = new RegExp(
  `^(?:(?:please|also|and|but|ok|请|你|另外|记住)[ ,，:：]*)*(?:${LASTING_PHRASE})`,
  'i',
)
/** In "consider how to prevent it going forward", the marker belongs to the subordinate clause. */
const TRAILING_ANNOUNCEMENT = /^(?!.*\b(?:how|why|what|so that)\b).*\b(?:from now on|going forward)[.!]*$/i
/** After "from now on", these words start a plan or a prediction. */
const NOT_IMPERATIVE =
  /^(?:for|I(?! (?:expect|don'?t want|do not want) you)|I'\w+|we(?! (?:use|only))|it|there|they|this|that|the|users?|let's|maybe|perhaps|may|might|will|would|could)\b|^(?:可能|会|再说|还|也会|可以|能不能|能否|是不是|的)/i
/** 以后 also means "later", so a rule about any subject but work needs a word of obligation or of generality. */
const CHINESE_OBLIGATION = /[都要别別请請只]|用(?![到户])|不[许准得]|必须|务必|记得|一律|统一|每次|禁止|直接|先/
const CHINESE_PREDICTION = /可能|也许|也好|方便|便于|打算|考虑|再说|[还也]要|(?<!不)会|可以/
const HABIT =
  /^(?:always|never)(?: ever)?[*_]* ([a-z-]+)\b(?! I\b)( me)?|^(?:永远|始终|一律|任何时候)(?!是|都是|没|无法|为|在)/i
/** After "always" or "never", these words report an observation. */
const OBSERVATION =
  /^(?:\w+(?<!s)s|\w+(?<!e)ed|\w{3,}ing|mind|been|seen|had|heard|got|thought|knew|saw|found|did|was|went|came|ran|made|said|told|took|wrote|felt|understood|have|the|an?|on|in|at|null|true|false|empty)$/i
const RECURRING_WORK =
  /^(?:whenever|every ?time|each time) (?:you (?!want|need|can|are ready)|I (?:ask|tell) you )|^每次(?:你|提交|推送|修改|改|更新|写|回答|回复|完成|做完|发布|部署).*(?:都|必须|务必|记得|要)(?![会是报不])/i
/** A lead-in that addresses the agent or names the whole project. */
const RULE_LEAD_IN = /\b(?:you|remember|rule|repo|repository|project|codebase)\b|你|记住|项目|仓库/i
/** Markers that are as common in a specification as in a rule. */
const WEAK_MARKER = /^每次都(?:要|必须|得先)|^(?:后续|後續)[^。]{0,30}?(?:都要|都用|都必须|一律)/

/**
 * Returns `certain` if `sentence` is a rule for the agent, and `doubtful` if it may as well be a requirement of the
 * present task. `body` is `sentence` without its lead-in.
 */
export function classifyRule(sentence: string, body: string): 'certain' | 'doubtful' | undefined {
  const subject = classifySubject(body)
  if (subject === 'product-behavior') return undefined
  if (RECURRING_WORK.test(body) || isAnnouncedRule(sentence, body)) return 'certain'
  if (subject === 'work') return isHabit(body) || WEAK_MARKER.test(body) ? 'certain' : undefined
  if (!isHabit(body) || (subject === 'product-part' && !isConvention(body))) return undefined
  return RULE_LEAD_IN.test(sentence.slice(0, -body.length)) ? 'certain' : 'doubtful'
}

function isHabit(body: string): boolean {
  const [habit, verb = '', recipient] = HABIT.exec(body) ?? []
  return habit !== undefined && (recipient !== undefined || !OBSERVATION.test(verb))
}

function isAnnouncedRule(sentence: string, body: string): boolean {
  const announcement = (ANNOUNCED_RULE.exec(sentence) ?? TRAILING_ANNOUNCEMENT.exec(sentence))?.[0]
  if (!announcement || NOT_IMPERATIVE.test(body)) return false
  if (!/[后後]$/.test(announcement)) return true
  if (CHINESE_PREDICTION.test(body)) return false
  const isAboutWork = classifySubject(body) === 'work'
  const hasObligation = CHINESE_OBLIGATION.test(sentence)
  return /^(?:我|要是|如果)/.test(body) ? isAboutWork && hasObligation : isAboutWork || hasObligation
}
