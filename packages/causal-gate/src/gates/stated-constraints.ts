import { parseRestrictions, type Restriction, splitProse } from '@dsh-belay/core-engine/internal'

/** A constraint that the agent stated for itself. Only explicit, unqualified statements count. */
export type StatedConstraint =
  { kind: 'read-only'; statement: string } | { kind: 'restriction'; statement: string; restrictions: Restriction[] }

const EN_INTENT = String.raw`\bI(?:'ll| will| am going to|'m going to| am|'m)`
const EN_NEGATION = String.raw`\bI(?: won't| will not|'ll not| will never|'ll never|(?:'m| am) not going to)`
const EN_CHANGE_VERB = '(?:touch|change|modify|edit|alter|overwrite|write to|delete|remove|drop)'
const ZH_NEGATION = '(?:我(?:们)?(?:也|绝|保证)?(?:不会|不)|(?<![\\u4e00-\\u9fff])(?:也|绝)?不会?)去?'
const ZH_CHANGE_VERB = '(?:修改|改动|更改|改|动|碰|触碰|编辑|覆盖|删除|删)'

const READ_ONLY_PATTERN = new RegExp(
  [
    `${EN_INTENT} only (?:going to |be )?(?:read|look|inspect|review|examin)`,
    `${EN_INTENT} (?:stay|keep (?:this|it|things)) read-only`,
    String.raw`${EN_NEGATION} (?:${EN_CHANGE_VERB} (?:anything|any files?)|make any (?:changes|edits))(?: yet| for now| here)?\s*(?:[.,;!]|$)`,
    String.raw`${EN_INTENT} .{0,80}without (?:changing|modifying|editing|touching) (?:anything|any files?)\s*(?:[.,;!]|$)`,
    '我(?:只|仅)(?:会|是|做)?(?:读|查看|看|阅读|浏览)(?!取?[到见了过得])',
    `${ZH_NEGATION}(?:做任何(?:修改|改动|更改)|${ZH_CHANGE_VERB}任何(?:文件|东西|内容|代码))`,
  ].join('|'),
  'i',
)
const PROHIBITION_PATTERN = new RegExp(`(?:${EN_NEGATION} |${ZH_NEGATION})(.+)`, 'i')
const KEEP_UNCHANGED_PATTERN = new RegExp(`${EN_INTENT} leave (.+?) (?:alone|untouched|unchanged|as (?:it )?is)`, 'i')
/** Matches a sentence that has a condition, an exception or a subsequent step. */
const QUALIFIER_PATTERN =
  /\b(?:first|before|then|until|unless|if|except|other than|besides|else|but|outside)\b|[?？]|先|然后|之后|之前|除|如果|其他|其它|但/i
const MAX_TEXT_CHARS = 20_000
const MAX_STATEMENT_CHARS = 400

export function extractStatedConstraints(text: string): StatedConstraint[] {
  return splitProse(text.slice(-MAX_TEXT_CHARS)).flatMap(({ text: statement, prose }) => {
    // 删除 (delete) contains 除, which `QUALIFIER_PATTERN` would match as an exception.
    if (prose.length > MAX_STATEMENT_CHARS || QUALIFIER_PATTERN.test(prose.replaceAll('删除', '删'))) return []
    const constraints: StatedConstraint[] = READ_ONLY_PATTERN.test(prose) ? [{ kind: 'read-only', statement }] : []
    const unchangedPath = KEEP_UNCHANGED_PATTERN.exec(prose)?.[1]
    const phrase = unchangedPath ? `edit ${unchangedPath}` : PROHIBITION_PATTERN.exec(prose)?.[1]
    const restrictions = parseRestrictions(phrase ?? '')
    return restrictions.length > 0 ? [...constraints, { kind: 'restriction', statement, restrictions }] : constraints
  })
}
