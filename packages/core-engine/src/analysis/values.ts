import type { Target } from '../model/effect.ts'
import { MAX_SOURCE_CHARS } from './limits.ts'

/** The statically known content and taint of a program's input or output, a file or an argument. */
export interface AbstractValue {
  /** The exact content. */
  readonly text?: string | undefined
  /** The content, with run-time parts left unexpanded. */
  readonly template?: string | undefined
  /** The content is these paths, one per line, as `find` prints them. */
  readonly paths?: readonly Arg[] | undefined
  /** The files that the content derives from. */
  readonly files?: readonly Target[] | undefined
  /** Non-file credentials that the content may contain. */
  readonly secrets?: readonly string[] | undefined
  readonly downloaded?: boolean | undefined
  /** The content is the git version of this file. */
  readonly gitBlobPath?: Target | undefined
  /** The content is the diff of the uncommitted edits to these pathspecs. */
  readonly diffPathspecs?: readonly string[] | undefined
  /** `text` was read from disk, not from the tool call's arguments. */
  readonly onDisk?: boolean | undefined
}

/** One command argument after shell expansion. */
export interface Arg {
  /** Run-time parts are left unexpanded: `/srv/$APP/data`. */
  readonly text: string
  readonly unknown?: boolean | undefined
  /** The argument represents any match of this pattern. `\` escapes a wildcard. */
  readonly glob?: string | undefined
  /** The sources of the unknown parts: `"$(cat .env)"`, `$API_TOKEN`. */
  readonly taint?: AbstractValue | undefined
  /** The content of the pipe that the argument names: `<(curl …)`. */
  readonly pipe?: AbstractValue | undefined
}

export const UNKNOWN_VALUE: AbstractValue = {}
export const EMPTY_VALUE: AbstractValue = { text: '' }

export function toArg(value: Arg | string): Arg {
  return typeof value === 'string' ? { text: value } : value
}

export const isExact = (arg: Arg) => !arg.unknown && arg.glob === undefined

export const DIGITS_GLOB = '[0-9]*'

/** A number contains no path separator, so `/tmp/log.$$` resolves to a glob in `/tmp`. */
export function createUnknownNumber(text: string): Arg {
  return { text, unknown: true, glob: DIGITS_GLOB }
}

/** Returns one argument per non-empty line, or `undefined` if the content is unknown. */
export function splitLines({ text, paths }: AbstractValue): readonly Arg[] | undefined {
  return paths ?? text?.split(/[\n\0]/).flatMap((line) => (line ? { text: line } : []))
}

/** Returns a substring of `arg`, such as the value in `of=FILE`. */
export function sliceArg(arg: Arg, start: number, end?: number): Arg {
  const text = arg.text.slice(start, end)
  if (!arg.unknown && arg.glob === undefined) return { text }
  return { ...arg, text, glob: end === undefined ? arg.glob?.slice(start) : undefined }
}

/** Joins `args` with `separator`, as `eval` and `ssh` do. */
export function joinArgs(args: readonly Arg[], separator = ' '): Arg {
  return {
    text: args.map((arg) => arg.text).join(separator),
    unknown: args.some((arg) => arg.unknown),
    taint: getTaint(args),
  }
}

/** Returns a value with unknown content and the combined taint of `first` and `second`. */
export function mergeTaint(first: AbstractValue, second: AbstractValue = UNKNOWN_VALUE): AbstractValue {
  const files = mergeUnique(first.files, second.files)
  const secrets = mergeUnique(first.secrets, second.secrets)
  const downloaded = first.downloaded || second.downloaded
  return files || secrets || downloaded ? { files, secrets, downloaded } : UNKNOWN_VALUE
}

/** `mergeTaint` for any number of values. */
export function mergeAllTaint(values: readonly AbstractValue[]): AbstractValue {
  if (values.length < 3) return mergeTaint(values[0] ?? UNKNOWN_VALUE, values[1])
  const files = [...new Set(values.flatMap((value) => value.files ?? []))]
  const secrets = [...new Set(values.flatMap((value) => value.secrets ?? []))]
  const downloaded = values.some((value) => value.downloaded)
  return mergeTaint({
    files: files.length ? files : undefined,
    secrets: secrets.length ? secrets : undefined,
    downloaded,
  })
}

/** Concatenates `parts`. The text is kept if all of it is known and within `MAX_SOURCE_CHARS`. */
export function concatValues(parts: readonly AbstractValue[]): AbstractValue {
  const values = parts.length === 1 ? parts : parts.filter((value) => value.text !== '')
  if (values.length < 2) return values[0] ?? EMPTY_VALUE
  const size = values.reduce((sum, { text }) => sum + (text?.length ?? Number.POSITIVE_INFINITY), 0)
  if (size <= MAX_SOURCE_CHARS) return { ...mergeAllTaint(values), text: values.map((value) => value.text).join('') }
  return values.every((value) => value.paths)
    ? { paths: values.flatMap((value) => value.paths ?? []) }
    : mergeAllTaint(values)
}

export function getTaint(args: readonly Arg[]): AbstractValue {
  let taint = UNKNOWN_VALUE
  for (const arg of args) if (arg.taint) taint = mergeTaint(taint, arg.taint)
  return taint
}

function mergeUnique<Item>(first: readonly Item[] | undefined, second: readonly Item[] | undefined) {
  return first && second && first !== second ? [...new Set([...first, ...second])] : (first ?? second)
}
