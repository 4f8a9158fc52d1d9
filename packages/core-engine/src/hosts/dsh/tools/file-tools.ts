import type { CommandInvocation } from '../../../analysis/command-invocation.ts'
import { findPatchHeaders, type PatchOperation, parsePatch } from '../../../analysis/patch/parser.ts'
import {
  createToolHandler,
  MalformedArgumentError,
  startToolCall,
  type ToolArguments,
  type ToolHandler,
} from '../../../analysis/tool-handler.ts'
import { UNKNOWN_VALUE } from '../../../analysis/values.ts'
import type { PatchHunk, TextEdit } from '../../../model/effect.ts'
import type { ToolName } from './catalog.ts'

function emitOverwrite(call: CommandInvocation, path: string, text: string): void {
  call.writeTarget(call.resolveTarget(path), 'replace', { text }, { text })
}

function emitEdit(call: CommandInvocation, path: string, change: TextEdit): void {
  call.writeTarget(call.resolveTarget(path), 'edit', UNKNOWN_VALUE, { edit: change })
}

function analyzeStrReplaceEditor(call: CommandInvocation, args: ToolArguments): void {
  const [command, path] = [args.getString('command'), args.getString('path')]
  const afterLine = args.getRawValue('insert_line')
  if (command === 'view') call.readPath(path)
  else if (command === 'create') emitOverwrite(call, path, args.getString('file_text'))
  else if (command === 'str_replace') {
    emitEdit(call, path, {
      oldText: args.getString('old_str'),
      newText: args.getOptionalString('new_str') ?? '',
      all: false,
    })
  } else if (command !== 'insert')
    throw new MalformedArgumentError(`argument "command" is "${command}"; expected view, create, str_replace or insert`)
  else if (typeof afterLine !== 'number') throw new MalformedArgumentError('argument "insert_line" is not a number')
  else emitEdit(call, path, { oldText: '', newText: args.getString('new_str'), all: false, afterLine })
}

function toTextEdit(hunks: readonly PatchHunk[]): TextEdit {
  const joinLines = (side: 'oldLines' | 'newLines') => hunks.flatMap((hunk) => hunk[side]).join('\n')
  return { oldText: joinLines('oldLines'), newText: joinLines('newLines'), all: false, hunks }
}

function emitMove(call: CommandInvocation, source: string, destination: string): void {
  const [target, to] = [call.resolveTarget(source, false), call.resolveTarget(destination)]
  call.emitEffect({ kind: 'move', target, to, overwrites: true })
  if (target.kind === 'path' && to.kind === 'path') call.context.files.moveEntry(target.path, to.path)
}

function emitPatchOperations(call: CommandInvocation, operations: readonly PatchOperation[]): void {
  const lastAddIndexes = new Map(operations.flatMap(({ kind, path }, index) => (kind === 'add' ? [[path, index]] : [])))
  for (const [index, operation] of operations.entries()) {
    const { path } = operation
    if (operation.kind === 'add') emitOverwrite(call, path, operation.text)
    else if (operation.kind === 'update') {
      if (operation.destination !== undefined) emitMove(call, path, operation.destination)
      emitEdit(call, operation.destination ?? path, toTextEdit(operation.hunks))
    }
    // Deleting a file and adding it again is how a patch replaces it.
    else if ((lastAddIndexes.get(path) ?? -1) < index) call.deletePath(path, false)
  }
}

const analyzePatch: ToolHandler = (args, context, { tool }) => {
  const input = args.getString('input')
  const operations = parsePatch(input)
  const headers = operations ?? findPatchHeaders(input)
  const call = startToolCall(
    tool,
    headers.map(({ path }) => path),
    context,
  )
  if (operations) return void emitPatchOperations(call, operations)
  // The host reports the syntax error, so no approval is needed. Emit the paths, in case a newer host accepts `input`.
  call.emitOpaque()
  for (const { kind, path } of headers) {
    if (kind === 'delete') call.deletePath(path, false)
    else call.writePath(path, kind === 'add' ? 'replace' : 'edit')
  }
  return undefined
}

export const FILE_TOOL_HANDLERS: Record<ToolName<'file'>, ToolHandler> = {
  write: createToolHandler(['file_path'], (call, args) =>
    emitOverwrite(call, args.getString('file_path'), args.getString('content')),
  ),
  edit: createToolHandler(['file_path'], (call, args) => {
    const [oldText, newText] = [args.getString('old_string'), args.getString('new_string')]
    emitEdit(call, args.getString('file_path'), {
      oldText,
      newText,
      all: args.getRawValue('replace_all') === true,
      ignoresLineEndings: true,
    })
  }),
  str_replace_editor: createToolHandler(['command', 'path'], analyzeStrReplaceEditor),
  apply_patch: analyzePatch,
}
