import type { ModelRequest } from './request.ts'

export interface ToolCall {
  name: string
  /** A string is sent unchanged, so it can be invalid JSON. */
  args: object | string
  /** The script of the sub-agent that this call starts, recognised by its prompt. */
  child?: { prompt: string; steps: Step[] }
}

/** Token counts as on the wire: `input` includes `cached`. */
export interface Usage {
  input: number
  output: number
  cached?: number
}

export interface Reply {
  text?: string
  calls?: ToolCall[]
  usage?: Usage
  headers?: Record<string, string>
  /** Drops the connection after the content, before the stream's end. */
  cut?: boolean
}

export interface Fault {
  status: number
  headers?: Record<string, string>
  body?: object | string
}

/** The response to one request. A function runs when its request arrives, so it can wait or modify files. */
export type Step = Reply | Fault | ((request: ModelRequest) => Step | Promise<Step>)

export function say(text: string): Reply {
  return { text }
}

export function tool(name: string, args: object | string = {}): Reply {
  return { calls: [{ name, args }] }
}

export function bash(command: string, args: object = {}): Reply {
  return tool('bash', { command, description: 'Run a command', ...args })
}

export function read(path: string): Reply {
  return tool('read', { file_path: path })
}

export function write(path: string, content: string): Reply {
  return tool('write', { file_path: path, content })
}

export function edit(path: string, oldText: string, newText: string): Reply {
  return tool('edit', { file_path: path, old_string: oldText, new_string: newText })
}

/** `input` is a whole patch, from `*** Begin Patch` to `*** End Patch`. */
export function applyPatch(input: string): Reply {
  return tool('apply_patch', { input })
}

/** A Code Mode program. The host must run in Code Mode, where it accepts no other direct call. */
export function runCode(code: string, args: object = {}): Reply {
  return tool('run_code', { code, description: 'Run a program', ...args })
}

/** Starts a sub-agent that runs `steps`, and waits for its result. */
export function subagent(prompt: string, steps: Step[], args: object = {}): Reply {
  const call = { name: 'subagent', args: { description: 'Delegate a task', prompt, run_in_background: false, ...args } }
  return { calls: [{ ...call, child: { prompt, steps } }] }
}

/** One reply with the text and all the calls of its parts. */
export function together(...parts: Reply[]): Reply {
  return { text: parts.map((part) => part.text ?? '').join(''), calls: parts.flatMap((part) => part.calls ?? []) }
}

export function fault(status: number, options: Omit<Fault, 'status'> = {}): Fault {
  return { status, ...options }
}
