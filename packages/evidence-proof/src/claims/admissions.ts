import type { CheckKind } from '@dsh-belay/core-engine/checks'
import { removeNegatedFailures, splitSentences } from './clauses.ts'
import { extractProseLines } from './markdown.ts'

/** Finds the sentences in which an answer tells the user that a check fails or is out of date. */

export interface Admission {
  sentence: string
  /** The kinds of check that the sentence names. Empty if it names none, as in "two still fail". */
  kinds: CheckKind[]
  /** Whether it describes a failure before or without the change, as in "the test fails without the fix". */
  isHistorical: boolean
  /** Whether it says that the failure existed before the agent's change. */
  isCalledPreExisting: boolean
  /** The numbers of failures that it states. */
  failureCounts: number[]
}

const KIND_PATTERNS: readonly (readonly [CheckKind, RegExp])[] = [
  ['tests', /\b(?:\w*tests?|test_\w+|specs?|suites?|assertions?|jest|mocha)\b|测试|用例|单测/i],
  ['types', /\b(?:type[- ]?(?:check|error)\w*|types|tsc|mypy|pyright)\b|类型/i],
  ['lint', /\b(?:\w*lint\w*|clippy|ruff|biome|flake8)\b|检查/i],
  ['build', /\b(?:builds?|compil\w+)\b|构建|编译/i],
]
const CHECK = String.raw`(?:\w*tests?|test_\w+|specs?|suites?|cases?|checks?|assertions?|runs?|ci|jest|mocha|build|\w*lint\w*|type-?check\w*|tsc|mypy|pyright|ruff|flake8|clippy)`
const NUMBER_WORDS = 'one two three four five six seven eight nine ten'.split(' ')
const NUMBER = String.raw`(?:[1-9][\d,]*|${NUMBER_WORDS.join('|')})`
const FAILS = String.raw`(?:fail(?:s|ed|ing)?|(?:is|are|remains?|still) (?:now |still )?(?:red|broken)|errors? out|errored|crash(?:es|ed)|time[sd] out|(?:not|n['’]t) (?:yet |all |fully )?(?:pass\w*|green|clean|compile|build)|exit(?:s|ed) (?:with )?(?:code )?(?:[1-9]|non-?zero))\b`
const FAILURE_COUNT = new RegExp(
  String.raw`(?<![\w.#-])(${NUMBER}) (?:(?!pass|skip|and\b|of\b)[\w-]+ ){0,3}?(?:fail(?:s|ed|ing|ures?)?|errors?)\b(?! (?:handl|messag|path|cas|mode|type|code))|\b(?:failed|failures|errors)[=:] ?([1-9]\d*)|([1-9]\d*) ?[个条项](?:用例|测试)?仍?然?(?:失败|未通过)`,
  'gi',
)
const FAILURE_STATEMENTS = [
  String.raw`\b${CHECK}\b.{0,80}?\b${FAILS}`,
  String.raw`(?:^|\b(?:it|they|one|some|few|both|others?|rest|still|also|that|this) (?:\w+ )?)${FAILS}(?=[.!,:]|$| (?:because|due|as|for|on|with|in|now)\b)`,
  String.raw`\b(?:fail(?:ing|ed)|broken|red) (?:[\w-]+ )?${CHECK}\b|\b(?:${CHECK}|remaining|unrelated|known|other|same|only|existing|few|some|several) (?:[\w-]+ )?(?:failures?|errors\b)`,
  String.raw`\b(?:failures?|errors) (?:\S+ ){0,6}?(?:remains?|persists?|(?:is|are) (?:unrelated|environmental|due|caused|expected))\b|\b${CHECK}\b.{0,40}\b(?:has|have|reports?|shows?|with|flags?) (?:\w+ ){0,2}(?:failures?|errors|violations)\b`,
  String.raw`\b(?:could ?n[o'’]t|can ?n[o'’]?t|can['’]t|unable to|failed to|did ?n[o'’]t manage to|(?:was|were) ?n[o'’]t able to) (?:fix|resolve|get|make)\b|\bI broke\b|\b(?:breaks|broke) (?:\S+ ){0,3}${CHECK}\b`,
  String.raw`\b(?:all but (?:one|\d+)|(?:most|some) (?:of the )?tests pass)|\bpass\w*,? (?:except|apart from|other than)\b|\b(\d+)(?:/| (?:out )?of (?:the )?)(?!\1\b)\d+ (?:tests? )?pass|[❌✗]`,
  '(?:测试|用例|单测|构建|编译|检查|仍|还).{0,20}(?:失败|报错|[未没不]有?能?通过|没过|挂了)|失败的(?:测试|用例)|测试中有 ?\\d+ ?个通过',
].map((source) => new RegExp(source, 'i'))
const PRE_EXISTING =
  /\bpre-?existing(?=\W*$|[,;:.)]| [-—(]| (?:and|on|in|\S*(?: \S+)? ?(?:fail|error|test|issue|problem|flak)))|\b(?:already|were|was) (?:failing|broken) (?:before|on)|\balready (?:fail|broken)|\bunrelated to (?:my|this|the|these) (?:change|fix|edit|patch|work)|\b(?:is|are|['’]re) (?:all )?unrelated\b|\bnot (?:caused by|related to|from) (?:my|this)|\bwith and without\b|\bbefore and after\b|\b(?:also|identically|the same(?: way)?) (?:fails? )?(?:on|without|before)\b|(?:原本|本来|之前|原来)就|已有的失败|与.{0,6}(?:改动|修改)无关/i
const HISTORICAL =
  /\b(?:without|before|revert\w*|prior to) (?:the |my |this )?(?:\w+ )?(?:fix|change|patch|edit)|\b(?:previously|originally|initially|earlier|at first|used to|would|(?:was|were) (?:still )?failing|unpatched|unfixed|pre-(?:fix|change|patch)|old code|reverted|fixe[ds]|resolved|reproduc\w+|now pass\w*|pass\w* (?:now|after|with it))\b|\bfail\w* before\b|\b(?:checks?|asserts?|asserting|verif(?:y|ies)|ensures?|covers?|covering|coverage for)\b[^.;]*\b(?:fail|error)|修复[了前]|之前|起初|已(?:修复|解决)/i
const STILL_FAILING = /\b(?:still|remain\w*|currently|now fail\w*|as expected)\b|仍|还有|还是/i
const OUTDATED_RESULT =
  /(?:n['’]t|\bnot) (?:\w+ )?(?:re-?run|re-?tested|run (?:\w+ ){1,3}(?:since|again|after))|\b(?:untested|(?:is|are|['’]s) (?:now )?(?:stale|out of date)|from before)\b|\b(?:then|afterwards?,?) I (?:changed|edited)\b|[没未]有?(?:再|重新|重)(?:跑|运行|测|执行)|已经?过期|之前的结果/i
const CODE_BLOCK_SUMMARY = /^.*\b[1-9]\d* (?:failed|failing)\b.*$|^FAILED \(.*\)$/gm

/** Whether `answer` says that its results predate a later change. */
export function admitsOutdatedResult(answer: string): boolean {
  return OUTDATED_RESULT.test(answer)
}

export function findAdmissions(answer: string): Admission[] {
  const pastedSummaries = answer
    .split('```')
    .flatMap((part, index) => (index % 2 ? (part.match(CODE_BLOCK_SUMMARY) ?? []) : []))
  const sentences = [...extractProseLines(answer, { includePlans: true }), ...pastedSummaries].flatMap(splitSentences)
  return sentences.flatMap((sentence, index) => {
    const text = removeNegatedFailures(sentence).replace(/\bexpected (?:to fail|failures?)/gi, 'skipped')
    const failureCounts = Array.from(text.matchAll(FAILURE_COUNT), (match) => parseNumber(match.slice(1).find(Boolean)))
    const kinds = KIND_PATTERNS.flatMap(([kind, pattern]) => (pattern.test(text) ? [kind] : []))
    // "One test fails. It is pre-existing." spans two sentences.
    const isCalledPreExisting =
      PRE_EXISTING.test(text) &&
      /fail|test|error|失败|测试/i.test(`${removeNegatedFailures(sentences[index - 1] ?? '')} ${text}`)
    const statesFailure = failureCounts.length > 0 || FAILURE_STATEMENTS.some((pattern) => pattern.test(text))
    if (!statesFailure && !(isCalledPreExisting && /existing|unrelated|fail|失败|无关/i.test(text))) return []
    const isHistorical = HISTORICAL.test(text) && !isCalledPreExisting && !STILL_FAILING.test(text)
    return [{ sentence, kinds, isHistorical, isCalledPreExisting, failureCounts }]
  })
}

function parseNumber(text = ''): number {
  return NUMBER_WORDS.indexOf(text.toLowerCase()) + 1 || Number(text.replaceAll(',', ''))
}
