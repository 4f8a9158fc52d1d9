import type { CommandInvocation } from '../command-invocation.ts'
import type { Arg } from '../values.ts'
import { resolveWindowsPath } from '../windows-paths.ts'
import type { PowerShellInterpreter } from './shell.ts'
import { getExactText, NULL_VALUE, type PowerShellObject, type PowerShellValue } from './values.ts'

/** An evaluated argument: `-name`, `-name:value` or a positional value. */
export interface CmdletArgument {
  name?: string
  value?: PowerShellValue
}

/** A cmdlet's parameter spec and handler. `run` returns the pipeline output. */
export interface CmdletDefinition {
  /**
   * Lowercase names, with `|` between aliases. `path@` takes a value by name or position, in the order listed;
   * `filter=` takes one by name; any other entry is a switch. An abbreviation binds to the first match.
   */
  parameters: string
  run(cmdlet: CmdletInvocation): PowerShellValue | undefined
}

export type CmdletTable = Readonly<Record<string, CmdletDefinition>>

const COMMON_PARAMETERS = `whatif|wi confirm|cf verbose|vb debug|db erroraction|ea= warningaction|wa= informationaction|infa=
  progressaction|proga= errorvariable|ev= warningvariable|wv= informationvariable|iv= outvariable|ov= outbuffer|ob=
  pipelinevariable|pv= credential= encoding=`
const SWITCH_ENABLED: PowerShellValue = [{ text: 'True' }]
/** Matches the drive of a provider other than the file system. */
const PROVIDER = /^(?:(\w{2,}):(?!:)|(?:[\w.]+\\)?(Registry)::)/i

interface ParameterDeclaration {
  names: string[]
  kind: string
}

const declarations = new Map<string, ParameterDeclaration[]>()

function parseParameterSpec(spec: string): ParameterDeclaration[] {
  const parameters = `${spec} ${COMMON_PARAMETERS}`
    .trim()
    .split(/\s+/)
    .map((word) => ({
      names: word.replace(/[@=]$/, '').split('|'),
      kind: /[@=]$/.exec(word)?.[0] ?? '',
    }))
  declarations.set(spec, parameters)
  return parameters
}

/** Binds arguments to parameters, as PowerShell's parameter binder does. */
export class ParameterBinding {
  readonly named = new Map<string, PowerShellValue>()
  /** Unbound positional values. */
  readonly rest: PowerShellValue[] = []
  /** Whether an argument names a parameter that is not in the spec. */
  hasUnknownParameters = false

  constructor(words: readonly CmdletArgument[], spec: string) {
    const parameters = declarations.get(spec) ?? parseParameterSpec(spec)
    for (let index = 0; index < words.length; index++) {
      const { name, value } = words[index] as CmdletArgument
      if (name === undefined) {
        this.rest.push(value ?? NULL_VALUE)
        continue
      }
      const requestedName = name.toLowerCase()
      const match =
        parameters.find(({ names }) => names.includes(requestedName)) ??
        parameters.find(({ names }) => names.some((alias) => alias.startsWith(requestedName)))
      this.hasUnknownParameters ||= !match
      const takesNext = !value && match?.kind && words[index + 1]?.name === undefined
      this.named.set(match?.names[0] ?? requestedName, (takesNext ? words[++index]?.value : value) ?? SWITCH_ENABLED)
    }
    for (const {
      names: [name = ''],
      kind,
    } of parameters) {
      const isBound = this.named.has(name) || (name === 'path' && this.named.has('literalpath'))
      const value = kind === '@' && !isBound ? this.rest.shift() : undefined
      if (value) this.named.set(name, value)
    }
  }
}

/** One cmdlet call under analysis. */
export class CmdletInvocation {
  readonly shell: PowerShellInterpreter
  readonly call: CommandInvocation
  readonly binding: ParameterBinding
  /** The pipeline input, if any. */
  readonly input: PowerShellValue | undefined

  constructor(
    shell: PowerShellInterpreter,
    call: CommandInvocation,
    { binding, input }: { binding: ParameterBinding; input: PowerShellValue | undefined },
  ) {
    this.shell = shell
    this.call = call
    this.binding = binding
    this.input = input
  }

  get(name: string): PowerShellValue | undefined {
    return this.binding.named.get(name)
  }

  /** Whether parameter `name` is present and not explicitly disabled, as in `-Recurse:$false`. */
  has(name: string): boolean {
    const value = this.get(name)
    return value !== undefined && value.length > 0 && !/^(?:False|0)$/.test(getExactText(value) ?? '')
  }

  /** All named and positional argument values. */
  get values(): PowerShellValue {
    return [...this.binding.named.values(), ...this.binding.rest].flat()
  }

  /** The value of `-LiteralPath` or `-Path`; defaults to the pipeline input. */
  get paths(): PowerShellValue {
    return this.get('literalpath') ?? this.get('path') ?? this.input ?? NULL_VALUE
  }

  resolvePath(item: PowerShellObject): [CommandInvocation, Arg] {
    return resolveWindowsPath(this.call, item, this.get('literalpath')?.includes(item) === true && !item.listed)
  }

  /** Resolves the `items` that belong to the file system provider. */
  resolveFilePaths(items: PowerShellValue = this.paths): [CommandInvocation, Arg][] {
    return items.filter((item) => getProviderName(item) === undefined).map((item) => this.resolvePath(item))
  }
}

/** Returns the provider drive (`hklm`, `env`, `cert`), or `undefined` for a file system path. */
export function getProviderName({ text }: PowerShellObject): string | undefined {
  const [, drive, qualifier] = PROVIDER.exec(text) ?? []
  const provider = (drive ?? qualifier)?.toLowerCase()
  return provider === 'temp' ? undefined : provider
}
