import {
  extractKeywords,
  isMetric,
  MEASUREMENT_PATTERN,
  parseMeasurement,
  URL_PATTERN,
  VERSION_PATTERN,
} from '../evidence/entities.ts'
import type { Assertion } from './claim.ts'
import { extractFileAssertions } from './file-claims.ts'

/** Extracts exit codes, commits, files, URLs, versions and measurements from an asserted clause. */

const EXIT_CODE =
  /`([^`]+ [^`]+)`(?: command)?,? ?(?:now |and it )?(?:exit(?:s|ed)|returns?|returned)(?: with)?(?: exit)?(?: code| status)? (\d+)/gi
const COMMIT =
  /(?:\b(?:commit(?:ted)?|pushed|HEAD)\b|提交)[^.;]{0,30}?(?<![\w/.-])((?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40})\b/gi

/** A URL, or an endpoint such as `/health`. */
const ADDRESS = new RegExp(
  String.raw`${URL_PATTERN.source}|(?<=^|[\x60 ])/[a-z][\w/-]*(?![\w.]\w)|\bhealth ?(?:check|endpoint|probe)\b|健康检查(?:接口)?`,
  'gi',
)
const HTTP_RESPONSE = String.raw`(?:(?:(?:now |also )?(?:return(?:s|ed|ing)|respond(?:s|ed|ing)|answer(?:s|ed)|gives|gave|is|c[ao]mes? back|→|->|:|现在|已经?|正常|返回了?|状态码[为是]?|with|HTTP|status|with curl|and got|an?|\x60) ?)+(?:([1-5]\d\d)\b(?! ?(?:ms|[kK]))|(?:OK|healthy|successfully|正常)[.!。]?$)|(?:now )?(?:pass(?:es|ed)|succeed(?:s|ed)|通过)[.!。]?$)`
const RESPONSE_SUFFIX = new RegExp(String.raw`^\x60? ?(?:endpoint |route |接口 ?)?${HTTP_RESPONSE}`)
const PRONOUN_RESPONSE = new RegExp(`^(?:[Ii]t |(?=返回|状态码))${HTTP_RESPONSE}`)

const PACKAGE_NAME_PATTERNS = [
  /\b(node)(?:\.js|` \w+| --version` \w+)? $/i,
  /([\w@/.-]+)`?(?: version)? (?:was|has been|is|got) (?:now )?(?:upgraded|bumped|updated|downgraded|pinned)(?: from \S+)? (?:to|at) $/i,
  /\b(?:upgraded|bumped|updated|downgraded|pinned|moved) (?:the )?(?:version (?:in|of) )?`?([\w@/.-]+)`?(?: version| dependency| package)?(?: from \S+)? (?:to|at) $/i,
  /\b(?:uses|using|on|running|installed|under|with) `?([\w@/.-]+)`?[ @]$/i,
  /(?<!['’\w])([\w@/.-]+)`?(?: version)?(?: is| now| at| on|:)+ $/i,
  /([\w@/.-]+)`?:? \S+ (?:→|->) $/,
  /([\w@/.-]+)`? ?(?:的?版本号?)?已?经?(?:从 ?\S+ ?)?(?:升级?|更新|降级|改)?[到至为是成]了? ?$/,
]
const OWN_VERSION =
  /(?:\b(?:bumped|updated|set) the version(?: number)?(?: from \S+)? to|^(?:the )?version (?:is now|bumped to)|^(?:项目)?版本号?.{0,4}(?:升级?|更新|改)[到至为成]了?) ?$/i
const VERSION_PREFIX = /(?:version )?`?[\^~]?$/

const MEASUREMENT_PREFIX =
  /(?:\b(?:is|are|was|takes|took|reached|reaches|hits?|at|weighs|of|handles|sustains|measured|(?:finished|ran|runs|completed?s?) in|(?:down|up|went|dropped|fell|rose|improved|reduced|shrank)(?: from \S+ ?\S*)? to)|[:：]|达到了?|为|是|有|耗时|(?:降|提高|提升|缩小|减少)低?[到至]了?) ?(?:(?:now|about|roughly|around|only|just|约) ?)*~?$/i
const PREVIOUS_VALUE = /~?\d[\d.,]* ?[\w%/]{0,7} ?(?:→|->) ?$/
/** Matches the text before a configured value or a difference, neither of which is a measurement. */
const SETTING_OR_DELTA_PREFIX =
  /\b(?:timeout|limit|interval|delay|ttl|default|max(?:imum)?|min(?:imum)?|set|discount|tax|rate|width|height)\b|超时|上限|默认|间隔|(?:\b(?:\w+ing(?<!(?:reach|hitt|sitt|show|weigh|averag|handl)ing)|by|from|up|down)|[+−-]|从|(?:降低?|提高|提升|减少|增加)了?) ?(?:about |约)?~?$/i
const DELTA_SUFFIX = /^ ?(?:→|->|faster|slower|smaller|larger|less|more|lower|higher|improvement|reduction)/i
const UPPER_BOUND = /(?:\b(?:under|below|less than|at most|within)|[<≤]|低于|小于|不到) ?…|… ?以[下内]/i
const LOWER_BOUND = /(?:\b(?:over|above|more than|at least|exceeds)|[>≥]|超过了?|高于|大于) ?…|… ?以上/i

/** `previousClause` is used to resolve the pronoun "it". */
export function extractDetailAssertions(clause: string, previousClause = ''): Assertion[] {
  return [
    ...Array.from(
      clause.matchAll(EXIT_CODE),
      ([, command = '', code]): Assertion => ({ kind: 'command', command, exitCode: Number(code) }),
    ),
    ...Array.from(clause.matchAll(COMMIT), ([, hash = '']): Assertion => ({ kind: 'commit', hash })),
    ...extractUrlAssertions(clause, previousClause),
    ...extractFileAssertions(clause),
    ...extractVersionAssertions(clause),
    ...extractMeasurementAssertions(clause),
  ]
}

function extractUrlAssertions(clause: string, previousClause: string): Assertion[] {
  const createUrlAssertions = (address: string, responseMatch: RegExpExecArray | null): Assertion[] => {
    const url = /^(?:http|\/)/.test(address) ? address : '/health'
    if (responseMatch) return [{ kind: 'url', url, status: responseMatch[1] ?? '200' }]
    return url.startsWith('/') ? [] : [{ kind: 'url', url }]
  }
  const pronounMatch = PRONOUN_RESPONSE.exec(clause)
  const previousAddress = pronounMatch && previousClause.match(ADDRESS)?.at(-1)
  if (previousAddress) return createUrlAssertions(previousAddress, pronounMatch)
  return [...clause.matchAll(ADDRESS)].flatMap(({ 0: address, index }) =>
    createUrlAssertions(address, RESPONSE_SUFFIX.exec(clause.slice(index + address.length))),
  )
}

function extractVersionAssertions(clause: string): Assertion[] {
  return [...clause.matchAll(VERSION_PATTERN)].flatMap(({ 1: version = '', index }): Assertion[] => {
    const before = clause.slice(Math.max(0, index - 120), index).replace(VERSION_PREFIX, '')
    const name = OWN_VERSION.test(before)
      ? 'package'
      : PACKAGE_NAME_PATTERNS.map((pattern) => pattern.exec(before)?.[1]).find(Boolean)
    const isReplaced = /^\S*`? (?:→|->)/.test(clause.slice(index))
    return name && !isReplaced
      ? [{ kind: 'version', name: name.toLowerCase().replace(/^node\.js$/, 'node'), version }]
      : []
  })
}

function extractMeasurementAssertions(clause: string): Assertion[] {
  return [...clause.matchAll(MEASUREMENT_PATTERN)].flatMap(
    ({ 0: text, 1: digits = '', 2: rawUnit = '', index }): Assertion[] => {
      // In "480 ms → 95 ms", only the second value is claimed as current.
      const before = clause.slice(Math.max(0, index - 80), index).replace(PREVIOUS_VALUE, '')
      const after = clause.slice(index + text.length)
      if (SETTING_OR_DELTA_PREFIX.test(before) || DELTA_SUFFIX.test(after)) return []
      const { amount, unit, tolerance } = parseMeasurement(digits, rawUnit)
      const nearbyKeywords = [
        ...extractKeywords(after.split(/[,，;(·]| and /, 1)[0] ?? '').slice(0, 2),
        ...extractKeywords(before).slice(-4),
      ]
      const context = `${before.slice(-12)}…${after.slice(0, 3)}`
      const bound = UPPER_BOUND.test(context) ? 'upper' : LOWER_BOUND.test(context) ? 'lower' : undefined
      const isBuildSize = unit === 'kB' && /\bbuil[dt]|打包|产物/i.test(before)
      const metric = unit === '/s' ? 'throughput' : isBuildSize ? 'size' : nearbyKeywords.findLast(isMetric)
      if (!metric && !MEASUREMENT_PREFIX.test(before)) return []
      const approximationTolerance =
        /about|roughly|around|nearly|almost|约|~/.test(before) || /^ ?左右/.test(after) ? amount * 0.15 : 0
      const about = metric ? [metric] : extractKeywords(before).slice(-3)
      return [
        { kind: 'measurement', amount, unit, tolerance: Math.max(tolerance, approximationTolerance), about, bound },
      ]
    },
  )
}
