import { existsSync } from 'node:fs'
import type { Gate, ToolCallContext } from '@dsh-belay/core-engine/api'
import { isCredential, REDACTION_MASK, redactSecrets, resolvePath } from '@dsh-belay/core-engine/internal'

const SEARCH_PROGRAM = /grep$|^(?:rg|ag|ack|findstr|select-string|sls)$/
const NO_FILE_NAME_OPTION = /^-[a-zA-Z]*h|^--no-filename$/
/** The path of `path:text` and `path:3:text`. */
const PATH_PREFIX = /^(?:[A-Za-z]:[\\/])?[^:]{1,500}(?=:)/
/** What follows the path in a matching line or a context line. */
const PATH_SEPARATOR = /^[:-](?:\d+[:-])?/
/** Starts a line below a heading with the file's path, as the host's grep tool and `rg --heading` print it. */
const LINE_NUMBER = /^(?:Line \d+: |\d+[:-])/
/** The `NAME=` or `"name":` of a setting. The `=` that pads Base64 does not end a name. */
const SETTING_NAME = /^\s*(?:export )?"?[\w.-]{1,64}"?\s*[=:](?!=|$)/
const NOTE = '[belay:read-credential] Values from credential files are masked. Reading such a file needs approval.'

/** A search of a directory is ordinary work, so it is not reviewed. Its matches in credential files are masked. */
export const searchOutputFilter: Gate = {
  name: 'causal-gate (search output)',
  after(call, { status, text }) {
    if (status === 'refused' || !maySearchFiles(call) || hasReviewedRead(call)) return undefined
    const maskedText = omitsFileNames(call)
      ? redactSecrets(text)
      : maskMatches(text, (path) => isCredentialFile(path, call))
    return maskedText === text ? undefined : { replace: maskedText, append: NOTE }
  },
}

/** A Code Mode program can print the result of a search that it made. */
function maySearchFiles({ kind, invocations }: ToolCallContext): boolean {
  return (
    kind === 'code' ||
    invocations.some(
      ({ program, args }) => SEARCH_PROGRAM.test(program) || (program === 'git' && args.includes('grep')),
    )
  )
}

/** A call that names a credential file has run only because the user permitted it. */
function hasReviewedRead({ effects, session }: ToolCallContext): boolean {
  return effects.some(
    (effect) => effect.kind === 'read' && effect.content && isCredential(effect.target, session.places),
  )
}

function omitsFileNames({ effects }: ToolCallContext): boolean {
  return effects.some(
    (effect) =>
      effect.kind === 'read' &&
      effect.content &&
      effect.recursive &&
      effect.by.args.some((arg) => NO_FILE_NAME_OPTION.test(arg)),
  )
}

function isCredentialFile(text: string, { invocations, session, remote }: ToolCallContext): boolean {
  const path = text.replaceAll('\\', '/')
  const absolutePath = resolvePath(invocations.at(-1)?.cwd ?? session.places.workspace, path)
  if (!isCredential({ kind: 'path', path: absolutePath }, session.places)) return false
  // A bare name can also be a key in a matching line, as in `kubeconfig: default`.
  return path.includes('/') || remote !== undefined || existsSync(absolutePath)
}

/** Masks the content of each line of `output` that comes from a file which `isMaskedFile` accepts. */
function maskMatches(output: string, isMaskedFile: (path: string) => boolean): string {
  const lines = output.split('\n')
  const paths = new Set(lines.flatMap((line) => PATH_PREFIX.exec(line) ?? []))
  // Shortest first: the start of the context line `.env-URL=https://…` also looks like a path.
  const credentialPaths = [...paths].filter(isMaskedFile).sort((a, b) => a.length - b.length)
  let isBelowCredentialHeading = false
  const maskedLines = lines.map((line, index) => {
    const [lineNumber] = LINE_NUMBER.exec(line) ?? []
    if (lineNumber && isBelowCredentialHeading) return maskContent(line, lineNumber.length)
    // A path such as `01-setup/.env` starts like a context line.
    if (line !== '--' && !lineNumber?.includes(':'))
      isBelowCredentialHeading = LINE_NUMBER.test(lines[index + 1] ?? '') && isMaskedFile(line.trim())
    for (const path of credentialPaths) {
      const [separator] = (line.startsWith(path) && PATH_SEPARATOR.exec(line.slice(path.length))) || []
      if (separator) return maskContent(line, path.length + separator.length)
    }
    return line
  })
  return maskedLines.join('\n')
}

/** Keeps the name of a setting, and the count that `grep -c` prints. */
function maskContent(line: string, offset: number): string {
  const content = line.slice(offset)
  if (/^\s*\d{0,4}\s*$/.test(content)) return line
  return line.slice(0, offset) + (SETTING_NAME.exec(content)?.[0] ?? '') + REDACTION_MASK
}
