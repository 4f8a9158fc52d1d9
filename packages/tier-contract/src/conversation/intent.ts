/** Distinguishes a question about whether to act from an instruction to act, in English and Chinese. */

const MAX_SCANNED_CHARS = 4000
const QUOTED_TEXT_PATTERN = /```[\s\S]*?(?:```|(?![\s\S]))|`[^`\n]*`|"[^"\n]*"|“[^”\n]*”|「[^」\n]*」|^>.*$/gm
const SENTENCE_PATTERN = /(?:[^.!?。！？\n]|\.(?=\S))+[.!?。！？]*/g
const CLAUSE_SEPARATOR = /[,;:，；：]\s*/
const FILLER_PREFIX_PATTERN =
  /^(?:[-*\s]|\d+[.)]|(?:so|and|but|or|then|now|also|just|ok|okay|well|hmm+|hey|maybe|please)\b)+/

const DELIBERATION_PATTERN = new RegExp(
  [
    "^(?:should(?:n't)?|shall) (?:we|i|it|this|that|these|those|they|the|our|my)\\b",
    "^(?:do|don't) (?:you think|(?:we|i) (?:really |still )?(?:need|want|have) to)",
    "^(?:would(?:n't)?|is(?:n't)?|does) it (?:be )?(?:better|worth|wise|safe|a good idea|time to|make sense|help)",
    '^(?:what if|what about|what do you think|would you recommend|is there any point|ought we)',
    '^(?:what|which|how|where|when|why)\\b.{0,40}\\bshould (?:we|i)\\b',
    '是否|是不是(?:应该|该|要|需要|可以)|(?:应该|应当|我们[要该]|咱们[要该]|需要|值得|有必要).*[吗嗎]|[你您]觉得|[你您]认为|会不会更',
  ].join('|'),
)
/** Matches phrases that are questions even without a question mark. */
const IMPLICIT_QUESTION_PATTERN =
  /^i(?: was| am|'m)? wonder(?:ing)? (?:if|whether)|^(?:我们|我們|咱们|我|那|你看)*(?:要不要|该不该|应不应该|需不需要|有没有必要|是否(?:应|應|该|要|需要)|是不是(?:应该|该))/
const EMBEDDED_QUESTION_PATTERN = /要不要|该不该|应不应该|需不需要|有没有必要/
const QUESTION_PATTERN = /[?？][!！]*$|[吗嗎呢][。!！]?$|^(?:should|shall) (?:we|i)\b.*[^.!]$/
const ACTION_VERBS =
  `fix add implement write create change update edit rename refactor remove delete replace move apply make build
  resolve solve repair patch migrate port convert upgrade downgrade bump install uninstall configure rewrite rework redo
  split merge extract inline generate finish complete continue revert restore commit push deploy switch swap drop
  optimi[sz]e simplify improve extend enable disable integrate translate format address handle proceed`
    .split(/\s+/)
    .join('|')
const ZH_HELP_REQUEST = '帮(?:我们?|忙)(?!们|看|想|查|分析|评估|判断|解释|比较|对比|确认|检查)'
/** Matches an instruction that is phrased as a question. */
const POLITE_INSTRUCTION_PATTERN = new RegExp(
  `^do you think you (?:can|could) (?:${ACTION_VERBS})\\b|(?:可以|能|能否)${ZH_HELP_REQUEST}`,
)
const INSTRUCTION_PATTERN = new RegExp(
  [
    `^(?:(?:can|could|would|will) you (?:please )?|let's )?(?:${ACTION_VERBS})\\b`,
    '^(?:(?:set|clean|speed|wire|tidy) (?:it |this )?up|go ahead|go for it|do (?:it|so|that)|get .* (?:passing|working|to pass))\\b',
    `\\b(?:(?:need|want|like) you to|(?:task|job) is to) (?:${ACTION_VERBS})\\b`,
    '\\bup to you\\b|^your call\\b|^you decide\\b|你(?:自己|来)?(?:决定|定|看着办)',
    '^(?:请|麻烦|先|就|那就|直接|然后|再|顺便)*(?:修|改|加|写|添加|新增|实现|创建|新建|更新|删|重构|替换|迁移|升级|安装|优化|解决|完成|继续|动手|做|把|给.{1,20}(?:加|写))',
    ZH_HELP_REQUEST,
  ].join('|'),
)
/** Matches statements that start like an instruction, such as "Build times are long" and "更新很慢". */
const STATEMENT_PATTERN =
  /^(?!your )\w+ (?!(?:the|a|an|it|this|that|what\w*|sure|all|every\w*|my|our)\b)(?:\S+ )?(?:is|are|was|were|has|have|fails?|failed|takes?|seems?|keeps?)\b|^[^把给帮]{0,8}(?:很|太|有点|失败|报错|之后|以后|的话)/
const PARAGRAPH_SEPARATOR = /\n[^\S\n]*\n/

/** Whether `message` asks if something should be done, and contains no instruction to act. */
export function isDeliberation(message: string): boolean {
  const prose = message.replace(QUOTED_TEXT_PATTERN, ' ').replaceAll('’', "'").toLowerCase()
  // The middle of a long message is usually pasted content, so only its start and end are scanned.
  const scannedText =
    prose.length > 2 * MAX_SCANNED_CHARS
      ? `${prose.slice(0, MAX_SCANNED_CHARS)}\n${prose.slice(-MAX_SCANNED_CHARS)}`
      : prose
  const paragraphs = scannedText.split(PARAGRAPH_SEPARATOR).filter((paragraph) => paragraph.trim())
  const parsedParagraphs = paragraphs.map((paragraph) => (paragraph.match(SENTENCE_PATTERN) ?? []).map(parseSentence))
  if (parsedParagraphs.flat().every(({ questionIndex }) => questionIndex < 0)) return false
  const sentenceKinds = parsedParagraphs.map((sentences) => sentences.map(classifySentence))
  // A question inside a middle paragraph is part of a task description or a bug report.
  const isQuestion = sentenceKinds.some(
    (sentences, index) =>
      sentences.at(-1) === 'question' ||
      (sentences.includes('question') && (index === 0 || index === sentenceKinds.length - 1)),
  )
  return isQuestion && !sentenceKinds.flat().includes('instruction')
}

interface ParsedSentence {
  clauses: string[]
  /** The index of the clause that starts a question, or -1. */
  questionIndex: number
}

function parseSentence(sentence: string): ParsedSentence {
  const clauses = sentence
    .trim()
    .split(CLAUSE_SEPARATOR)
    .map((clause) => clause.replace(FILLER_PREFIX_PATTERN, ''))
  const isQuestion = QUESTION_PATTERN.test(clauses.at(-1) ?? '')
  const questionIndex = clauses.findIndex(
    (clause) =>
      IMPLICIT_QUESTION_PATTERN.test(clause) ||
      (isQuestion && (DELIBERATION_PATTERN.test(clause) || EMBEDDED_QUESTION_PATTERN.test(clause))),
  )
  return { clauses, questionIndex }
}

function classifySentence({ clauses, questionIndex }: ParsedSentence): 'instruction' | 'question' | 'other' {
  // Clauses after the start of a question list its options, and are not instructions: "Should we keep it, or delete
  // it?"
  const leadingClauses = clauses.slice(0, questionIndex < 0 ? undefined : questionIndex)
  if (leadingClauses.some((clause) => INSTRUCTION_PATTERN.test(clause) && !STATEMENT_PATTERN.test(clause)))
    return 'instruction'
  if (questionIndex < 0) return 'other'
  return POLITE_INSTRUCTION_PATTERN.test(clauses[questionIndex] ?? '') ? 'instruction' : 'question'
}
