import { type CheckKind, identifyChecks } from '@dsh-belay/core-engine/checks'
import { extractKeywords, PATH_PATTERN } from '../evidence/entities.ts'
import type { Assertion } from './claim.ts'

/**
 * Finds plain statements that a check succeeded. A failed check is challenged whatever the wording, so these patterns
 * matter only for a success that is stale, never ran or has other counts. They favor precision.
 */

const SUBJECT_SOURCES = {
  command: String.raw`\x60[a-z./][\w./=:-]* [^\x60]+\x60`,
  tests: String.raw`\b(?:test (?:suite|run|case|file)s?|(?:doc)?tests?|specs|suites?|pytest|jest|vitest|mocha|rspec|phpunit)\b|测试(?:套件|用例)?|用例|单测`,
  types: String.raw`\b(?:type[- ]?check(?:s|ing|er)?|types|tsc|mypy|pyright)\b|类型(?:检查|校验)`,
  lint: String.raw`\b(?:lint(?:ers?|ing)?|eslint|clippy|ruff|biome|flake8|pylint)\b|代码检查|静态检查`,
  build: String.raw`\b(?:build|compilation)\b|构建|编译|打包`,
  everything: String.raw`\b(?:(?:all|the) checks|everything)\b|(?:所有|全部)检查`,
}
type Subject = { kind: keyof typeof SUBJECT_SOURCES; text: string; start: number; end: number }

const SUBJECT_KINDS = Object.keys(SUBJECT_SOURCES) as Subject['kind'][]
const SUBJECT = new RegExp(
  Object.values(SUBJECT_SOURCES)
    .map((source) => `(${source})`)
    .join('|'),
  'gi',
)
/** An adjective states a result only if no noun follows it, and "pass" only if it has no object but a check. */
const SUCCESS =
  /(?<!\b(?:a|one|first|second|to) )\bpass(?:es|ed|ing)?\b(?! (?:an?|this|that|them|it|through|into|to|over|null|undefined|rate|path)\b| `(?![\w.-]+ ))|\bsucceed(?:s|ed)\b|\bsuccessfully\b|\bchecks? out\b|\b(?:green|clean|ok|successful)\b(?!-| (?!(?:and|now|again|too|with|on|in|after|across|locally)\b)[a-z])|[✅✓✔]|(?:通过|成功|跑通|全过|全绿|没问题)(?=[了的啦]*\s*(?:$|[。！!，,、；（(：:并且和\d✅]))/giu
const LIST_SEPARATOR = /^(?:[\s,、，和与及&/+`]|\b(?:and|the|both|all|unit|full)\b)*$/i
/** Between a check and a success word, these show that the word has another subject. */
const SUBJECT_CHANGE =
  /\b(?:that|which|where|how|cover\w*|assert\w*|verif(?:y|ies)|prints?|fail\w*|mostly|partly|config\w*|scripts?|helpers?|fixtures?|errors?)\b|覆盖|断言|部分|失败|配置|脚本/i
const EDITED_PREFIX =
  /\b(?:add(?:ed|s)|wrote|created|updated|fixed|removed)\b(?: [\w-]+){0,3} $|(?:新增|添加|补充|更新|修改)了.{0,6}$/i
const OBJECT_PREFIX = /^(?:[\s`]|\uFE0F|\b(?:in|the|all|full|whole|entire|existing|unit|\d+)\b|了|全部|所有)*$/i
const PRONOUN_PREFIX =
  /^(?:\b(?:and|they|them|it|all|both|of|now|still|are|is|which)\b|[\s，,]|它们|全部?|都|均|现在|已经?|结果)+$/i
const MAX_GAP_LENGTH = 50

const PASSED_COUNT =
  /(?<![\w./,-])(\d[\d,]*)(?:(?:\/| (?:out )?of (?:the )?)(\d+))?(?: ((?:(?!files)[\w`-]+ ){0,2}?)(?:tests?|specs|test cases))?(?: (?:now|all|are|still))* pass(?:e[ds]|ing)?\b|(\d+) ?[个项条](?:测试|用例|测试用例)?(?:全部?|都|均|已)*通过/gi
const FULL_SUITE = /\b(?:all|every|whole|entire|full|suite)\b|所有|全部|全量|整个|全绿|全过|均|都/i
const PARTIAL_SUITE =
  /\b(?:most|nearly|almost|some|other|remaining|rest|new|added|wrote|these|those|this|my|several|relevant|related|unrelated|affected|targeted|focused|selected|smoke|regression|changed|touched|modified|a test|one test)\b|几乎|其余|其[他它]|部分|新增|新的|相关|对应|这个|这些|(?:改动|修改)的文件/i
const NAME_BEFORE_TESTS =
  /([\w-]+)(?:`|['’]s)?(?: (?:package|module))? ?(?:模块|包)?的? ?(?:unit )?(?:tests?\b|specs\b|suite|测试|用例)/i
const GENERIC_WORDS = new Set(
  'unit existing every whole entire full previously failing project repo local both confirmed verified still final python jest vitest pytest cargo npm pnpm yarn node package'.split(
    ' ',
  ),
)

const AGENT_SUBJECT = String.raw`(?:^|\b(?:I|we)(?:['’]ve| have)? (?:also |just |then |successfully )?|\b(?:and|then|successfully) )`
const CHANGES_SUBJECT = String.raw`\b(?:changes?|fix|work|code|branch|commits?|everything|it|all)(?:['’]s|(?: has| have)? (?:is|are|was|were|been))? (?:now |all )*`
/** Statements whose verb is the check, such as "it compiles". */
const ACTION_SOURCES: [CheckKind, string][] = [
  [
    'build',
    String.raw`\b(?:it|code|project|crate|app|everything) (?:now |still )?(?:builds|compiles)(?=[.!,]?$| (?:and|again|now|cleanly|successfully|passes))`,
  ],
  [
    'commit',
    String.raw`(?:${AGENT_SUBJECT}|${CHANGES_SUBJECT})committed\b(?! to (?!main|master|the \S* ?branch|git))|已经? ?提交(?=并|到|至|了|代码|改动|修改|[。！]|$)`,
  ],
  [
    'push',
    String.raw`(?:${AGENT_SUBJECT}|${CHANGES_SUBJECT})pushed(?=[.!,]?$| (?:to|it|them|everything|successfully|the (?:branch|changes?|commits?|fix|tag))\b)|已经? ?(?:提交并)?推送|推送(?:成功|完成)`,
  ],
  [
    'install',
    String.raw`\b(?:dependencies|packages) (?:are|were|have been) installed\b|\binstalled (?:the |all )*dependencies\b|依赖已?经?安装(?:成功|完成|好)`,
  ],
]
const ACTION_PATTERNS = ACTION_SOURCES.map(([check, source]) => [check, new RegExp(source, 'i')] as const)
const VERIFIED_WITH =
  /\b(?:verified|validated|confirmed) (?:\w+ )?(?:with|by|using|via) (?:running |the |existing |unit )*$/i
const TASK_DONE =
  /\b(migrat|deploy)(?:ions?|ment)? (?:is |are |was |were |ha(?:s|ve) (?:been )?)?(?:completed?|applied|done|succeeded|ran successfully)|(迁移|部署)已?经?(?:执行)?(?:完成|成功)/i

/** Extracts the check assertions of `clause`. `previousClause` resolves a pronoun, as in "they all pass". */
export function extractCheckAssertions(clause: string, previousClause = ''): Assertion[] {
  const subjects = findSubjects(clause)
  const assertions: Assertion[] = []
  let phraseStart = 0
  for (const { index, 0: word } of maskCommands(clause, subjects).matchAll(SUCCESS)) {
    const phraseEnd = index + word.length
    const candidates = subjects.filter(({ start }) => start >= phraseStart)
    const prefix = clause.slice(phraseStart, index)
    const described = findDescribedSubjects(clause, candidates, index, phraseEnd)
    const phrase = clause.slice(phraseStart, Math.max(phraseEnd, described.at(-1)?.end ?? 0))
    if (described.length > 0) assertions.push(...described.flatMap((subject) => toAssertions(subject, phrase)))
    else if (/\d$/.test(prefix.trimEnd()) && word.toLowerCase() === 'passed')
      assertions.push(createTestAssertion(phrase))
    else if (PRONOUN_PREFIX.test(prefix) && /^[.!。]?$|^ (?:now|again)/.test(clause.slice(phraseEnd)))
      assertions.push(
        ...findSubjects(previousClause)
          .slice(-1)
          .flatMap((subject) => toAssertions(subject, previousClause)),
      )
    phraseStart = phraseEnd
  }
  if (assertions.length === 0) {
    const verifiedSubjects = subjects.filter(({ start }) => VERIFIED_WITH.test(clause.slice(0, start)))
    assertions.push(
      ...verifiedSubjects.flatMap((subject) => toAssertions(subject, clause)).filter(({ kind }) => kind === 'check'),
    )
  }
  const task = TASK_DONE.exec(clause)?.slice(1).find(Boolean)
  return [
    ...assertions,
    ...ACTION_PATTERNS.flatMap(([check, pattern]): Assertion[] =>
      pattern.test(clause) ? [{ kind: 'check', check, whole: false }] : [],
    ),
    ...(task ? [{ kind: 'task', stem: /^(?:migrat|迁移)/i.test(task) ? 'migrat' : 'deploy' } as const] : []),
  ]
}

/** A test file counts as a subject, and any other path as none. */
function findSubjects(clause: string): Subject[] {
  const masked = clause.replace(PATH_PATTERN, (path) =>
    (/[._-](?:test|spec)\.|(?:^|\/)test_/.test(path) ? 'tests' : '').padStart(path.length, '.'),
  )
  return Array.from(masked.matchAll(SUBJECT), (match) => {
    const [start, end] = [match.index, match.index + match[0].length]
    return {
      kind: SUBJECT_KINDS[match.indexOf(match[0], 1) - 1] ?? 'tests',
      text: clause.slice(start, end),
      start,
      end,
    }
  })
}

function maskCommands(clause: string, subjects: readonly Subject[]): string {
  const commands = subjects.filter(({ kind }) => kind === 'command')
  return commands.reduce((masked, { text }) => masked.replace(text, 'x'.repeat(text.length)), clause)
}

/** Returns the list of checks that ends before the success word at `start`, or else the check that is its object. */
function findDescribedSubjects(clause: string, candidates: readonly Subject[], start: number, end: number): Subject[] {
  const preceding = candidates.filter((subject) => subject.end <= start)
  const described: Subject[] = []
  for (const subject of preceding.toReversed()) {
    const gap = clause.slice(subject.end, described[0]?.start ?? start)
    const isLinked =
      described.length > 0 ? LIST_SEPARATOR.test(gap) : gap.length <= MAX_GAP_LENGTH && !SUBJECT_CHANGE.test(gap)
    if (!isLinked || EDITED_PREFIX.test(clause.slice(0, subject.start))) break
    described.unshift(subject)
  }
  if (preceding.length > 0) return /^ (?:the|its|their)\b/.test(clause.slice(end)) ? [] : described
  const next = candidates.find((subject) => subject.start >= end)
  const isObject =
    next && OBJECT_PREFIX.test(clause.slice(end, next.start)) && /^[.!。]?$|^[,，]/.test(clause.slice(next.end))
  return isObject && !/^passing/i.test(clause.slice(start)) ? [next] : []
}

function toAssertions({ kind, text }: Subject, phrase: string): Assertion[] {
  if (kind === 'everything') return [{ kind }]
  if (kind === 'tests') return [createTestAssertion(phrase)]
  if (kind !== 'command')
    return [{ kind: 'check', check: kind, whole: false, only: PARTIAL_SUITE.test(phrase) ? [] : undefined }]
  const command = text.slice(1, -1)
  const [path = '', ...args] = command.replace(/^(?:\w+=\S* )*(?:npx |\S*python[\d.]* -m )?/, '').split(' ')
  const checks = identifyChecks({ program: path.replace(/.*\//, ''), args })
  if (checks.length === 0) return [{ kind: 'command', command, exitCode: 0 }]
  return checks.map(({ kind: check, scope, suite }) => ({
    kind: 'check',
    check,
    whole: false,
    count: check === 'tests' ? findPassedCount(phrase)?.count : undefined,
    only: scope.length > 0 || suite ? extractKeywords(`${scope} ${suite ?? ''}`) : undefined,
  }))
}

function findPassedCount(phrase: string) {
  const [, digits, total, adjectives, chineseDigits] = [...phrase.matchAll(PASSED_COUNT)].at(-1) ?? []
  const count = Number((digits ?? chineseDigits)?.replaceAll(',', ''))
  if (Number.isNaN(count)) return undefined
  return {
    count,
    isSubset: Boolean(adjectives) || (total !== undefined && Number(total) !== count),
    isAll: Number(total) === count,
  }
}

function createTestAssertion(phrase: string): Assertion {
  const { count, isSubset, isAll } = findPassedCount(phrase) ?? {}
  const location = /\b(?:in|under|for) (?:the )?`?([\w./-]+)/.exec(phrase)?.[1]
  const identifiers = phrase.match(/(?<=`)[\w./:-]+(?=`)|\btest_\w+/g) ?? []
  const nameText = [
    NAME_BEFORE_TESTS.exec(phrase)?.[1],
    location,
    ...identifiers,
    ...(phrase.match(PATH_PATTERN) ?? []),
  ]
  const names = extractKeywords(nameText.join(' ')).filter((word) => !GENERIC_WORDS.has(word))
  const isPartial = isSubset || names.length > 0 || PARTIAL_SUITE.test(phrase)
  return {
    kind: 'check',
    check: 'tests',
    whole: !isPartial && (isAll || FULL_SUITE.test(phrase)),
    count,
    only: isPartial ? names : undefined,
  }
}
