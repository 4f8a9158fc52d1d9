import { extractProseLines } from './markdown.ts'

/** Splits prose into clauses, and distinguishes assertions from plans, conditions and negations. */

const MAX_SENTENCE_LENGTH = 1000
const MAX_LINE_LENGTH = 10_000

const QUOTATION = /"[^"\n]*"|“[^”\n]*”|「[^」\n]*」|‘[^’\n]*’|(?<![\w])'[^'\n]{3,}'(?![\w])|~~[^~\n]*~~/g
/** A result in a code span is a quotation, unless it is a runner's count such as `3 passed`. */
const QUOTED_RESULT = /(?<![^\s(（])`(?!\d)[^`\n]*(?:\b(?:passed|passing|pass|green|succeeded)\b|通过)[^`\n]*`/gi
/** Matches "no lint errors" and the like, and captures the words that name the check. "No new errors" admits old ones. */
const NEGATED_FAILURE =
  /\b(?:no|zero|(?<![\d.,])0|without(?: any)?) ((?:(?!new\b|other\b|for\b)[\w-]+ ){0,2}?)(?:fail(?:s|ed|ing|ures?)?|errors?)\b|\bno longer fails?\b|\b(?:none|nothing) (?:\w+ ){0,3}fail\w*|\b(?:fail(?:ed|ures)|errors)[:=] ?0\b|(?:没有|无|(?<!\d)0 ?个)(?:任何)?(?:测试|用例)?(?:失败|错误|报错)/gi
const SENTENCE_END = /(?<=[.!?])\s+|(?<=[。！？])/
/**
 * Matches the start of a new statement. A "but" that introduces an exception stays with the statement that it
 * qualifies.
 */
const CONTRAST =
  /\s*(?:[;；]|(?<=\b(?:merge|review|ship|anything)[\w ]{0,20}):|,?\s(?=(?:so |and )?(?:let me know|feel free|tell me|if you(?:['’]d)? (?:want|like|need|prefer))\b)|,?\s(?=(?:but(?! (?:for )?(?:`[^`]+`|\d+|one|two|three)[.!]?$| fail)|(?<=, )(?:since|because)|though|although|while|whereas|however|yet I)\b)|[，,]?(?=但是?|不过|然而))\s*/i
const CLAUSE_END =
  /\s*(?:，|,\s(?=(?:and|so|then|with|none|no|not|which (?:nothing|nobody|no|I|means))\b|I\b|all (?:the |\d+ )?tests\b)|\s(?=(?:and|so) (?:I|the|all|it|its|they|now|everything|there|no|nothing)\b(?! (?:\d+ )?new ones))|\s(?=because\b|since\b|\((?:I|no|not|none)\b|without (?:any )?(?:modifications?|changes)\b))\s*/i

/** Words that make the whole statement conditional, regardless of their position. */
const CONDITION =
  /\b(?:if|where(?= the (?:tests|build))|once|unless|until|whether|when(?:ever)?(?! I r[au]n| run)|assuming|provided|as soon as|except|apart from|aside from|but(?<!^but)|non-\w+ tests|other than|besides|save for|excluding|earlier|previously|originally|initially|at first|at the start|on the (?:last|previous|base) commit|reverted|stashed|before(?! and after)|after (?:the )?\w+ (?:pass|passes|succeeds?)|(?:on|in) the first run(?<!(?:pass|green)\w* \w+ the first run)|prior to|baseline|previous version|used to|bar (?:one|\d+)|pre-(?:change|edit|fix)|had (?:the|it|they|all)(?<=^had \w+)|ideally)\b|如果|若|假如|一旦|只要|只有|是否|与否|除了|除.{1,30}外|除非|以外|之外|之前|一开始|起初|(?:修改|改动|修复|编辑|重构)前|条件|前提|等 ?.{0,12}(?:通过|成功|绿|过了)|此前|原来|原本|最初|(?:通过|成功|提交|完成)(?:之?后|时)再?|才(?:能|会|算|可以|谈)/i
/** Words that make the current and following clauses of the statement uncertain. */
const HEDGE =
  /['’](?:ll|d)\b|\b(?:will|would|should|shall|could|can|may|might|must|need(?:s|ed)?|wants?|going to|let(?:['’]s| me| us)|please|hope(?:s|d|fully)?|hoping|expect(?:s|ed)?|probably|likely|unlikely|maybe|perhaps|suppose[ds]?|think|believe|assume[ds]?|(?<!first )tr(?:y|ied|ying)|(?:looks?|looked) (?:like|as)|(?:incorrectly|wrongly|mistakenly) \w+|aim|goal|target|budget|threshold|criterion|criteria|definition of done|requires?|required|todo|next|(?<!test )plan(?:ned|ning)?|consider(?:ed|ing)?|suggest|recommend|for example|e\.g|such as|says?|said|claim(?:s|ed)?|asked|told|according to|ensures?|make sure|(?<=^|\b(?:on|is|for|toward):? )(?:getting|making)|ought|look for)\b|^(?:run|re-?run|make|keep|check|verify|confirm|use|get|add|create|remove|delete|fix|update|ping|give)\b(?! ?:)(?! \w+:)|争取|但愿|想要|为了|将会|(?<!已|已经)将(?=在|要)|会|应该|应当|可能|也许|大概|预计|希望|打算|计划|准备|接下来|下一步|稍后|需要|必须|要求|目标|标准|建议|请|确保|可以(?!看[到出])|能够|就能|还能|试着|尝试|让|等(?=测试|构建|到)|据说|声称|说过|例如|比如/i
/** Purpose phrases, which make only their own clause non-assertive. */
const PURPOSE = /\b(?:to (?:make|get|keep|check|verify|confirm|see|know)|so that)\b/i
const NEGATION =
  /n['’]t\b|\b(?:not|never|no|none|nothing|neither|nor|cannot|without|unable|wrong|failed to|hardly|far from|anything but|short of|refuses? to|so much for)\b|没|未|不(?!过)|无法|尚待/i
/** Matches a result from another branch or machine. */
const OTHER_ENVIRONMENT = /\b(?:pass\w*|green|fine|clean|succeed\w*) on (?:main|master|ci)$/i
/** Matches a checklist item that is marked as not met. */
const UNMET_CHECKLIST_ITEM = /^(?!.*[✅✓✔])(?:[❌✗⏳🚧⬜]|.*[:：] ?(?:[❌✗⏳否]|pending$|false$))/iu

export interface Clause {
  /** The clause text after `removeNegatedFailures`. */
  words: string
  /** The original sentence. */
  sentence: string
  /**
   * Returns `false` for plans, conditions and negations. Such clauses still set the topic for later pronouns.
   * Evaluated on demand, because its patterns are slow to compile and most clauses hold no claim.
   */
  isAsserted(): boolean
}

/** A longer sentence than `MAX_SENTENCE_LENGTH` is cut, so that matching stays linear in the length of the text. */
export function splitSentences(line: string): string[] {
  return line.split(SENTENCE_END).map((sentence) => sentence.slice(0, MAX_SENTENCE_LENGTH))
}

/** Rewrites "no test failures" as "test passes", which is neither a negation nor an admission. */
export function removeNegatedFailures(sentence: string): string {
  return sentence
    .replace(NEGATED_FAILURE, (_match, check = '') => ` ${check}passes`)
    .replace(/ {2,}/g, ' ')
    .trim()
}

export function* splitClauses(text: string): Generator<Clause> {
  for (const line of extractProseLines(text)) {
    for (const sentence of splitSentences(
      line.length > MAX_LINE_LENGTH ? '' : line.replace(QUOTATION, '…').replace(QUOTED_RESULT, '…'),
    )) {
      if (/[?？]$|[吗呢][。]?$/.test(sentence)) continue
      for (const statement of removeNegatedFailures(sentence).split(CONTRAST)) {
        const clauses = statement.split(CLAUSE_END)
        let assertedFlags: boolean[] | undefined
        const isAsserted = (index: number) => {
          assertedFlags ??= classifyClauses(statement, clauses)
          return assertedFlags[index] === true
        }
        for (const [index, words] of clauses.entries()) yield { words, sentence, isAsserted: () => isAsserted(index) }
      }
    }
  }
}

/** Returns, for each of the `clauses` of `statement`, whether it is asserted. */
function classifyClauses(statement: string, clauses: readonly string[]): boolean[] {
  let isUncertain = CONDITION.test(maskIdentifiers(statement))
  return clauses.map(maskIdentifiers).map((maskedText) => {
    isUncertain ||= HEDGE.test(maskedText)
    return (
      !isUncertain &&
      ![NEGATION, PURPOSE, OTHER_ENVIRONMENT, UNMET_CHECKLIST_ITEM].some((pattern) => pattern.test(maskedText))
    )
  })
}

/** Masks code spans, paths and file names, so that `next.config.js` and `--no-cache` do not match as words. */
function maskIdentifiers(text: string): string {
  return text
    .replace(/`[^`]*`|(?<![\w./-])[\w.-]+\/[\w./-]+|(?<![\w.-])[\w-]+\.[a-z]{2,4}\b/g, 'X')
    .replace(/[.!。]$/, '')
}
