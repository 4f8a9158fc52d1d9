import type { CommandNode, CompoundList } from 'unbash'
import type { Target } from '../../model/effect.ts'
import { type Arg, DIGITS_GLOB, getTaint } from '../values.ts'

export interface WorkingDirectory {
  /** The value of `$PWD`, with symlinks unresolved. */
  readonly logical: string
  readonly real: string
}

export interface ShellFunction {
  readonly body: CommandNode | CompoundList
  /** The function is defined in only one of two merged branches. */
  readonly uncertain?: boolean
}

/** The shell state at one point of a script. It is immutable, so branches share it by reference. */
export interface BashState {
  /** All possible working directories. An `undefined` element is an unknown directory. */
  readonly directories: readonly (WorkingDirectory | undefined)[]
  readonly directoryStack: readonly (WorkingDirectory | undefined)[]
  /** A scalar is a one-element array, and an unset variable is an empty array. `@` holds the positional parameters. */
  readonly variables: ReadonlyMap<string, readonly Arg[]>
  readonly exported: ReadonlyMap<string, Arg>
  readonly functions: ReadonlyMap<string, ShellFunction>
  /** Long names of the options enabled with `set` or `shopt`. */
  readonly options: ReadonlySet<string>
  /** A credential file that has been loaded into variables. */
  readonly envFile?: Target | undefined
  /** Set for dead code, as after `exit`. Dead code is still analyzed, but its state is dropped by `mergeStates`. */
  readonly isUnreachable: boolean
}

const MAX_WORKING_DIRECTORIES = 4

/** Represents a list of unknown length. */
export const UNKNOWN_LIST: readonly Arg[] = [{ text: '$ARGUMENTS', unknown: true }]

export function withVariable(state: BashState, name: string, value: readonly Arg[] | undefined): BashState {
  const variables = new Map(state.variables)
  if (value) variables.set(name, value)
  else variables.delete(name)
  if (!state.exported.has(name)) return { ...state, variables }
  const exported = new Map(state.exported).set(name, value?.[0] ?? { text: `$${name}`, unknown: true })
  return { ...state, variables, exported }
}

/** Joins the states of two branches into one that covers both. */
export function mergeStates(first: BashState, second: BashState | undefined): BashState {
  if (!second || first === second || second.isUnreachable) return first
  if (first.isUnreachable) return second
  const added = second.directories.filter(
    (directory) => !first.directories.some((existing) => existing?.logical === directory?.logical),
  )
  const directories = added.length === 0 ? first.directories : [...first.directories, ...added]
  return {
    directories: directories.length > MAX_WORKING_DIRECTORIES ? [undefined] : directories,
    directoryStack: first.directoryStack === second.directoryStack ? first.directoryStack : [],
    variables: mergeMaps(first.variables, second.variables, mergeValues),
    exported: mergeMaps(
      first.exported,
      second.exported,
      (name, a, b) => mergeValues(name, a && [a], b && [b])[0] as Arg,
    ),
    functions: mergeMaps(first.functions, second.functions, (_, a, b) => ({
      ...((b ?? a) as ShellFunction),
      uncertain: true,
    })),
    options: first.options === second.options ? first.options : new Set([...first.options, ...second.options]),
    envFile: first.envFile ?? second.envFile,
    isUnreachable: false,
  }
}

/** Returns `first` itself if the merge changes nothing; loops use that identity to detect a fixed point. */
function mergeMaps<Value>(
  first: ReadonlyMap<string, Value>,
  second: ReadonlyMap<string, Value>,
  mergeEntry: (name: string, first: Value | undefined, second: Value | undefined) => Value,
): ReadonlyMap<string, Value> {
  if (first === second) return first
  let merged: Map<string, Value> | undefined
  for (const name of new Set([...first.keys(), ...second.keys()])) {
    const [before, other] = [first.get(name), second.get(name)]
    const value = before === other ? before : mergeEntry(name, before, other)
    if (value === before || value === undefined) continue
    merged ??= new Map(first)
    merged.set(name, value)
  }
  return merged ?? first
}

function mergeValues(name: string, first: readonly Arg[] | undefined, second: readonly Arg[] | undefined) {
  const isSameArg = (a: Arg, b: Arg | undefined) => a.text === b?.text && a.glob === b.glob && !a.unknown === !b.unknown
  if (first && first.length === second?.length && first.every((arg, index) => isSameArg(arg, second[index])))
    return first
  if (name === '@') return UNKNOWN_LIST
  const values = [...(first ?? []), ...(second ?? [])]
  const isNumeric = first && second && values.every((arg) => arg.glob === DIGITS_GLOB || /^\d+$/.test(arg.text))
  const merged: Arg = {
    text: `$${name}`,
    unknown: true,
    glob: isNumeric ? DIGITS_GLOB : undefined,
    taint: getTaint(values),
  }
  return first?.length === 1 && isSameArg(merged, first[0]) ? first : [merged]
}
