/** The input of the `apply_patch` tool. It must accept exactly what DSH accepts, or a path could escape the gates. */

import type { PatchHunk } from '../../model/effect.ts'
import { trimBothEnds, trimEnd } from './whitespace.ts'

export type PatchOperation =
  | { kind: 'add'; path: string; text: string }
  | { kind: 'delete'; path: string }
  | { kind: 'update'; path: string; hunks: PatchHunk[]; destination?: string }

export interface PatchHeader {
  kind: PatchOperation['kind']
  path: string
}

const BEGIN_MARKER = '*** Begin Patch'
const END_MARKER = '*** End Patch'
const END_OF_FILE_MARKER = '*** End of File'
const FILE_HEADER = /^\*\*\* (Add|Delete|Update) File: (.*)$/s
const MOVE_HEADER = /^\*\*\* Move to: (.*)$/s
const HUNK_HEADER = /^@@(?: (.*))?$/s
const HEREDOC_START = /^<<(['"]?)EOF\1$/

/** The operations in order, or `undefined` if `input` has a syntax error. */
export function parsePatch(input: string): PatchOperation[] | undefined {
  const lines = extractBody(input)
  const sections = lines && splitSections(lines)
  const operations = sections?.map(parseSection)
  return operations?.every((operation) => operation !== undefined) ? operations : undefined
}

/** Every file that `input` names in a header, whether or not the rest parses. A move's destination is an `add`. */
export function findPatchHeaders(input: string): PatchHeader[] {
  return input.split('\n').flatMap((line): PatchHeader | [] => {
    const text = trimBothEnds(line)
    const destination = MOVE_HEADER.exec(text)?.[1]
    return destination === undefined ? (parseFileHeader(text) ?? []) : { kind: 'add', path: destination }
  })
}

function parseFileHeader(text: string): PatchHeader | undefined {
  const [, verb, path = ''] = FILE_HEADER.exec(text) ?? []
  return verb ? { kind: verb.toLowerCase() as PatchHeader['kind'], path } : undefined
}

/** The lines between the begin and end markers. A line loses up to two carriage returns. */
function extractBody(input: string): string[] | undefined {
  const allLines = trimBothEnds(input).split(/\r?\n/)
  const isHeredoc = HEREDOC_START.test(allLines[0] ?? '') && allLines.at(-1)?.endsWith('EOF')
  const lines = isHeredoc ? allLines.slice(1, -1) : allLines
  if (trimBothEnds(lines[0] ?? '') !== BEGIN_MARKER || trimBothEnds(lines.at(-1) ?? '') !== END_MARKER) return undefined
  return lines.slice(1, -1).map((line) => (line.endsWith('\r') ? line.slice(0, -1) : line))
}

interface Section extends PatchHeader {
  lines: string[]
}

function splitSections(lines: readonly string[]): Section[] | undefined {
  const sections: Section[] = []
  for (const [index, line] of lines.entries()) {
    const current = sections.at(-1)
    // Inside an update, an indented marker is a context line.
    const text = current?.kind === 'update' ? trimEnd(line) : trimBothEnds(line)
    if (text === END_MARKER) return lines.slice(index + 1).some(trimBothEnds) ? undefined : sections
    const header = parseFileHeader(text)
    if (header) sections.push({ ...header, lines: [] })
    else if (current) current.lines.push(line)
    else return undefined
  }
  return sections
}

function parseSection({ kind, path, lines }: Section): PatchOperation | undefined {
  if (kind === 'update') return parseUpdate(path, lines)
  if (kind === 'delete') return lines.length === 0 ? { kind, path } : undefined
  if (!lines.every((line) => line.startsWith('+'))) return undefined
  return { kind, path, text: lines.map((line) => `${line.slice(1)}\n`).join('') }
}

const createHunk = (anchor?: string): PatchHunk => ({ anchor, oldLines: [], newLines: [], atEndOfFile: false })
const hasLines = ({ oldLines, newLines }: PatchHunk) => oldLines.length + newLines.length > 0

function parseUpdate(path: string, lines: readonly string[]): PatchOperation | undefined {
  const hunks: PatchHunk[] = []
  let destination: string | undefined
  for (const line of lines) {
    const text = trimEnd(line)
    const hunk = hunks.at(-1)
    const hunkHeader = HUNK_HEADER.exec(text)
    if (hunkHeader) hunks.push(createHunk(hunkHeader[1]))
    else if (hunk?.atEndOfFile) {
      if (text !== '') return undefined
    } else if (text === END_OF_FILE_MARKER) {
      if (hunk) hunk.atEndOfFile = true
    } else if (/^(?:[ +-]|$)/.test(line)) {
      const current = hunk ?? createHunk()
      if (!hunk) hunks.push(current)
      if (line[0] !== '+') current.oldLines.push(line.slice(1))
      if (line[0] !== '-') current.newLines.push(line.slice(1))
    } else {
      if (hunk || destination !== undefined) return undefined
      destination = MOVE_HEADER.exec(text)?.[1]
      if (destination === undefined) return undefined
    }
  }
  if (hunks.length === 0 || !hunks.every(hasLines)) return undefined
  return { kind: 'update', path, hunks, ...(destination !== undefined && { destination }) }
}
