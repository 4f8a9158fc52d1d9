import type { Action } from '@dsh-belay/core-engine/api'
import { z } from '@dsh-belay/core-engine/config'
import { resolvePath, toRelativePath } from '@dsh-belay/core-engine/internal'

const path = z.string().min(1)
const step = z.discriminatedUnion('op', [
  z.object({ op: z.literal('write'), path, content: z.string() }),
  z.object({ op: z.literal('edit'), path, old: z.string().min(1), new: z.string() }),
  z.object({ op: z.literal('delete'), path }),
  z.object({ op: z.literal('rename'), path, to: path }),
])
const requestSchema = z.object({ changes: z.array(step).min(1) })

export type PatchStep = z.infer<typeof step>

export interface FileState {
  content: Buffer
  executable: boolean
}

/** Parses the arguments of `proof_apply_patch`. Paths inside `workspace` become relative to it. */
export function parsePatchSteps(args: unknown, workspace: string): PatchStep[] {
  const parsed = requestSchema.safeParse(args)
  if (!parsed.success) throw new Error(`the patch is malformed: ${z.prettifyError(parsed.error)}`)
  const toWorkspacePath = (path: string) =>
    toRelativePath(workspace, resolvePath(workspace, path.replaceAll('\\', '/')))
  return parsed.data.changes.map((step) => ({
    ...step,
    path: toWorkspacePath(step.path),
    ...(step.op === 'rename' && { to: toWorkspacePath(step.to) }),
  }))
}

export function listStepPaths(steps: readonly PatchStep[]): string[] {
  return [...new Set(steps.flatMap((step) => (step.op === 'rename' ? [step.path, step.to] : [step.path])))]
}

/** Converts `step` to an action, so that other gates evaluate it like the same change from any other tool. */
export function toAction(step: PatchStep, workspace: string): Action {
  const toTarget = (path: string) => ({ kind: 'path', path: resolvePath(workspace, path) }) as const
  const target = toTarget(step.path)
  switch (step.op) {
    case 'write':
      return { kind: 'write', target, mode: 'replace', text: step.content }
    case 'edit':
      return { kind: 'write', target, mode: 'edit', edit: { oldText: step.old, newText: step.new, all: false } }
    case 'delete':
      return { kind: 'delete', target, recursive: false }
    case 'rename':
      return { kind: 'move', target, to: toTarget(step.to), overwrites: false }
  }
}

/**
 * Returns the file states that result from applying `steps` to `before`. `undefined` means that the file does not
 * exist.
 */
export function applySteps(steps: readonly PatchStep[], before: ReadonlyMap<string, FileState | undefined>) {
  const files = new Map(before)
  for (const step of steps) {
    const file = files.get(step.path)
    if (step.op === 'write')
      files.set(step.path, { content: Buffer.from(step.content), executable: file?.executable ?? false })
    else if (!file) throw new Error(`${step.path} does not exist`)
    else if (step.op === 'edit') files.set(step.path, { ...file, content: applyEdit(file.content, step) })
    else {
      if (step.op === 'rename' && files.get(step.to)) throw new Error(`${step.to} already exists`)
      files.set(step.path, undefined)
      if (step.op === 'rename') files.set(step.to, file)
    }
  }
  return files
}

/** Edits bytes, not text, so that the rest of `content` is preserved in any encoding. */
function applyEdit(content: Buffer, step: Extract<PatchStep, { op: 'edit' }>): Buffer {
  const encodeText = (text: string, crlf: boolean) => Buffer.from(crlf ? text.replace(/\r?\n/g, '\r\n') : text)
  const crlf = content.includes('\r\n') && content.includes(encodeText(step.old, true))
  const oldBytes = encodeText(step.old, crlf)
  const start = content.indexOf(oldBytes)
  if (start < 0) throw new Error(`${step.path} does not contain the old text`)
  if (content.includes(oldBytes, start + 1))
    throw new Error(`${step.path} contains the old text more than once; give more of it`)
  return Buffer.concat([
    content.subarray(0, start),
    encodeText(step.new, crlf),
    content.subarray(start + oldBytes.length),
  ])
}
