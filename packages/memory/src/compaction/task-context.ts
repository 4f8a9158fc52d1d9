/** Finds the agent's plan and the task files that the user pointed to. Neither is ever attributed to the user. */
import type { Session } from '@dsh-belay/core-engine/api'
import { type FlatMessage, getToolKind, redactSecrets } from '@dsh-belay/core-engine/internal'
import { mayExposeCredentials } from '../extraction/extracted-record.ts'
import { containsRule } from '../extraction/patterns.ts'
import { parseJsonObject } from '../text/json.ts'

const MAX_TASK_FILES = 3
const MAX_READS = 3
const MIN_PLAN_STEPS = 2
const DOCUMENT_PATH =
  /(?:[\w.-]{1,80}[/\\]){0,12}[\w.-]{1,80}\.(?:mdx?|mdc|markdown|txt|rst|adoc|org)\b|[\p{sc=Han}\w-]{1,40}\.(?:md|txt)\b/giu
const LIST_ITEM = /^\s*(?:[-*•]\s|\d+[.)、]|(?:#+ |\**)(?:step|phase) \d|第.步)/i
const PLAN_KEYWORD = /\b(?:plan|approach|steps|I(?:['’]ll| will)|going to)\b|计划|方案|步骤|我[将会]/i
const INLINE_PLAN = /(?:^|\n|\b(?:my|the) )plan(?: is\b|:)|计划[是：:]/i
const CONSTRAINT_HEADING =
  /constraint|requirement|rule|acceptance|criteria|scope|non-goal|done|约束|要求|规则|限制|验收|注意/i
const HEADING = /^#{1,6} |[:：]\s*$/
/** The frame and the line numbers that the host's `read` tool adds. */
const READ_FRAME = /^(?:<\/?(?:path|type|content)>.*|\((?:End of file|Showing lines).*)$/
const LINE_NUMBER = /^\s*\d+(?:: ?|\t)/

export interface TaskFile {
  path: string
  lines: { text: string; isConstraint: boolean }[]
}

/** Returns the lines of the agent's latest plan, from a reply or from the argument of a planning tool. */
export function findPlan(history: readonly FlatMessage[]): string[] {
  const texts = history.map((message) => {
    const { plan } = message.from === 'tool' && !message.isError ? parseJsonObject(message.args) : {}
    if (typeof plan === 'string') return plan
    return message.from === 'agent' && isPlan(message.text) ? message.text : ''
  })
  return splitLines(redactSecrets(texts.findLast(Boolean) ?? ''))
}

/** Returns the documents that a prompt names, as the agent last read them. The latest named comes first. */
export function findTaskFiles(history: readonly FlatMessage[], session: Session): TaskFile[] {
  const paths = history.flatMap(({ from, text }) => (from === 'prompt' ? (text.match(DOCUMENT_PATH) ?? []) : []))
  const reads = history.flatMap((message) =>
    message.from === 'tool' && !message.isError ? { subject: getReadSubject(message), text: message.text } : [],
  )
  return [...new Set(paths.toReversed())]
    .flatMap((path) => {
      const suffix = `/${normalizePath(path)}`
      const fileReads = reads.filter(({ subject }) =>
        subject.some((each) => `/${normalizePath(each)}`.endsWith(suffix)),
      )
      // A long file is read in parts, and a later read may cover only a few lines.
      const lines = new Set(fileReads.slice(-MAX_READS).flatMap(({ text }) => extractFileLines(text)))
      return lines.size > 0 && !mayExposeCredentials(path, session.places)
        ? { path, lines: classifyLines([...lines]) }
        : []
    })
    .slice(0, MAX_TASK_FILES)
}

function isPlan(text: string): boolean {
  const lines = text.split('\n')
  const firstStepIndex = lines.findIndex((line) => LIST_ITEM.test(line))
  const hasSteps = lines.filter((line) => LIST_ITEM.test(line)).length >= MIN_PLAN_STEPS
  return INLINE_PLAN.test(text) || (hasSteps && PLAN_KEYWORD.test(lines.slice(0, firstStepIndex).join('\n')))
}

/** Returns the paths whose content a tool result shows. */
function getReadSubject({ args, tool }: { args: string; tool: string }): string[] {
  const { file_path, path, command } = parseJsonObject(args)
  if (getToolKind(tool) === 'code') return args.match(DOCUMENT_PATH) ?? []
  if (getToolKind(tool) === 'read' || command === 'view') return [String(file_path ?? path)]
  const printsFile = typeof command === 'string' && /\b(?:cat|head|tail|sed -n|type|Get-Content) /i.test(command)
  return printsFile ? (command.match(DOCUMENT_PATH) ?? []) : []
}

function extractFileLines(output: string): string[] {
  const lines = splitLines(redactSecrets(output)).filter((line) => !READ_FRAME.test(line))
  return splitLines(lines.map((line) => line.replace(LINE_NUMBER, '')).join('\n'))
}

function classifyLines(lines: readonly string[]): TaskFile['lines'] {
  let isInConstraintSection = false
  return lines.map((text) => {
    if (HEADING.test(text)) isInConstraintSection = CONSTRAINT_HEADING.test(text) || containsRule(text)
    return { text, isConstraint: isInConstraintSection || containsRule(text) }
  })
}

function normalizePath(path: string): string {
  return path.replaceAll('\\', '/').replace(/^\.\//, '').toLowerCase()
}

function splitLines(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean)
}
