import { MAX_SOURCE_CHARS } from '../limits.ts'
import { type AbstractValue, type Arg, getTaint, mergeTaint, splitLines } from '../values.ts'
import type { Block } from './syntax/tree.ts'

/** The statically known part of one PowerShell object. */
export interface PowerShellObject extends Arg {
  /** The object represents each file that matches the wildcards in `text`, as listed by `Get-ChildItem`. */
  readonly listed?: boolean | undefined
  readonly block?: Block
  readonly table?: ReadonlyMap<string, PowerShellValue>
}

/** Every value is an array, because PowerShell mostly treats a scalar like a one-element array. */
export type PowerShellValue = readonly PowerShellObject[]

export const NULL_VALUE: PowerShellValue = []

export function createUnknownValue(text: string, taint?: AbstractValue): PowerShellValue {
  return [{ text, unknown: true, taint }]
}

/** Returns an unknown value with the combined taint of `sources`. */
export function createDerivedValue(text: string, ...sources: PowerShellValue[]): PowerShellValue {
  return createUnknownValue(text, getTaint(sources.flat()))
}

/**
 * Returns a placeholder for the unknown output of `command`. Its variable syntax is inert under `Invoke-Expression`.
 */
export const formatOutputPlaceholder = (command: string) => `\${output of ${command}}`

export function getExactText(value: PowerShellValue | undefined): string | undefined {
  const [item] = value ?? NULL_VALUE
  return value?.length === 1 && item && !item.unknown && !item.listed ? item.text : undefined
}

export function joinItems(items: PowerShellValue, separator = ''): PowerShellObject {
  const length = items.reduce((sum, item) => sum + item.text.length + separator.length, 0)
  if (length > MAX_SOURCE_CHARS) return { text: '…', unknown: true, taint: getTaint(items) }
  return {
    text: items.map((item) => item.text).join(separator),
    unknown: items.some((item) => item.unknown),
    listed: items.some((item) => item.listed),
    taint: getTaint(items),
  }
}

export function toPowerShellValue(value: AbstractValue, name: string): PowerShellValue {
  const taint = mergeTaint(value)
  const lines = splitLines(value)?.map((line) => ({
    ...line,
    text: line.text.replace(/\r$/, ''),
    listed: line.glob !== undefined,
    taint,
  }))
  return lines ?? createUnknownValue(formatOutputPlaceholder(name), { ...taint, gitBlobPath: value.gitBlobPath })
}

export function toAbstractValue(value: PowerShellValue): AbstractValue {
  const [first] = value
  if (value.length === 1 && first?.taint?.gitBlobPath) return first.taint
  const { text, unknown: isUnknown, listed, taint } = joinItems(value, '\n')
  if (isUnknown || listed) return taint ?? {}
  return { ...taint, text: value.length === 0 ? '' : `${text}\n` }
}
