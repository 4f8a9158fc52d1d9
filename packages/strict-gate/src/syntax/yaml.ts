import type { Event } from 'js-yaml'
import { createDiagnostic, type Diagnostic, MAX_ERRORS, type Parser } from './diagnostic.ts'

const MAX_DEPTH = 500
const CLOSING_BRACKET_LINE = /^(?= *[\]}])/gm
const EXTRA_INDENTATION = ' '.repeat(64)
/** Limits the total length of the texts that are parsed again. */
const MAX_REPARSED_LENGTH = 2_000_000

type YamlLibrary = typeof import('js-yaml')

/**
 * The specification requires the lines of a flow collection or a quoted scalar to be indented more than its key, but
 * libyaml and the parsers that derive from it do not. Such a line is indented, and the text is parsed again.
 */
export const parseYaml: Parser = async (text) => {
  const library = await import('js-yaml')
  const findIndentationError = ([first]: Diagnostic[]) =>
    first?.message === 'deficient indentation' ? first : undefined
  let diagnostics = parseStrictYaml(text, library)
  if (!findIndentationError(diagnostics)) return diagnostics

  const originalLines = text.split('\n')
  const lines = text.replace(CLOSING_BRACKET_LINE, EXTRA_INDENTATION).split('\n')
  /** The first error of a run of consecutive lines. It is the one to report if a bracket or quote is never closed. */
  let firstError: Diagnostic | undefined
  let lastIndentedLine = 0
  for (let length = 0; length < MAX_REPARSED_LENGTH; length += text.length) {
    diagnostics = parseStrictYaml(lines.join('\n'), library)
    const [first] = diagnostics
    if (!first) return []
    if (
      lines.slice(lastIndentedLine, first.line - 1).some((line) => line.trim() && !line.startsWith(EXTRA_INDENTATION))
    )
      firstError = undefined
    if (!findIndentationError(diagnostics) || first.line === lastIndentedLine) break
    firstError ??= first
    lastIndentedLine = first.line
    lines[first.line - 1] = EXTRA_INDENTATION + (lines[first.line - 1] ?? '')
  }
  if (firstError) return [firstError]
  return diagnostics.map((diagnostic) => {
    const isIndented = lines[diagnostic.line - 1] !== originalLines[diagnostic.line - 1]
    return isIndented
      ? { ...diagnostic, column: Math.max(1, diagnostic.column - EXTRA_INDENTATION.length) }
      : diagnostic
  })
}

/** Parses to events and constructs no values, so custom tags are accepted and aliases are never expanded. */
function parseStrictYaml(text: string, library: YamlLibrary): Diagnostic[] {
  try {
    return findKeyAndAliasErrors(text, library.parseEvents(text, { maxDepth: MAX_DEPTH }), library)
  } catch (error) {
    if (!(error instanceof library.YAMLException) || error.reason.includes('maxDepth')) throw error
    return [createDiagnostic(text, error.mark?.position ?? 0, error.reason)]
  }
}

/** Reports duplicate keys and undefined aliases. */
function findKeyAndAliasErrors(text: string, events: Event[], { EVENT_ID, getScalarValue }: YamlLibrary): Diagnostic[] {
  const diagnostics: Diagnostic[] = []
  const anchors = new Set<string>()
  const stack: { keys?: Set<string>; children: number }[] = []
  for (const event of events) {
    if (diagnostics.length === MAX_ERRORS) break
    if (event.type === EVENT_ID.POP) {
      stack.pop()
      continue
    }
    if (event.type === EVENT_ID.DOCUMENT) {
      anchors.clear()
      stack.push({ children: 0 })
      continue
    }
    const parent = stack.at(-1)
    const keys = parent && parent.children++ % 2 === 0 ? parent.keys : undefined
    const anchor = event.anchorStart < 0 ? '' : text.slice(event.anchorStart, event.anchorEnd)
    if (event.type === EVENT_ID.ALIAS) {
      if (!anchors.has(anchor))
        diagnostics.push(createDiagnostic(text, event.anchorStart - 1, `unknown alias *${anchor}`))
      continue
    }
    anchors.add(anchor)
    if (event.type === EVENT_ID.MAPPING) stack.push({ keys: new Set(), children: 0 })
    else if (event.type === EVENT_ID.SEQUENCE) stack.push({ children: 0 })
    else if (keys) {
      const key = getScalarValue(text, event)
      if (keys.has(key) && key !== '<<')
        diagnostics.push(createDiagnostic(text, event.valueStart, `repeated key ${key}`))
      keys.add(key)
    }
  }
  return diagnostics
}
