/** The names and kinds of DSH's own tools. Commands load it without the analyzer. */

import type { ToolKind } from '../../../model/tool.ts'

/** Grouped by how the analyzer derives their effects. */
const TOOL_NAMES = {
  /** Runs command text. */
  shell: ['bash', 'pwsh', 'terminal_send'],
  /** Modifies files; the arguments fully determine the change. */
  file: ['write', 'edit', 'str_replace_editor', 'apply_patch'],
  /** Runs the TypeScript program in its `code` argument. */
  code: ['run_code', 'cua_run_code'],
  /** Has effects that cannot be derived from its arguments. */
  opaque: [
    'subagent_oar',
    'cua',
    'stagehand_act',
    'enter_worktree',
    'im_read_file',
    'workflow',
    'cordis_define',
    'cordis_run',
    'cordis_stop',
    'cordis_undefine',
  ],
  /** Reads, fetches, sends or manages something that its arguments name. */
  other: [
    'read',
    'read_image',
    'glob',
    'grep',
    'lsp',
    'document_convert',
    'document_recalculate',
    'document_render',
    'web_fetch',
    'read_mcp_resource',
    'stagehand_navigate',
    'stagehand_tabs',
    'im_send',
    'im_reply',
    'im_send_file',
    'plugin_manager',
    'schedule_edit',
  ],
  /** Only queries, or changes the host's own session state. A sub-agent's calls are evaluated as it makes them. */
  inert: [
    'subagent',
    'subagent_fork',
    'ralph',
    'send_message',
    'interrupt_agent',
    'list_agents',
    'wait_agent',
    'list_subagent_models',
    'report',
    'structured_output',
    'job_kill',
    'job_list',
    'job_output',
    'todo_write',
    'create_goal',
    'get_goal',
    'update_goal',
    'team_task_create',
    'team_task_get',
    'team_task_list',
    'team_task_update',
    'timeline_pull',
    'timeline_read',
    'timeline_reply',
    'timeline_tasks',
    'timeline_tree',
    'schedule_create',
    'schedule_delete',
    'schedule_list',
    'schedule_view',
    'ask_user_question',
    'exit_plan_mode',
    'present',
    'skill',
    'load_workspace_dependencies',
    'web_search',
    'cordis_inspect',
    'cordis_inspect_list',
    'cordis_inspect_query',
    'cordis_inspect_self',
    'plugin_market',
    'terminal_open',
    'terminal_read',
    'terminal_list',
    'terminal_signal',
    'terminal_close',
    'user_terminal_list',
    'user_terminal_read',
    'list_host',
    'change_host',
    'exit_worktree',
    'list_session',
    'list_workspace',
    'session_search',
    'session_trace',
    'session_send_message',
    'session_event_read',
    'session_event_search',
    'session_event_trace',
    'im_history',
    'im_members',
    'im_read',
    'im_read_image',
    'list_mcp_resources',
    'list_mcp_resource_templates',
    'stagehand_extract',
    'stagehand_observe',
    'stagehand_screenshot',
  ],
} as const

export type ToolGroup = keyof typeof TOOL_NAMES
export type ToolName<Group extends ToolGroup> = (typeof TOOL_NAMES)[Group][number]

const NAMES_BY_KIND: Record<Exclude<ToolKind, 'other'>, readonly ToolName<ToolGroup>[]> = {
  shell: TOOL_NAMES.shell,
  code: TOOL_NAMES.code,
  read: ['read', 'read_image'],
  write: ['write'],
  edit: ['edit', 'str_replace_editor'],
  patch: ['apply_patch'],
  search: ['glob', 'grep'],
  fetch: ['web_fetch'],
  question: ['ask_user_question'],
  todo: ['todo_write'],
  wait: ['wait_agent', 'terminal_read'],
}

function indexByName<Key extends string>(table: Record<Key, readonly string[]>): Map<string, Key> {
  return new Map((Object.keys(table) as Key[]).flatMap((key) => table[key].map((name) => [name, key] as const)))
}

const GROUP_BY_NAME = indexByName(TOOL_NAMES)
const KIND_BY_NAME = indexByName(NAMES_BY_KIND)

/** `undefined` for a tool that is not DSH's own, such as an MCP server's or a plugin's. */
export function getToolGroup(name: string): ToolGroup | undefined {
  return GROUP_BY_NAME.get(name)
}

/** For a call, use `call.kind`, which also depends on the arguments. */
export function getToolKind(name: string): ToolKind {
  return KIND_BY_NAME.get(name) ?? 'other'
}

export function isKnownTool(name: string): boolean {
  return GROUP_BY_NAME.has(name)
}
