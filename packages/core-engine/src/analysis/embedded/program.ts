import { type Aliases, findAliases } from './aliases.ts'
import { type CodeOperation, scanMaskedCode } from './code.ts'
import { type MaskedCode, maskCode } from './masked-code.ts'

const NETWORK_CALL =
  /(?<![\w.])(?:(?:globalThis\.)?fetch|WebSocket|EventSource|request|\w+\.request|https?2?\.(?:get|connect))\s*\(/
const TOOL_CALL_OR_TOKEN = /\btools(?:\.\w+|\["\d+"\])\s*\(|[()]|"(\d+)"/g

export interface ProgramScan {
  operations: CodeOperation[]
  /** URLs that the program may access directly. */
  urls: string[]
  /** The next program inherits these aliases, because it runs in the same process. */
  aliases: Aliases
}

/** Finds what a Code Mode program does directly, as opposed to through `tools`. */
export function scanProgram(source: string, inherited?: Aliases): ProgramScan {
  const masked = maskCode(source, 'javascript')
  const aliases = findAliases(masked.code, inherited)
  const urls = NETWORK_CALL.test(masked.code) ? findUrls(masked) : []
  return { operations: scanMaskedCode(masked, 'javascript', aliases), urls, aliases }
}

/** The strings that start like a URL, except those in the arguments of a host tool. */
function findUrls({ code, strings }: MaskedCode): string[] {
  const urls = new Set<string>()
  let argumentDepth = 0
  for (const [token, stringIndex] of code.matchAll(TOOL_CALL_OR_TOKEN)) {
    if (stringIndex !== undefined) {
      const text = strings[Number(stringIndex)]?.text ?? ''
      if (argumentDepth === 0 && /^(?:http|ws)s?:\/\//i.test(text)) urls.add(text)
    } else if (token === ')') argumentDepth = Math.max(0, argumentDepth - 1)
    else if (token !== '(' || argumentDepth > 0) argumentDepth++
  }
  return [...urls]
}
