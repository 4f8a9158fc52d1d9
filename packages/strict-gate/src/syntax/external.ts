import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, isAbsolute, join } from 'node:path'
import { getErrorMessage } from '@dsh-belay/core-engine/internal'
import { MAX_ERRORS, type Parser } from './diagnostic.ts'

const TIMEOUT_MS = 15_000
const MAX_OUTPUT_BYTES = 16 * 2 ** 20

/** A language's own tool, invoked only to parse stdin. */
interface ExternalChecker {
  program: string
  args: readonly string[]
  /** Has the named groups `line` and `message`, and `column` if the tool reports one. */
  diagnostic: RegExp
  /** Removes directives that would make the tool load code while parsing. Preserves line numbers. */
  sanitize?(text: string): string
}

/** Searches PATH for `name`. Skips relative entries and `node_modules`, which the project controls. */
export function findProgram(name: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .filter((directory) => isAbsolute(directory) && !directory.includes('node_modules'))
    .map((directory) => join(directory, process.platform === 'win32' ? `${name}.exe` : name))
    .find((path) => existsSync(path))
}

function createExternalParser({ program, args, diagnostic, sanitize }: ExternalChecker): Parser {
  return async (text) => {
    const path = findProgram(program)
    if (!path) throw new Error(`${program} is not installed`)
    const input = sanitize?.(text) ?? text
    const { promise, resolve } = Promise.withResolvers<{ error: Error | null; output: string }>()
    // Run outside the project, because its files can select the program that a version manager's shim runs.
    const options = { cwd: homedir(), timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES, windowsHide: true }
    const child = execFile(path, args, options, (error, stdout, stderr) =>
      resolve({ error, output: `${stderr}\n${stdout}` }),
    )
    // Ignore EPIPE: a tool may stop reading at the first error.
    child.stdin?.on('error', () => {}).end(input)
    const { error, output } = await promise
    if (!error) return []
    const diagnostics = [...output.matchAll(diagnostic)].slice(0, MAX_ERRORS).map(({ groups = {} }) => ({
      line: Number(groups.line),
      column: Number(groups.column ?? (groups.indent?.length ?? 0) + 1),
      message: groups.message ?? '',
    }))
    if (diagnostics.length === 0) throw new Error(`${program} failed: ${output.trim() || getErrorMessage(error)}`)
    return diagnostics
  }
}

const LINE_COLUMN_DIAGNOSTIC = /^(?:<standard input>|-):(?<line>\d+):(?<column>\d+): (?<message>.+)/gm

export const parseGo = createExternalParser({
  program: 'gofmt',
  args: ['-e', '-l'],
  diagnostic: LINE_COLUMN_DIAGNOSTIC,
})

export const parsePhp = createExternalParser({
  program: 'php',
  args: ['-n', '-d', 'display_errors=stderr', '-d', 'log_errors=0', '-d', 'short_open_tag=0', '-l'],
  diagnostic: /^(?:Parse|Fatal) error: +(?<message>.+) in Standard input code on line (?<line>\d+)/gm,
})

export const parseRuby = createExternalParser({
  program: 'ruby',
  args: ['--disable=gems,rubyopt', '-W0', '-Ku', '-c'],
  // Ruby 3.4 marks the column below the source line; earlier versions report only the line number.
  diagnostic:
    /^(?:> +|(?:.*ruby\S*: )?-:(?!\d+: syntax errors? found))(?<line>\d+)(?:: | \|.*\n +\| (?<indent> *)\^~* )(?<message>.+)/gm,
  // Even with `-c`, Ruby loads a `-r library` given in the shebang line.
  sanitize: (text) => text.replace(/^#!.*/, '#'),
})

const POWERSHELL_PARSE_SCRIPT = `
[Console]::InputEncoding = [Text.UTF8Encoding]::new($false)
$found = $null
[void][Management.Automation.Language.Parser]::ParseInput([Console]::In.ReadToEnd(), [ref]$null, [ref]$found)
$found = @($found | Where-Object ErrorId -ne TypeNotFound)
$found | ForEach-Object { '-:{0}:{1}: {2}' -f $_.Extent.StartLineNumber, $_.Extent.StartColumnNumber, $_.Message }
exit [int]($found.Count -gt 0)`

export const parsePowerShell = createExternalParser({
  program: process.platform === 'win32' && !findProgram('pwsh') ? 'powershell' : 'pwsh',
  args: [
    '-NoProfile',
    '-NonInteractive',
    '-EncodedCommand',
    Buffer.from(POWERSHELL_PARSE_SCRIPT, 'utf16le').toString('base64'),
  ],
  diagnostic: LINE_COLUMN_DIAGNOSTIC,
  // The parser itself loads the modules that `using` statements and DSC configurations name.
  sanitize(text) {
    if (/Import-DscResource/i.test(text)) throw new Error('parsing a DSC configuration would load its modules')
    const sanitized = text.replace(/^[ \t]*using[ \t]+(?:module|assembly)[ \t]+[^{`\n]+$/gim, '')
    if (/\busing[\s`]+(?:module|assembly)\b/i.test(sanitized.replace(/^\s*#.*/gm, ''))) {
      throw new Error('parsing it would load a module')
    }
    return sanitized
  },
})
