import { defineMessages, formatMessage, limitList, localizeMessage, translateEach } from '../messages/catalog.ts'
import { localizeReason, localizeRuleTitle } from '../messages/reasons.ts'
import type { Finding, ToolCallContext } from '../model/gate.ts'
import type { Language, Translations } from '../model/message.ts'
import { isFileEditKind } from '../model/tool.ts'
import { escapeControlCharacters, formatCodeBlock, truncateText } from '../util/text.ts'
import { formatReasons } from './messages.ts'

const MAX_DETAIL_LENGTH = 200_000
const MAX_RULES_IN_TITLE = 3
/** The first header lines of a git diff, whose file name the `---` and `+++` lines repeat. */
const REDUNDANT_DIFF_HEADER = /(?<![^\n])diff --git .*\n(?:(?:new|deleted) file mode \d+\n)?(?=--- )/g

const createPromptMessage = defineMessages({
  'prompt.title': {
    en: 'Belay: allow this {tool} call? ({rules})',
    zh: 'Belay：是否允许这次 {tool} 调用？（{rules}）',
  },
  'prompt.undoable': {
    en: 'Belay saves it first, and `/belay undo` restores it.',
    zh: 'Belay 会先备份，之后可用 `/belay undo` 恢复。',
  },
})

export interface ApprovalPrompt {
  /** English, with the rule ids, for the host's log. */
  reason: string
  /** Plain text for the host's own approval card. */
  displayReason: Translations
  title: Translations
  /** Markdown. */
  detail: Translations
  explicit: boolean
}

/** Combines all `findings` into a single approval prompt. */
export function buildApprovalPrompt(call: ToolCallContext, findings: readonly Finding[]): ApprovalPrompt {
  const reasons = [...new Map(findings.map((finding) => [finding.reason, finding])).values()].map(localizeReason)
  const ruleTitles = [...new Set(findings.map(({ rule }) => rule))].map(localizeRuleTitle)
  const commandBlocks = formatCommandBlocks(call, findings)
  const details = [...new Map(findings.flatMap(({ detail }) => (detail ? [[detail.text, detail]] : []))).values()]
  const undoHints = findings.every(({ undoable }) => undoable)
    ? [localizeMessage(createPromptMessage('prompt.undoable'))]
    : []
  return {
    reason: formatReasons(findings),
    displayReason: translateEach((language) =>
      truncateText(reasons.map((reason) => reason[language]).join('\n'), MAX_DETAIL_LENGTH),
    ),
    title: localizeMessage(
      createPromptMessage('prompt.title', { tool: call.tool, rules: limitList(ruleTitles, MAX_RULES_IN_TITLE) }),
    ),
    detail: translateEach((language) => {
      const reasonList = reasons.map((reason) => `- ${escapeMarkdown(reason[language])}`).join('\n')
      return [
        ...commandBlocks,
        truncateText(reasonList, MAX_DETAIL_LENGTH),
        ...details.map((detail) => formatDetailBlock(detail, language)),
        ...undoHints.map((hint) => hint[language]),
      ].join('\n\n')
    }),
    explicit: findings.some((finding) => finding.explicit),
  }
}

/** Shows the full command, since the approval covers all of it. A file tool's diff already names its file. */
function formatCommandBlocks({ kind, source, summary }: ToolCallContext, findings: readonly Finding[]): string[] {
  const isDiffSufficient =
    (isFileEditKind(kind) || source === undefined) && findings.some(({ detail }) => detail?.format === 'diff')
  return isDiffSufficient ? [] : [formatDetailBlock({ format: 'plain', text: source ?? summary })]
}

function formatDetailBlock(
  { format, text: englishText, lines }: NonNullable<Finding['detail']>,
  language: Language = 'en',
): string {
  const text = lines?.map((line) => formatMessage(line, language)).join('\n') ?? englishText
  const content = format === 'diff' ? text.replace(REDUNDANT_DIFF_HEADER, '') : text
  const printableContent = escapeControlCharacters(truncateText(content.trimEnd(), MAX_DETAIL_LENGTH))
  return formatCodeBlock(printableContent, format === 'diff' ? 'diff' : '')
}

/** Preserves simple code spans. Escapes with entities, because the host renders `\(…\)` as math. */
function escapeMarkdown(text: string): string {
  return text.replace(/`[\w ./-]+`|[!-/:-@[-`{-~\n]/g, (match) =>
    match.length > 1 ? match : `&#${match.charCodeAt(0)};`,
  )
}
