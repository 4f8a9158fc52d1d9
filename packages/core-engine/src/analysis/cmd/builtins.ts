import type { CommandInvocation } from '../command-invocation.ts'
import { ignoreProgram, indexByName, type ProgramHandler } from '../programs/handler.ts'
import { type Arg, concatValues, joinArgs } from '../values.ts'
import { resolveWindowsPath } from '../windows-paths.ts'

const SWITCHES = /^(?:\/[a-z?-]{1,8}(?::[^/]*)?)+$/i

/** Splits Windows arguments into case-insensitive switches (`/s /q` or `/s/q`) and operands. */
export function parseSwitches(call: CommandInvocation): { has(name: string): boolean; operands: Arg[] } {
  const switches = call.args.flatMap(({ text }) => (SWITCHES.test(text) ? text.toLowerCase().split('/') : []))
  return {
    has: (name) => switches.some((word) => word.split(':')[0] === name),
    operands: call.args.filter(({ text }) => !SWITCHES.test(text)),
  }
}

/** cmd has no bracket wildcards. */
export function resolveCmdPath(call: CommandInvocation, word: Arg): [CommandInvocation, Arg] {
  return resolveWindowsPath(call, word, !/[*?]/.test(word.text))
}

/** Returns a handler that delegates to the equivalent Unix `program`. */
function createUnixEquivalent(...program: string[]): ProgramHandler {
  return (call) => {
    const paths = parseSwitches(call).operands.map((word) => resolveCmdPath(call, word)[1])
    if (program[0] === 'cp' && paths[0]?.text === '/dev/null' && paths[1]) call.writePath(paths[1], 'empty')
    else call.runProgram([...program, '--', ...paths])
  }
}

/** The builtins of cmd. `cd`, `set` and the keywords modify shell state and are handled by `CmdInterpreter`. */
export const BUILTINS = indexByName<ProgramHandler>({
  'del erase'(call) {
    const { has, operands } = parseSwitches(call)
    for (const word of operands) {
      const [pathCall, path] = resolveCmdPath(call, word)
      // For a directory, del removes the files in it; with /s, a name or pattern applies at every depth.
      const text = pathCall.getEntryKind(path) === 'folder' ? `${word.text}/*` : word.text
      const pattern = has('s') ? text.replace(/[^\\/]*$/, '**/$&') : text
      pathCall.deletePath(resolveCmdPath(call, { ...word, text: pattern })[1], false)
    }
  },
  'rd rmdir'(call) {
    const { has, operands } = parseSwitches(call)
    for (const [pathCall, path] of operands.map((word) => resolveCmdPath(call, word)))
      pathCall.deletePath(path, has('s'))
  },
  copy: createUnixEquivalent('cp'),
  move: createUnixEquivalent('mv'),
  'md mkdir': createUnixEquivalent('mkdir', '-p'),
  dir: createUnixEquivalent('ls'),
  'ren rename'(call) {
    const [from, name] = parseSwitches(call).operands
    if (!from || !name) return
    const to = { ...name, text: from.text.replace(/[^\\/]*$/, () => name.text) }
    call.runProgram(['mv', '-nT', '--', resolveCmdPath(call, from)[1], resolveCmdPath(call, to)[1]])
  },
  type(call) {
    call.stdout = concatValues(call.args.map((word) => call.readPath(resolveCmdPath(call, word)[1])))
  },
  'echo echo.'(call) {
    const { text, unknown } = joinArgs(call.args)
    if (!unknown) call.stdout = { text: `${text}\r\n` }
  },
  break(call) {
    call.stdout = { text: '' }
  },
  'cls ver vol title color pause exit goto setlocal endlocal shift': ignoreProgram,
})
