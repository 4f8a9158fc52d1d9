import { findPatchHeaders } from '../../../analysis/patch/parser.ts'
import type { CallDescription, ToolKind } from '../../../model/tool.ts'
import { excerptText } from '../../../util/text.ts'
import { getToolKind } from './catalog.ts'

const MAX_SUMMARY_LENGTH = 500
const SUBJECT_FIELDS = ['file_path', 'path', 'url', 'code', 'text', 'input']
/** A plugin's or an MCP server's tool can also run the text in `command`. */
const SOURCE_FIELDS: Partial<Record<ToolKind, string>> = {
  shell: 'command',
  code: 'code',
  patch: 'input',
  other: 'command',
}
const EDITOR_COMMAND_KINDS = new Map<unknown, ToolKind>([
  ['view', 'read'],
  ['create', 'write'],
])

export function describeCall(tool: string, args: unknown): Omit<CallDescription, 'summary'> {
  const fields = (args ?? {}) as Record<string, unknown>
  const editorKind = tool === 'str_replace_editor' ? EDITOR_COMMAND_KINDS.get(fields.command) : undefined
  const kind = editorKind ?? getToolKind(tool)
  const interactive = tool === 'terminal_send'
  const sourceField = interactive ? 'text' : SOURCE_FIELDS[kind]
  const sourceValue = sourceField === undefined ? undefined : fields[sourceField]
  return { kind, source: typeof sourceValue === 'string' ? sourceValue : undefined, interactive }
}

export function summarizeCall(tool: string, args: unknown): string {
  const { kind, source, interactive } = describeCall(tool, args)
  const commandLine = kind === 'shell' && !interactive ? source : undefined
  const summary = commandLine ?? `${tool} ${describeSubject(args, kind === 'patch' ? source : undefined)}`
  return excerptText(summary, MAX_SUMMARY_LENGTH)
}

function describeSubject(args: unknown, patch: string | undefined): string {
  if (patch !== undefined)
    return findPatchHeaders(patch)
      .map(({ kind, path }) => `${kind} ${path}`)
      .join(', ')
  const values = SUBJECT_FIELDS.map((name) => (args as Record<string, unknown> | null | undefined)?.[name])
  return values.find((value) => typeof value === 'string') ?? JSON.stringify(args) ?? ''
}
