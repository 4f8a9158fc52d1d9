/**
 * Flattens Markdown into self-contained lines: list items get their heading's verb, table cells their row and column
 * labels.
 */

/** Matches a heading or introductory line for a list of planned work. */
const PLAN_HEADING =
  /\b(?:next steps?|to-?do|(?<!test )plan|order of work|goals?|targets?|criteria|requirements|checklist|remaining work|follow-ups?|definition of done|expected|make sure|ensure|before (?:merging|you)|how to|to verify|will|should|must)\b|下一步|待办|计划|目标|验收|要求|后续|确保/i
/** Matches a heading for a list of paths, such as "Files created:". */
const FILES_HEADING =
  /^(?=.*(?:file|文件))(?:files? )?(?:created|added|new|modified|deleted|removed|新增|新建|删除)(?: files?|的?文件)?[:：]?$/i
/** Matches the header of a column of past or expected values. */
const NON_CURRENT_COLUMN =
  /\b(?:before|was|old|previous|baseline|main|target|goal|expected|budget|limit|threshold|required)\b|前|原|旧|目标|预期|基线|阈值/i
/** Matches a generic column header, which is omitted from the cell's line. */
const GENERIC_COLUMN = /^(?:status|result|outcome|value|after|now|current|actual|状态|结果|数?值|现在|当前|.*后|)$/i
const SUITE_COLUMN = /^(?:(?:test )?suite|test(?: file)?s?|package|测试(?:文件|套件)?|包|范围)$/i
const COUNT_COLUMN = /^(?:pass(?:ed|ing)?|fail(?:ed|ing)?|skipped|通过|失败|跳过)$/i
const TABLE_SEPARATOR = /^\|? ?:?-+:? ?(?:\| ?:?-+:? ?)+\|?$/
const LINK = /\[[^\]\n]{1,200}]\(([^)\s]{1,500})\)/g
const BULLET = /^(?:[-*+•]|\d+[.)、])\s+(?:\[[xX]] )?/

export function* extractProseLines(text: string, { includePlans = false } = {}): Generator<string> {
  const lines = [...skipCodeFences(text)]
  let heading = ''
  let header: string[] | undefined
  for (const [index, line] of lines.entries()) {
    if (!line.includes('|')) header = undefined
    if (line === '' || TABLE_SEPARATOR.test(line) || /^(?:>|\$ |<!--|[-*+] \[ ])/.test(line)) continue
    const bullet = BULLET.exec(line)?.[0]
    const plain = line
      .slice(bullet?.length)
      .replace(/^#+ |\*\*/g, '')
      .replace(LINK, '$1')
    if (TABLE_SEPARATOR.test(lines[index + 1] ?? '')) {
      header = splitTableRow(plain)
      continue
    }
    if (!bullet && !header) heading = /^#|[:：]\**$|^\*\*.*\*\*$/.test(line) ? plain.slice(-200) : ''
    if (!includePlans && PLAN_HEADING.test(heading)) continue
    if (header) yield* flattenTableRow(splitTableRow(plain), header)
    else yield bullet ? `${/\[[xX]]/.test(bullet) ? '✅ ' : getHeadingVerb(heading)}${plain}` : plain
  }
}

function* skipCodeFences(text: string): Generator<string> {
  let fence: string | undefined
  for (const rawLine of text.split(/\r?\n/)) {
    const line = rawLine.replace(/\s+/g, ' ').trim()
    const marker = /^(?:`{3,}|~{3,})/.exec(line)?.[0]
    if (fence) {
      if (marker?.startsWith(fence)) fence = undefined
    } else if (marker) fence = marker
    else yield line
  }
}

function getHeadingVerb(heading: string): string {
  if (!FILES_HEADING.test(heading)) return ''
  return /deleted|removed|删除/i.test(heading) ? 'Deleted ' : 'Added '
}

function splitTableRow(row: string): string[] {
  return row.replace(/^\| ?| ?\|$/g, '').split(/ ?\| ?/)
}

function flattenTableRow(cells: string[], header: string[]): string[] {
  // In `| Tests | Build |` over `| ✅ | ✅ |`, the first cell is a result, not a row label.
  const hasLabel = /\p{L}/u.test(cells[0] ?? '') && !/^(?:pass|fail|ok\b|通过|失败)/i.test(cells[0] ?? '')
  const label = hasLabel ? `${cells[0]}${SUITE_COLUMN.test(header[0] ?? '') ? ' tests' : ''}` : ''
  const counts: string[] = []
  const lines = cells.flatMap((cell, index) => {
    const column = header[index] ?? ''
    if ((index === 0 && hasLabel) || NON_CURRENT_COLUMN.test(column)) return []
    if (!COUNT_COLUMN.test(column) || !/^\d+$/.test(cell))
      return `${GENERIC_COLUMN.test(column) ? label : `${label} ${column}`.trim()}: ${cell}`
    counts.push(`${cell} ${column}`)
    return []
  })
  return counts.length > 0 ? [`${label}: ${counts.join(', ')}`, ...lines] : lines
}
