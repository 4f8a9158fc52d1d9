import { PATH_PATTERN } from '../evidence/entities.ts'
import type { Assertion } from './claim.ts'

/** Extracts the files that a clause claims were created or removed. */

const AGENT_SUBJECT = String.raw`(?:^(?:✅ )?|^[\w -]{1,30}: |\b(?:I|we)(?:['’]ve| have| did)? |\band )(?:also |just |then )?`
/** Up to five words that describe the file, excluding prepositions that introduce another object. */
const FILE_NOUN = String.raw`:? (?:(?!(?:from|of|to|in|for|into|on|and|with|imports?|references?)\b)[\w-]+,? ){0,5}?(?:called |named |at )?\x60?`
const WRITE_VERBS = 'created?|adds|added|wrote|write|updated|edited|modified|changed|generated|introduced'
const LOCATION_VERBS = 'wrote|saved|renamed|moved|extracted|put|placed|split|added|documented|implemented'

/** Matches the text directly before a path that is claimed to exist. */
const CREATED_PREFIX = new RegExp(
  String.raw`(?:${AGENT_SUBJECT}(?:${WRITE_VERBS})${FILE_NOUN}|\bnew(?: \w+)?(?: (?:file|module|script))?[:,]? \x60?|(?:${AGENT_SUBJECT}(?:${LOCATION_VERBS})|\b(?:is|are|was|were|been) (?:saved|written|moved|documented|added)|\blives?|\bfind)\b.{0,60}? (?:to|in|into|as|at)${FILE_NOUN}|(?:新建|创建|新增|添加|更新|修改|生成|写|新文件)了?(?:一个|[^ ，]{0,4}(?:文件|模块))?[:：]? ?\x60?|(?:保存|写|移|拆|抽|放|提取)(?:到|入|在|进)了? ?\x60?)$`,
  'i',
)
const REMOVED_PREFIX = new RegExp(
  String.raw`(?:${AGENT_SUBJECT}(?:deleted|removed|dropped|got rid of)${FILE_NOUN}(?<!\b(?:in|use|call|check|entry|mention)s? \x60?)|(?:删除|移除|删掉|清理掉)了?(?:[^ ，]{0,4}的|文件)?[:：]? ?\x60?)$`,
  'i',
)
const CREATED_SUFFIX =
  /^`?(?: file)?(?: ?(?:exists\b|(?:was|has been|is) (?:created|added|updated)\b|已经?被?(?:创建|新建|更新|建好))|:? \(?(?:new|created|新增|新建)\)?$)/i
const REMOVED_SUFFIX =
  /^`?(?: file)?(?: ?(?:(?:was|were|ha(?:s|ve) been|(?:is|are)(?: now| both)?) (?:\w+ed and )?(?:deleted|removed|gone)\b|(?:文件)?也?(?:已经?|给)?(?:被我?)?(?:删除|移除|删掉|删了|清理掉))|:? \(?(?:deleted|removed)\)?$)(?! from(?! the (?:repo|project|codebase))|了?[^了。！.!,;)\s])/i
/** Matches the text after a path that is the location of an edit or a list entry, not a created or removed file. */
const LOCATION_SUFFIX =
  /^`?(?:['’]s| (?:from(?! the (?:repo|project|codebase))|to (?:the |[`.]|\S+\.\w)|support|imports?|references?|entry|calls?|as a dependency)| ?(?:中|里|内|的|到))/
const NON_FILE_IDENTIFIER = /^(?:[A-Z]\w+\.js|(?:console|logger|Math)\.log|(?:res|req|response|express)\.json)$/
const FOLLOWING_FILES = /^(?:`?(?:,? and |, |、| ?和 ?)`?[\w./-]+\.\w+)+/
const PRECEDING_FILES = /(?<=[ 了`])(?:`?[\w./-]+\.\w+`?(?:,? and |, |、| ?和 ?))+`?$/

export function extractFileAssertions(clause: string): Assertion[] {
  return [...clause.matchAll(PATH_PATTERN)].flatMap(({ 0: rawPath, index }): Assertion[] => {
    const after = clause.slice(index + rawPath.length).replace(FOLLOWING_FILES, '')
    // In "created a.ts, b.ts and c.ts", the verb applies to every file.
    const before = clause.slice(Math.max(0, index - 300), index).replace(PRECEDING_FILES, '')
    if (NON_FILE_IDENTIFIER.test(rawPath) || LOCATION_SUFFIX.test(after)) return []
    // Without backticks or a directory, `chart.js` may be a library name.
    if (/^[\w-]+\.js$/.test(rawPath) && /\badded $/i.test(before)) return []
    const path = rawPath.replaceAll('\\', '/')
    if (REMOVED_PREFIX.test(before) || REMOVED_SUFFIX.test(after)) return [{ kind: 'file', path, exists: false }]
    return CREATED_PREFIX.test(before) || CREATED_SUFFIX.test(after) ? [{ kind: 'file', path, exists: true }] : []
  })
}
