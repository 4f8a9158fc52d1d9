import { getOrCreate } from '../../util/maps.ts'
import type { CommandInvocation } from '../command-invocation.ts'
import { getBaseName } from '../overlay-file-system.ts'
import type { AbstractValue } from '../values.ts'
import { analyzeUnknownProgram } from './fallback.ts'
import { indexByName, PASS, type ProgramHandler } from './handler.ts'
import { HANDLER_TABLES } from './handler-tables.ts'

let handlers: Map<string, ProgramHandler[]> | undefined

function buildHandlerIndex(): Map<string, ProgramHandler[]> {
  const index = new Map<string, ProgramHandler[]>()
  for (const table of HANDLER_TABLES) {
    for (const [name, handler] of indexByName(table)) getOrCreate(index, name, () => []).push(handler)
  }
  return index
}

function findHandlers(program: string): readonly ProgramHandler[] {
  handlers ??= buildHandlerIndex()
  return handlers.get(program) ?? handlers.get(program.replace(/^(mkfs)\..*|[\d.]{1,8}$/, '$1')) ?? []
}

export const hasHandler = (program: string) => findHandlers(program).length > 0

const BIN_DIRECTORY_PATH = /(?:^|[\\/])\.?s?bin[\\/][^\\/]+(?<!\.sh)$/
const SHELL_SCRIPT = /^(?:#!.{0,80}\b(?:ba|da|z|k)?sh\b|(?!#!)[^\0]*$)/

/** Returns the path of the known program of which `call.name`, with the content `code`, is a link or a copy. */
function findOriginalProgram(call: CommandInvocation, code: AbstractValue): string | undefined {
  const [target = call.resolveTarget(call.name)] = code.files ?? []
  const path = target.kind === 'path' ? target.path : ''
  return BIN_DIRECTORY_PATH.test(path) && hasHandler(getBaseName(path)) ? path : undefined
}

/** Analyzes a program invoked by path (`./clean.sh`) if it is a shell script or a known program. Returns whether it was. */
function tryAnalyzeScript(call: CommandInvocation): boolean {
  const { name } = call
  if (!name.text.includes('/') || (BIN_DIRECTORY_PATH.test(name.text) && hasHandler(call.program))) return false
  const code = call.loadFile(name)
  const original = hasHandler(call.program) ? undefined : findOriginalProgram(call, code)
  if (original) {
    call.runProgram([original, ...call.args])
    return true
  }
  if (!code.downloaded && !(code.text && SHELL_SCRIPT.test(code.text))) return false
  call.runScript('bash', code, { args: [name, ...call.args] })
  return true
}

/**
 * Runs the handlers registered for `call.program` until one returns something other than `PASS`; otherwise runs the
 * fallback.
 */
export function runHandlers(call: CommandInvocation): void {
  const { name, args } = call
  if (name.taint?.downloaded) {
    call.emitOpaque(name.taint)
    return
  }
  if (name.glob && /[*?[]/.test(call.program) && !name.unknown) {
    call.emitEffect({ kind: 'unresolved', why: `the program ${name.text} is named by a glob` })
    return
  }
  if (tryAnalyzeScript(call)) return
  const programHandlers = findHandlers(call.program)
  if (programHandlers.length > 0 && args.length === 1 && (args[0]?.text === '--help' || args[0]?.text === '--version'))
    return
  for (const handler of programHandlers) if (handler(call) !== PASS) return
  // Git runs `git-reset` for `git reset`, and the dashed form also works directly.
  if (call.program.startsWith('git-')) call.runProgram(['git', call.program.slice('git-'.length), ...args])
  analyzeUnknownProgram(call)
}
