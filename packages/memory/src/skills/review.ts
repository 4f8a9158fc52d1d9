import { formatMessage, toSingleLine } from '@dsh-belay/core-engine/internal'
import { createMemoryMessage } from '../messages.ts'
import type { SkillDraft } from '../store/skill-repository.ts'

export const MAX_SKILL_LENGTH = 16_000
const MIN_SKILL_LENGTH = 40
const MAX_DESCRIPTION_LENGTH = 500
const MAX_NAME_LENGTH = 64
const NAME = /^[a-z\d]+(?:-[a-z\d]+)*$/
const PLACEHOLDER =
  /\b(?:TODO|TBD|FIXME|XXX|CHANGEME)\b|\b[Ll]orem ipsum|[<[](?:[Yy]our|YOUR|[Ii]nsert|INSERT|[Ff]ill|placeholder)\b[^>\]\n]{0,60}[>\]]|\bYOUR_[A-Z_]+|(?<!\$)\{\{ ?[\w -]{1,40} ?\}\}|待补充|待填写/
const FENCE = /^[ \t]*(`{3,}|~{3,})[ \t]*([\w-]*)[^\n]*\n(.*?)(?:^[ \t]*\1|(?!.))/gms
const BASH = /^(?:bash|sh|zsh|shell)$/i
const TRANSCRIPT = /^(?:|console|shell-session|terminal|text|txt)$/i
const POWERSHELL = /^(?:powershell|pwsh|ps1?)$/i
const LINE_MARKER = /^\s*(?:(?:[-*+>$#]|\d+[.)])\s+)*/
const COMMAND_PREFIX = /\b(?:run|execute|type|then|with|use)\b:? |: |运行|执行|：/i

export interface Command {
  text: string
  shell: 'bash' | 'pwsh'
  /** True for a block marked as shell code. Other text may be prose, and need not parse. */
  isScript: boolean
}

/** Returns the reason why a skill must not contain `command`, or `undefined` if it may. */
export type CommandChecker = (command: Command) => Promise<string | undefined>

/** Returns the reason why the skill cannot be promoted, or `undefined`. Secrets were already redacted at staging. */
export async function findRejectionReason(
  { name, description, content }: SkillDraft,
  checkCommand: CommandChecker,
): Promise<string | undefined> {
  if (!NAME.test(name) || name.length > MAX_NAME_LENGTH)
    return formatMessage(createMemoryMessage('skill-rejection.name', { max: String(MAX_NAME_LENGTH) }))
  if (description.length > MAX_DESCRIPTION_LENGTH)
    return formatMessage(
      createMemoryMessage('skill-rejection.long-description', { max: String(MAX_DESCRIPTION_LENGTH) }),
    )
  const text = `${description}\n${content}`.replaceAll('\r\n', '\n')
  if (text.includes('[redacted]')) return formatMessage(createMemoryMessage('skill-rejection.secret'))
  const placeholder = PLACEHOLDER.exec(text)?.[0]
  if (placeholder)
    return formatMessage(createMemoryMessage('skill-rejection.placeholder', { text: toSingleLine(placeholder, 60) }))
  for (const command of extractCommands(text)) {
    const reason = await checkCommand(command)
    if (reason)
      return formatMessage(
        createMemoryMessage('skill-rejection.command', { command: toSingleLine(command.text, 80), reason }),
      )
  }
  return content.trim().length < MIN_SKILL_LENGTH
    ? formatMessage(createMemoryMessage('skill-rejection.short-content', { min: String(MIN_SKILL_LENGTH) }))
    : undefined
}

/** Extracts every possible command from `markdown`: code blocks, their lines, inline code and sentence suffixes. */
function extractCommands(markdown: string): Command[] {
  const commands: Command[] = []
  const addCommands = (shell: Command['shell'], texts: readonly string[], isScript = false) => {
    for (const text of new Set(texts)) if (text.trim()) commands.push({ text: text.trim(), shell, isScript })
  }
  const splitLines = (text: string) => text.split('\n').map((line) => line.replace(LINE_MARKER, ''))
  const prose = markdown.replace(FENCE, (_block, _fence, language: string, code: string) => {
    if (POWERSHELL.test(language)) addCommands('pwsh', [code], true)
    else if (BASH.test(language)) addCommands('bash', [code.replace(/^\$ /gm, '')], true)
    if (BASH.test(language) || TRANSCRIPT.test(language)) addCommands('bash', [...splitLines(code), code])
    return ''
  })
  addCommands('bash', prose.match(/(?<=`)[^`\n]+(?=`)/g) ?? [])
  addCommands(
    'bash',
    splitLines(prose).flatMap((line) => [line, ...line.replace(/[.。]$/, '').split(COMMAND_PREFIX)]),
  )
  return commands
}
