import type { CommandInvocation } from '../../../analysis/command-invocation.ts'
import { createToolHandler, type ToolArguments, type ToolHandler } from '../../../analysis/tool-handler.ts'
import type { ToolName } from './catalog.ts'

function analyzeGrep(call: CommandInvocation, args: ToolArguments): void {
  const [path, include] = [args.getOptionalString('path') || '.', args.getOptionalString('include')]
  const target = call.resolveTarget(path)
  if (!include || target.kind !== 'path' || call.getEntryKind(path) === 'file') call.readPath(path, true)
  else
    call.emitEffect({ kind: 'read', target: { kind: 'glob', path: target.path, glob: `**/${include}` }, content: true })
}

function analyzePluginManager(call: CommandInvocation, args: ToolArguments): void {
  const [action, target = ''] = [args.getString('action'), args.getOptionalString('target')]
  if (/^(?:list|get|inspect|status)/.test(action)) return
  const enables = action.startsWith('set_') && args.getRawValue('enabled') === true
  if (/belay/i.test(target) && !enables) call.emitEffect({ kind: 'tamper', how: `${action} ${target}` })
  else call.emitOpaque()
}

/** A browser and an MCP server can both open a `file:` URL. */
function emitUrlAccess(call: CommandInvocation, url: string | undefined): void {
  if (url === undefined) return
  const parsed = URL.parse(url)
  if (parsed?.protocol === 'file:') call.readPath(decodeURIComponent(parsed.pathname).replace(/^\/(?=[A-Za-z]:)/, ''))
  else call.emitEffect({ kind: 'fetch', url })
}

const formatChat = (args: ToolArguments) => `IM chat ${args.getOptionalString('chat') ?? 'of this session'}`
const createReadHandler = (field: string) =>
  createToolHandler([field], (call, args) => call.readPath({ text: args.getString(field) }))
const analyzeChatMessage = createToolHandler(['chat'], (call, args) => call.emitSend('message', formatChat(args)))

export const OTHER_TOOL_HANDLERS: Record<ToolName<'other'>, ToolHandler> = {
  read: createReadHandler('file_path'),
  read_image: createReadHandler('file_path'),
  lsp: createReadHandler('file_path'),
  // Their output goes to a temporary store of the host, from which the agent copies it with the shell.
  document_convert: createReadHandler('input'),
  document_recalculate: createReadHandler('input'),
  document_render: createReadHandler('input'),
  glob: createToolHandler(['pattern', 'path'], (call, args) =>
    call.listPath(args.getOptionalString('path') || '.', true),
  ),
  grep: createToolHandler(['pattern', 'path'], analyzeGrep),
  web_fetch: createToolHandler(['url'], (call, args) => call.emitEffect({ kind: 'fetch', url: args.getString('url') })),
  plugin_manager: createToolHandler(['action', 'target'], analyzePluginManager),
  read_mcp_resource: createToolHandler(['server', 'uri'], (call, args) => emitUrlAccess(call, args.getString('uri'))),
  stagehand_navigate: createToolHandler(['url'], (call, args) => emitUrlAccess(call, args.getString('url'))),
  stagehand_tabs: createToolHandler(['action', 'url'], (call, args) =>
    emitUrlAccess(call, args.getOptionalString('url')),
  ),
  im_send: analyzeChatMessage,
  im_reply: analyzeChatMessage,
  im_send_file: createToolHandler(['chat', 'path'], (call, args) => {
    call.emitSend('upload', formatChat(args), { files: [call.resolveTarget(args.getString('path'))] })
  }),
  // This tool can delete the tasks of any session, and checkpoints do not cover them.
  schedule_edit: createToolHandler(['action', 'id'], (call, args) => {
    if (args.getString('action') !== 'delete') return
    call.emitEffect({ kind: 'destroy', resource: 'other', name: `the scheduled task ${args.getString('id')}` })
  }),
}
