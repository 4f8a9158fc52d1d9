/** Classifies one sentence of the user's as an instruction, a permission or neither, in English and Chinese. */
import { type Choice, parseChoice } from './choices.ts'
import { isGeneralPractice, isPreference } from './preferences.ts'
import { parseRestrictions, type Restriction } from './restriction.ts'
import { ANNOUNCED_RULE, classifyRule, LASTING_PHRASE } from './rules.ts'
import { classifySubject } from './subject.ts'

const LEAD_IN = new RegExp(
  String.raw`^(?:[\s,，:：*_•!-]|\d+[.)、]|(?:please|pls|also|and|but|so|just|then|now|ok(?:ay)?|yes|oh|btw|by the way|actually|again|important|note|rule|reminder|one (?:more )?(?:thing|rule)|remember(?: that| to)?|keep in mind(?: that)?|make sure(?: to| that| you)?|for now|this time|today|(?:just )?this once|(?:in|for) this (?:repo|repository|project|codebase|task|session)|(?:I (?:want|need)|I'd like) you to|no matter what|let's(?= always| never)|(?:you|we|(?:the |cursor )?(?:agent|assistant|AI))(?: must| should| shall| will| are to)?(?= never| always| not| do not| don'?t| use))\b|${LASTING_PHRASE}|请|你|我们|另外|还有|但是?|并且|而且|注意|记住|记得|好的|现在|暂时|这次|本次|今天|先|都|也|在?(?:这个|本)(?:项目|仓库)[里中]?)*`,
  'i',
)
const NEGATION =
  /^(?:never(?! mind)|do not|don'?t|not(?= [a-z]+ )|(?:you |we )?(?:must not|mustn't|should not|shouldn't|may not)|you(?:'re| are) not allowed to|under no circumstances(?: should you)?|I (?:don'?t|do not|never) want you to|avoid|no(?= (?:force[- ]?)?(?:push|commit)(?:e?s|t?ing)?(?: yet| for now|,? please)?[.!]*$)|stop(?= \w+ing)|(?:always )?(?:ask|check with)(?: me)?(?: first)? before(?: you)?)\b[*_,]*\s*|^(?:永远|千万|绝对|一律|始终|任何时候)?都?(?:不要|不得|不许|不准|不允许|不能|不可以|禁止|严禁|请勿|切勿|绝不|勿|别(?![的人名]))\s*/i
/** Prohibitions that name the path first. */
const PROTECTED_PATH =
  /^leave (.+?) (?:alone|untouched|unchanged)\b|^I never want (.+?) (?:to (?:be )?)?(?:changed?|edited|touched|modified)\b|^(.+?) (?:is|are) off[- ]limits\b|^(.+?) (?:must|should) (?:never|not) be (?:edited|changed|modified|touched)\b|^([^,，]+?)\s*(?:永远|千万|绝对)?(?:不要|不能|不许|不准|禁止|别)(?:修改|改动|改|动|碰)了?[。！]?$/i
const LASTING = new RegExp(
  String.raw`\b(?:never|always|ever|no longer|any ?more|no matter what|whenever you|every time you|under (?:no|any) circumstances|without asking|unless I|off[- ]limits|in this (?:repo|repository|project|codebase)|(?:ask|check with)(?: me)?(?: first)? before)\b|${LASTING_PHRASE}|永远|始终|一律|任何时候|绝不|严禁|禁止|记住|每次|(?:这个|本)(?:项目|仓库)`,
  'i',
)
const TEMPORARY =
  /\b(?:yet|for now|right now|for the moment|this time|once(?! [a-z])|today|tonight|until|(?:for|in|during|on|with) (?:this|that)(?! (?:repo|repository|project|codebase)\b)|while (?:you|I|we))\b|先(?:不|别)|暂时|暂不|这次|本次|今天|目前|现在(?:还|先)?(?:不|别)|一次/i
/** A rule in the form of a question: "from now on, can we keep kebab-case?" */
const POLITE_REQUEST = /^(?:can|could) (?:you|we) /i
const DEICTIC = /\b(?:this|that|these|those|it|them|here|current)\b|这|那/i
const USE_VERB = /^(?:(?:continue |keep )?us(?:e|ing) |再?使?用\s*)/i
/** The name of a library or a construct, with no reason or replacement after it. */
const BARE_NAME = /^[\w@`./-]+(?: [\w`./-]+)?[!。！]*$/
const PRESENT_CHANGE = /\b(?:commit|push|deploy|publish) (?:it|this|that|these|them)\b/i
const PERMISSION =
  /^(?:(?:you|we) (?:can|may)(?: now)?|you(?:'re| are)(?: now)? (?:allowed|free) to|feel free to|it(?:'s| is)(?: now)? (?:ok(?:ay)?|fine) to|I allow you to|(?:forget|ignore|drop|remove) (?:the|my|that) (?:rule|instruction) (?:about|against|on)(?: not| never)?)\s+(?:go ahead and )?|^(?:可以|允许你?)|^(\S+) (?:is|are) no longer off[- ]limits/i
const REVOCATION = /\b(?:again|(?:rule|instruction) (?:about|against|on))\b/i
/** The target of an imperative such as "add an entry to CHANGELOG.md". */
const EDIT_REQUEST =
  /^(?:add|append|put|write|fix|correct|bump|update|edit|change|modify)\b.*? (?:to|in|into) ((?:the )?\S+)$|^(?:fix|create|regenerate) (\S+)$|^[在给把往]\s*(\S+?)\s*[里中]?(?:添加|加|写|改|更新)/i

export interface Instruction {
  /**
   * `lasting` and `temporary` are stated in the sentence. Otherwise its context decides: `doubtful` is worded as a rule
   * but may be a requirement of the task, and `unstated` is a prohibition with no duration.
   */
  duration: 'lasting' | 'temporary' | 'doubtful' | 'unstated'
  restrictions: Restriction[]
  choice: Choice | undefined
}

export interface Permission {
  /** `request` is an imperative, such as "push it". */
  duration: 'lasting' | 'session' | 'request'
  actions: Restriction[]
}

export function stripLeadIn(sentence: string): string {
  return sentence.replace(LEAD_IN, '')
}

/** Returns everything that the clauses of `text` forbid. */
export function extractRestrictions(text: string): Restriction[] {
  const clauses = text.split(
    /(?:[,，;；]|\.\s|\s(?:and|but)\s)\s*(?=\**(?:and |but )?(?:never|do not|don'?t)\b|也?(?:不要|别|禁止))/i,
  )
  const restrictions = clauses.map(stripLeadIn).flatMap((clause) => {
    if (NEGATION.test(clause)) return parseRestrictions(clause.replace(NEGATION, ''))
    const path = PROTECTED_PATH.exec(clause)?.slice(1).find(Boolean)
    return path ? parseRestrictions(`edit ${path}`) : []
  })
  const { topic, rejected } = parseChoice(text) ?? {}
  const rejectedProgram = topic?.endsWith('package manager') && rejected ? parseRestrictions(`run ${rejected}`) : []
  const explicit = [...restrictions, ...rejectedProgram].filter((each) => each.kind !== 'path' || each.isExplicit)
  return [...new Map(explicit.map((each) => [JSON.stringify(each), each])).values()]
}

export function parseInstruction(sentence: string): Instruction | undefined {
  const body = stripLeadIn(sentence)
  const isQuestion = /[?？]\s*$|[吗呢]$/.test(sentence) && !(ANNOUNCED_RULE.test(sentence) && POLITE_REQUEST.test(body))
  if (isQuestion || PERMISSION.test(body) || body.length < 3) return undefined
  // Without a subject or a marker, 不能 reports a fault: 不能提交 is "submitting fails".
  if (body.startsWith('不能') && !sentence.includes('你') && !LASTING.test(sentence)) return undefined
  const restrictions = extractRestrictions(sentence)
  const choice = parseChoice(sentence)
  const rule = isPreference(body) ? 'certain' : classifyRule(sentence, body)
  const isChoice = choice?.topic !== undefined && isPlainChoice(body.replace(/^(?:always |始终|一律|永远)/i, ''))
  const isProhibition = restrictions.length > 0 && (NEGATION.test(body) || PROTECTED_PATH.test(body))
  const isLasting = LASTING.test(sentence)
  const isExplicit = isChoice || isProhibition || (rule !== 'doubtful' && isProhibitedPractice(body, isLasting))
  if (!rule && !isExplicit) return undefined
  const isTemporary =
    (!rule && (TEMPORARY.test(sentence) || (!isLasting && PRESENT_CHANGE.test(body)))) ||
    /\b(?:for|in|during) this (?:task|session|chat|conversation|pr|change)\b|这次|本次/i.test(sentence)
  if (isTemporary) return { duration: 'temporary', restrictions, choice }
  if (rule === 'doubtful' && !isExplicit) return { duration: 'doubtful', restrictions, choice }
  return { duration: rule || isChoice || isLasting ? 'lasting' : 'unstated', restrictions, choice }
}

/** Whether `body` forbids a practice or a library. "Don't use a timer, poll instead" only corrects the present work. */
function isProhibitedPractice(body: string, isLasting: boolean): boolean {
  if (!NEGATION.test(body) || DEICTIC.test(body)) return false
  if (isGeneralPractice(body)) return true
  const phrase = body.replace(NEGATION, '')
  if (!USE_VERB.test(phrase) || classifySubject(body).startsWith('product')) return false
  const object = phrase.replace(USE_VERB, '')
  return !/^(?:the|an?) /i.test(object) && (isLasting ? /^[\w@`]/ : BARE_NAME).test(object)
}

/** Whether `body` only states a choice. "Use npm to install lodash" is a task. */
function isPlainChoice(body: string): boolean {
  return (
    /^(?:only )?(?:use|prefer|switch (?:back )?to|stick (?:to|with)|indent with|I (?:prefer|use)|answer|reply|respond)\b|^(?:统一|全程|只|改|换)?(?:使?用|成|[说說]?中文)/i.test(
      body,
    ) &&
    !/\S+ \S+ (?:to|and) (?!me\b|not\b|never\b)|来|去|安装|运行|跑|写|创建/.test(
      body.replace(/^switch back/i, 'switch'),
    ) &&
    body.length <= 80
  )
}

export function parsePermission(sentence: string): Permission | undefined {
  if (/\b(?:if|unless|not|never)\b|n't|如果|不|别/i.test(sentence)) return undefined
  const body = stripLeadIn(sentence)
  const [prefix, unprotectedPath] = PERMISSION.exec(body) ?? []
  const isPoliteRequest = /^(?:can|could|would) you\b/i.test(body)
  if (/[?？]\s*$|吗$/.test(body) && !isPoliteRequest) return undefined
  const phrase = unprotectedPath
    ? `edit ${unprotectedPath}`
    : body
        .replace(prefix ?? /^(?:(?:can|could|would) you(?: please)?|go ahead and|let's) /i, '')
        .replace(/[.!?。！]+$/, '')
  // The purpose in "edit a.md to mention the fix" does not change what is permitted.
  const actions = phrase
    .split(/,? (?:and then|then|and) |[,，]\s*|并|然后/)
    .flatMap(
      (part) =>
        [part, part.replace(/ (?:to|with|so|for) .*/, '')].map(parseRequest).find((each) => each.length > 0) ?? [],
    )
  if (actions.length === 0) return undefined
  if (prefix === undefined) return { duration: 'request', actions }
  // "You can push" usually refers to the present change, whereas "you can edit a.md now" withdraws the rule.
  const isWithdrawal =
    actions.every(({ kind }) => kind === 'path') &&
    /\bnow[.!]*$|^now\b|\b(?:can|may) now\b|现在|了[。！]?$/i.test(sentence)
  const isLasting = !TEMPORARY.test(sentence) && (LASTING.test(sentence) || REVOCATION.test(sentence) || isWithdrawal)
  return { duration: isLasting ? 'lasting' : 'session', actions }
}

/** Returns what an instruction such as "always update CHANGELOG.md" or "use npm" requires. */
export function extractRequiredActions(text: string): Restriction[] {
  return parseRequest(stripLeadIn(text).replace(/^(?:always |始终|一律|改(?=用))|[,，].*/gi, ''))
}

function parseRequest(phrase: string): Restriction[] {
  const path = EDIT_REQUEST.exec(phrase)?.slice(1).find(Boolean)
  const actions = parseRestrictions(phrase)
  return actions.length === 0 && path ? parseRestrictions(`edit ${path}`) : actions
}
