/**
 * Recognizes a preference that has no marker such as "always". Its subject must be a working practice: "I prefer
 * truncation" describes the product, whereas "I prefer small commits" applies to every task.
 */

const PRACTICE =
  /\b(?:mock(?:s|ing)|stub(?:s|bing)|commits|commit messages?|(?:code |inline )comments|docstrings?|jsdoc|emojis?|em[- ]dash(?:es)?|semicolons|(?:single|double) quotes|barrels?|(?:default|named) exports|(?:relative|absolute|inline) imports|(?:kebab|snake|camel|pascal)[-_ ]?case|type (?:hints|annotations|assertions|casts)|(?:arrow|pure) functions|(?:function(?:al)?|class) components|inline (?:styles?|css)|(?:tailwind|utility) classes|hard-?cod(?:e|ed|ing)|magic numbers?|over-?engineer\w*|duplicat\w+ code|code duplication|workarounds|tdd|pull requests|(?:markdown|md|summary|documentation) files|console\.logs?|print statements|(?:short|concise|brief|long) (?:answers|replies|responses|explanations))\b|(?:add|writ|leav)\w* comments|注[释釋]|提交[信訊]息|命名[规規風风]|表情|硬编码|写死|过度设计|(?:总结|说明|md ?)文档|分号|假数据|模拟数据/i
const PREFERENCE =
  /^(?:I(?:'?d| would)? (?:(?:really|generally|usually|much|always|strongly) )*(?:prefer|rather|hate|dislike|(?:want|like) to avoid|(?:don'?t|do not|never) (?:like|want))|prefer|stop (?=\w+ing)|quit (?=\w+ing)|no more)\b|^我?(?:一般|通常|比[较較]|更|个人)*(?:不?喜[欢歡]|偏好|[习習][惯慣]|[倾傾]向|[讨討][厌厭]|prefer)/i
/** A preference that says it is general may have any subject. */
const GENERAL_PREFERENCE =
  /^(?:(?:typically|usually|generally|in general),? I|I (?:typically|usually|generally|always)) (?:don'?t |do not )?prefer\b|^我(?:一般|通常)都?(?:不?喜[欢歡]|偏好|prefer)/i
const RECURRING_WORK =
  /^(?:when(?:ever)?|before|after) (?:you )?(?:run(?:ning)? tests|writ(?:e|ing) (?:code|tests|commit messages)|(?:mak(?:e|ing) )?commit(?:s|ting)?|edit(?:ing)? files|creat(?:e|ing) (?:new )?(?:files|components))\s*,/i
/** These words tie the sentence to the present task. */
const PRESENT_TASK = /\b(?:this|that|these|those|here|now|today|yet)\b|[这這那]|先|现在|暂时/i

/** Whether `sentence`, without its lead-in, states how the user likes all work to be done. */
export function isPreference(sentence: string): boolean {
  if (PRESENT_TASK.test(sentence)) return false
  return (
    (PREFERENCE.test(sentence) && PRACTICE.test(sentence)) ||
    GENERAL_PREFERENCE.test(sentence) ||
    RECURRING_WORK.test(sentence)
  )
}

/** Whether `phrase`, the rest of a prohibition, is about a working practice in general. */
export function isGeneralPractice(phrase: string): boolean {
  return PRACTICE.test(phrase) && !PRESENT_TASK.test(phrase)
}
