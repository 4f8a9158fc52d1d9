import { spawn } from 'node:child_process'
import { createRequire } from 'node:module'
import type { OxcError, ParserOptions } from 'oxc-parser'
import { ParserWorker } from './parser-worker.ts'

// oxc recurses on the native stack, so a few thousand nested brackets crash the process.
// Only text too small to nest that deeply is parsed in the host; the rest is parsed in a child process.
const MAX_IN_PROCESS_LENGTH = 16_000
const MAX_IN_PROCESS_NESTING_TOKENS = 2000
const NESTING_TOKEN = /[([{<?:=!~+\-*@]/g

interface OxcRequest {
  text: string
  options: ParserOptions
  /** Deserializing the AST costs several times as much as the parse, so literals are listed only on request. */
  listsRegexLiterals?: boolean
}

interface OxcResult {
  errors: OxcError[]
  regexLiterals: { start: number; pattern: string; flags: string }[]
}

/** Also runs in the child process, from its source text, so it must reference nothing but its parameters. */
function runParser(oxc: typeof import('oxc-parser'), { text, options, listsRegexLiterals }: OxcRequest): OxcResult {
  const result = oxc.parseSync('file', text, options)
  const regexLiterals: OxcResult['regexLiterals'] = []
  if (listsRegexLiterals) {
    new oxc.Visitor({
      Literal(node) {
        if ('regex' in node) regexLiterals.push({ start: node.start, ...node.regex })
      },
    }).visit(result.program)
  }
  return { errors: result.errors, regexLiterals }
}

const WORKER_SOURCE = `const oxc = require(process.argv[1])
process.on('message', (request) => process.send((${runParser})(oxc, request)))`

const parserWorker = new ParserWorker<OxcResult>(() => {
  const child = spawn(process.execPath, ['-e', WORKER_SOURCE, createRequire(import.meta.url).resolve('oxc-parser')], {
    cwd: import.meta.dirname,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    serialization: 'advanced',
    windowsHide: true,
  })
  child.unref()
  child.channel?.unref()
  return { events: child, send: (request) => child.send(request), kill: () => child.kill('SIGKILL') }
})

export async function parseWithOxc(request: OxcRequest): Promise<OxcResult> {
  const { text } = request
  const isSafe =
    text.length <= MAX_IN_PROCESS_LENGTH && (text.match(NESTING_TOKEN)?.length ?? 0) <= MAX_IN_PROCESS_NESTING_TOKENS
  return isSafe ? runParser(await import('oxc-parser'), request) : parserWorker.sendRequest(request)
}
