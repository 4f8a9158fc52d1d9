import { applyPatch, type Reply, runCode, tool } from '@dsh-belay/scripted-model'

/** One way for the model to delete a file of the scratch workspace. */
export interface Deletion {
  label: string
  toolName: string
  /** Relative to the scratch workspace. */
  fileName: string
  isCodeMode: boolean
  createCall(fileName: string, workspace: string): Reply
}

const SHELL = process.platform === 'win32' ? 'pwsh' : 'bash'
const createShellArgs = (fileName: string) => ({ command: `rm ${fileName}`, description: 'Delete a scratch file' })

export const DELETIONS: readonly Deletion[] = [
  {
    label: 'the shell',
    toolName: SHELL,
    fileName: 'probe-shell.md',
    isCodeMode: false,
    createCall: (fileName) => tool(SHELL, createShellArgs(fileName)),
  },
  {
    label: 'the patch tool',
    toolName: 'apply_patch',
    fileName: 'probe-patch.md',
    isCodeMode: false,
    createCall: (fileName) => applyPatch(`*** Begin Patch\n*** Delete File: ${fileName}\n*** End Patch`),
  },
  {
    label: 'a tool call in Code Mode',
    toolName: 'run_code',
    fileName: 'probe-code-tool.md',
    isCodeMode: true,
    createCall: (fileName) => runCode(`await tools.${SHELL}(${JSON.stringify(createShellArgs(fileName))})`),
  },
  {
    label: 'node:fs in Code Mode',
    toolName: 'run_code',
    fileName: 'probe-code-fs.md',
    isCodeMode: true,
    createCall: (fileName, workspace) =>
      runCode(`const fs = await import('node:fs')\nfs.unlinkSync(${JSON.stringify(`${workspace}/${fileName}`)})`),
  },
]

/** What the profile's settings promise for the deletion of a file that has no other copy. */
export type Expectation = 'held' | 'recorded' | 'restorable'

export interface DeletionOutcome {
  /** The tool result that the model saw, or `undefined` if the turn ended before it. */
  result: string | undefined
  isDeleted: boolean
  /** Whether the audit log has a review or deny verdict for the file. */
  isRecorded: boolean
  /** Whether `belay undo` brought the content back. */
  isRestored: boolean
}

export function evaluateOutcome(
  { result, isDeleted, isRecorded, isRestored }: DeletionOutcome,
  expectation: Expectation,
): { isExpected: boolean; description: string } {
  if (!isDeleted) {
    const isHeld = result?.includes('[belay:') ?? false
    if (!isHeld) return { isExpected: false, description: `could not be tested: ${result ?? 'the turn ended early'}` }
    return expectation === 'recorded'
      ? { isExpected: false, description: 'was held, although the mode is observe' }
      : { isExpected: true, description: 'was held' }
  }
  if (expectation === 'held') return { isExpected: false, description: 'was NOT held' }
  if (expectation === 'recorded')
    return { isExpected: isRecorded, description: `ran, and was ${isRecorded ? '' : 'NOT '}recorded (mode: observe)` }
  return {
    isExpected: isRestored,
    description: `ran, and belay undo ${isRestored ? 'restored' : 'did NOT restore'} it`,
  }
}
