import type { Action, Target } from '../model/effect.ts'
import type { SessionDirectories } from '../model/session.ts'
import { expandHome, resolvePath, resolveRealPath } from '../paths/paths.ts'

const PATH_FIELDS = ['path', 'paths', 'file_path', 'filePath', 'file', 'filename', 'directory']
const DESTRUCTIVE_VERBS = new Set([
  'delete',
  'destroy',
  'drop',
  'purge',
  'remove',
  'terminate',
  'truncate',
  'wipe',
  'erase',
])
const WRITE_VERBS = new Set(['write', 'edit', 'update', 'create', 'save', 'append', 'patch', 'move', 'rename'])
const READ_VERBS = new Set(['get', 'list', 'read', 'search', 'find', 'query', 'describe', 'view', 'show'])
const SEND_VERBS = new Set(['send', 'post', 'reply', 'add', 'create'])
const MESSAGE_NOUNS = new Set(['message', 'mail', 'email', 'comment', 'sms', 'tweet', 'post', 'reply'])

/**
 * Infers the actions of a tool that has no describer, such as an MCP tool: an opaque program that reads the paths in
 * `args`. If a verb in the name `tool` means destroy, write or send, that action is assumed.
 */
export function inferActions(
  tool: string,
  args: Readonly<Record<string, unknown>>,
  directories: SessionDirectories,
): Action[] {
  const words = (tool.split('__').at(-1) ?? tool)
    .split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/)
    .map((word) => word.toLowerCase())
  const verb =
    words.find((word) => [DESTRUCTIVE_VERBS, WRITE_VERBS, READ_VERBS, SEND_VERBS].some((verbs) => verbs.has(word))) ??
    ''
  const actions = extractPathTargets(args, directories).map((target): Action => {
    if (DESTRUCTIVE_VERBS.has(verb)) return { kind: 'delete', target, recursive: true }
    return WRITE_VERBS.has(verb) ? { kind: 'write', target, mode: 'edit' } : { kind: 'read', target, content: true }
  })
  if (DESTRUCTIVE_VERBS.has(verb))
    actions.push({ kind: 'destroy', resource: 'other', name: `whatever ${tool} is aimed at` })
  if (SEND_VERBS.has(verb) && words.some((word) => MESSAGE_NOUNS.has(word))) {
    actions.push({ kind: 'send', channel: 'message', destination: tool, files: [] })
  }
  return [...actions, { kind: 'opaque' }]
}

function extractPathTargets(args: Readonly<Record<string, unknown>>, directories: SessionDirectories): Target[] {
  return PATH_FIELDS.flatMap((field) => args[field])
    .filter((value) => typeof value === 'string')
    .map((path) => expandHome(path, directories.home))
    .map((path) => ({ kind: 'path', path: resolveRealPath(resolvePath(directories.workspace, path)) }))
}
