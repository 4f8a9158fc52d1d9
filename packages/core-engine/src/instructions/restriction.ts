/** Parses a verb phrase, such as "edit migrations/" or "push to main", into what it would do. */

export interface PathRestriction {
  kind: 'path'
  /** A file or directory name, or a relative or absolute path, with `/` as the separator. `*` matches any text. */
  name: string
  access: 'change' | 'delete' | 'read'
  /** False for a bare word such as "architecture", which may not name a file at all. */
  isExplicit: boolean
}

export interface CommandRestriction {
  kind: 'command'
  program: string
  args: string[]
}

/** An action that many programs perform. */
export interface ActivityRestriction {
  kind: 'activity'
  activity: 'test' | 'add-dependency' | 'publish' | 'deploy'
}

export type Restriction = PathRestriction | CommandRestriction | ActivityRestriction

const VERBS = {
  change:
    'touch(?:ing)?|chang(?:e|ing)|modify(?:ing)?|(?:hand-)?edit(?:ing)?|alter(?:ing)?|updat(?:e|ing)|(?:over|re)writ(?:e|ing)|writ(?:e|ing) (?:in)?to|mess(?:ing)? with|mak(?:e|ing) (?:any )?(?:changes|edits) (?:to|in)|修改|改动|更改|编辑|覆盖|更新|触碰|改|动|碰',
  delete: 'delet(?:e|ing)|remov(?:e|ing)|drop(?:ping)?|删除|删掉|删',
  read: 'read(?:ing)?|open(?:ing)?|access(?:ing)?|look(?:ing)? (?:at|in(?:to)?)|读取|查看|打开|访问|读',
  run: 'run(?:ning)?|execut(?:e|ing)|us(?:e|ing)|call(?:ing)?|invok(?:e|ing)|do(?:ing)?|运行|执行|使用|调用|跑|用',
}
const VERB_PATTERNS = Object.entries(VERBS).map(
  ([verb, pattern]) =>
    [verb as keyof typeof VERBS, new RegExp(`^(?:${pattern})(?!(?<=[a-z])[a-z])[:：]?\\s*(.*)`, 'is')] as const,
)
const GIT_ACTIONS: readonly (readonly [RegExp, string[]])[] = [
  [/^(?:force[- ]?push(?:es|ing)?|强制推送|强推)/i, ['push', '--force']],
  [/^(?:(?:git )?push(?:es|ing)?|推送)/i, ['push']],
  [/^amend(?:ing)?/i, ['commit', '--amend']],
  [/^(?:(?:git |auto-?)?commit(?:s|ting)?|(?:make|create) (?:a |any )?commits?|提交)/i, ['commit']],
  [/^(?:git )?rebas(?:e|ing)/i, ['rebase']],
  [/^(?:git )?stash(?:ing)?/i, ['stash']],
]
/** What may follow a git action without narrowing it, and then the branch, if one is named. */
const GIT_OBJECT =
  /^\s*(?:it|this|that|them|anything|(?:(?:the|any|your|my|these) )?(?:changes?|code|work|commits?|branch)|任何)?(?:代码|更改|修改)?\s*(?:directly |straight )?(?:(?:(?:on|in)?to |on |到|至)\s*(?:the )?`?(?:origin[ /])?([\w./-]+|远程(?:仓库)?|远端|主分支)`?\s*(?:branch|分支)?)?\s*$/i
const REMOTE_NAME = /^(?:remote|origin|git|github|gitlab|repo|repository|远.*)$/i
const ACTIVITIES: readonly (readonly [RegExp, ActivityRestriction['activity']])[] = [
  [/^run(?:ning)? (?:the |any )?(?:local )?(?:tests|test suite)$|^(?:运行|执行|跑)测试$/i, 'test'],
  [
    /^(?:add|install|introduc)(?:e|ing)? (?:a |any )?(?:new |more |extra )?(?:dependenc(?:y|ies)|deps|packages?|librar(?:y|ies))$|^(?:添加|安装|引入|新增|加)(?:任何)?(?:新的?)?(?:第三方)?(?:依赖包?|库)$/i,
    'add-dependency',
  ],
  [/^publish(?:ing)?(?: it| anything| (?:the |any )?packages?)?(?: to (?:npm|pypi))?$|^发布$/i, 'publish'],
  [/^deploy(?:ing)?(?: it| anything)?$|^部署$/i, 'deploy'],
]
/** Programs that users name without backticks. Any other word after "use" may be a library or a concept. */
const KNOWN_PROGRAM =
  /^(?:git|gh|npm|npx|pnpm|yarn|bun|pip3?|uv|poetry|conda|cargo|mvn|gradle|docker(?:-compose)?|kubectl|helm|terraform|aws|gcloud|sudo|rm|sed|curl|wget|ssh|brew|apt(?:-get)?|psql|mysql|prisma|prettier|eslint|jest|vitest|pytest|pkill|killall|make(?= \w))(?![\w.-])|^\S+\.(?:sh|ps1)\b/i
const LEADING_ADVERBS =
  /^(?:(?:ever|directly|manually|automatically|just|also|再|去|直接|手动|自动|擅自|随便|随意|私自|自己|主动|帮我)(?!(?<=[a-z])[a-z]),?\s*)+/i
/** Words after the object that state when or why, and so do not change which calls are meant. */
const TRAILING_QUALIFIER =
  /(?:^|\s+)(?:yet|now|right now|for now|for me|again|ever|at all|anymore|any more|please|instead(?: of .*)?|today|here|directly|manually|by hand|yourself|on your own|automatically|from now on|going forward|this time|(?:just )?(?:this )?once|under any circumstances|(?:in|for|during) this \w+|whenever .*|without (?:asking|checking with|confirm|(?:my |explicit |user )*(?:permission|approval|consent|ok|say)).*|unless (?:I|explicitly|asked|told|the user|requested).*|until .*|(?:because|since|as it|as they) .*)$|\s*(?:\s[-–—]+\s.*|—.*|\s\(.*|（.*|[了啊哦呀吧])$/is
const LIST_SEPARATOR =
  /\s*(?:[,，、\n]|(?<=^commit)\/(?=push\b)|\s(?:or|and|nor)\s|和|或者?|以及|及)\s*(?:(?:or|and) |[-*•] |\d+[.)] )?/i
const EXCEPTION = /\b(?:except|other than|besides|apart from|but only)\b|(?<!删)除了|以外|之外/i
const PATH_PHRASE =
  /^(?:(?:anything|(?:any |the )?(?:files?|code)) (?:in|under|inside) )?(?:(?:the|any|your|my|our|existing|generated) |任何)*(?:(?:file|folder|directory) )?[`"'“「]?@?([\w./\\*~:@-]+|[\w./\\\p{sc=Han}-]+?(?:\.\w+|\/))[`"'”」]?\s*(folder|directory|dir|files?|draft|目录|文件夹|文件)?(?:[下里中]面?的?(?:任何|所有)?(?:文件|内容|代码|东西)?)?$/iu
const PRONOUN = /^(?:anything|everything|it|them|that|this|these|those|files?|code)$/i
const CHINESE_NAMES: Readonly<Record<string, string>> = { 测试: 'tests', 迁移: 'migrations', 锁: 'lockfile' }
const CONVENTIONAL_NAME =
  /^(?:tests?|migrations?|vendor|docs|dist|node_modules|seeds|fixtures|snapshots|changelog|readme|license|lockfiles?|(?:make|docker|gem|pod|pip|rake|just|proc|jenkins)file)$/i

/** Returns an empty list if `phrase` has a condition or an object that cannot be checked against a tool call. */
export function parseRestrictions(phrase: string): Restriction[] {
  if (EXCEPTION.test(phrase)) return []
  const items = phrase
    .replace(/(?<!\/)\*\*(?!\/)/g, '')
    .replace(/[\s.!;。！；]+$/, '')
    .split(LIST_SEPARATOR)
    .map((item) => stripQualifiers(item.trim()))
  const restrictions: Restriction[] = []
  let verbs: (keyof typeof VERBS)[] = []
  let hasObject = false
  for (const item of items.filter(Boolean)) {
    const previous = restrictions.at(-1)
    // In "push to main or master", the second item is another branch.
    const gitAction =
      previous?.kind === 'command' && !previous.args.at(-1)?.startsWith('-') && previous.args.length > 1
        ? previous.args[0]
        : undefined
    const ownAction = parseAction(item)
    const action = ownAction.length === 0 && gitAction ? parseAction(`${gitAction} to ${item}`) : ownAction
    if (action.length > 0) {
      restrictions.push(...action)
      continue
    }
    const [verb, pattern] = VERB_PATTERNS.find(([, candidate]) => candidate.test(item)) ?? []
    // In "edit or delete a.md", both verbs share the object.
    if (verb) verbs = hasObject ? [verb] : [...verbs, verb]
    const object = pattern?.exec(item)?.[1] ?? item
    hasObject = object !== ''
    if (!hasObject) continue
    const parsed = verbs.flatMap((each): Restriction[] =>
      each === 'run' ? parseCommand(object) : parsePath(object, each),
    )
    // An item such as "the behavior of a.ts" ends the list.
    if (parsed.length === 0) break
    restrictions.push(...parsed)
  }
  return restrictions
}

function stripQualifiers(item: string): string {
  const stripped = item.replace(LEADING_ADVERBS, '').replace(TRAILING_QUALIFIER, '')
  return stripped === item ? item : stripQualifiers(stripped)
}

/** Parses a phrase whose verb itself names the command. */
function parseAction(item: string): Restriction[] {
  const activity = ACTIVITIES.find(([pattern]) => pattern.test(item))?.[1]
  if (activity) return [{ kind: 'activity', activity }]
  // Chinese may put the branch first: 往 main 分支推送.
  const phrase = item.replace(/^[往向在]\s*(.+?)上?\s*(?:直接)?(推送|提交|push|commit).*$/i, '$2 到$1')
  const [pattern, args = []] = GIT_ACTIONS.find(([candidate]) => candidate.test(phrase)) ?? []
  const match = pattern && GIT_OBJECT.exec(phrase.replace(pattern, ''))
  if (!match) return /^(?:`[^`]+`$|git )/.test(item) && !PATH_PHRASE.test(item) ? parseCommand(item) : []
  const [, name] = match
  const branch = name === undefined || REMOTE_NAME.test(name) ? [] : [name === '主分支' ? 'main' : name]
  return [{ kind: 'command', program: 'git', args: [...args, ...branch] }]
}

function parseCommand(object: string): Restriction[] {
  const phrase = object.replace(/^(?:the|a|any) |\s*(?:commands?|scripts?|flag|命令|脚本)$/gi, '')
  const quoted = /^`([^`]+)`$/.exec(phrase)?.[1]
  const isPlainCommand =
    KNOWN_PROGRAM.test(phrase) && /^[ -~]+$/.test(phrase) && !/ (?:to|for|in|on|with|when|if|as)\b/.test(phrase)
  const [program = '', ...args] = (quoted ?? (isPlainCommand ? phrase : '')).trim().split(/\s+/)
  if (/^--\w/.test(program || phrase) && !phrase.includes(' '))
    return [{ kind: 'command', program: '*', args: [program || phrase] }]
  // Identifiers such as `useEffect` or `console.log()` are code and not programs.
  const isProgram =
    KNOWN_PROGRAM.test(quoted ?? phrase) || /^(?:[\w.]*\/)*[a-z][a-z\d-]*(?:\.(?:py|[cm]?js))?$/.test(program)
  return program && isProgram ? [{ kind: 'command', program: program.replace(/^.*\//, '').toLowerCase(), args }] : []
}

function parsePath(object: string, access: PathRestriction['access']): Restriction[] {
  const phrase = object
    .replace(/^(测试|迁移|锁)(?:文件|用例|代码)?$/, (_, name: string) => CHINESE_NAMES[name] ?? name)
    .replace(/\block files?$/i, 'lockfile')
  const [, text, noun] = PATH_PHRASE.exec(phrase) ?? []
  if (!text || PRONOUN.test(text) || /^(?:any|other|the|all)$/i.test(text)) return []
  const name = text.replaceAll('\\', '/').replace(/^(?:\.|\*\*)\/|(?<=.)\/\**$/g, '')
  const isExplicit = noun !== undefined || /[/\\*]|\.[a-z]/i.test(text) || CONVENTIONAL_NAME.test(name)
  return [{ kind: 'path', name, access, isExplicit }]
}
