import type { ResourceKind } from '../../model/effect.ts'
import { toSingleLine } from '../../util/text.ts'
import type { CommandInvocation } from '../command-invocation.ts'
import type { ParsedOptions } from '../options.ts'
import { type AbstractValue, type Arg, getTaint, joinArgs, mergeTaint } from '../values.ts'
import { hasDestructiveOption } from './destructive-words.ts'
import type { ProgramHandler } from './handler.ts'
import { analyzeInnerCommand } from './inner-command.ts'
import { isSecretSubcommand } from './secret-words.ts'
import { isDestructiveSqlClient } from './sql-input.ts'
import { classifySubcommand, isDryRunOrHelp, isOptionValue, isScaleToZero } from './verbs.ts'

export interface SubcommandInvocation {
  call: CommandInvocation
  options: ParsedOptions
  /** The operands after the subcommand words that matched the rule. */
  rest: Arg[]
  resource: ResourceKind
}

export type SubcommandRule = (command: SubcommandInvocation) => unknown

/** Describes a program of the form `tool [options] group verb operands`. */
export interface CliSpec {
  /**
   * Spec of the options that take a value, which must not be parsed as a subcommand, and of those that `rules` test.
   */
  options?: string
  /** If set, a subcommand without a rule is classified by its verb; otherwise it is opaque. */
  resourceKind?: ResourceKind
  /**
   * Each key is a regular expression for the leading operands. The first match applies; an empty key always matches.
   */
  rules?: Readonly<Record<string, SubcommandRule>>
  /** The program's aliases of `--dry-run`, joined by `|`. */
  dryRun?: string
}

const MAX_SUBJECT_LENGTH = 120
/** Covers the deepest command group. */
const MAX_SUBCOMMAND_WORDS = 8

export function createCliHandler({ options: spec = '', resourceKind, rules = {}, dryRun }: CliSpec): ProgramHandler {
  const exactSpec = `[exact] ${spec} ${dryRun ?? ''}`
  let patterns: { pattern: RegExp; rule: SubcommandRule }[] | undefined
  return (call) => {
    patterns ??= Object.entries(rules).map(([key, rule]) => ({
      pattern: new RegExp(key && `^(?:${key})(?= |$)`),
      rule,
    }))
    const options = call.parseOptions(exactSpec)
    const subcommandText = getLeadingWords(options.operands).join(' ')
    const { pattern, rule = resourceKind ? analyzeByVerb : emitOpaque } =
      patterns.find((entry) => entry.pattern.test(subcommandText)) ?? {}
    const isDryRun = isDryRunOrHelp(call.invocation.args) || (dryRun !== undefined && options.has(dryRun))
    // After `run` or `exec`, the option may be meant for another program.
    if (isDryRun && (rule === emitOpaque || /\b(?:run|exec)\b/.test(subcommandText))) return call.emitOpaque()
    if (isDryRun) return undefined
    if (!pattern && isDestructiveSqlClient(call)) return emitDatabaseLoss({ call })
    // A remote CLI's `run` starts the command on another machine.
    if (rule === emitOpaque && !resourceKind && /^(?:run|exec|watch)\b/.test(subcommandText))
      analyzeInnerCommand(call, {
        trustsMarkers: !/^(?:cargo|go|dotnet|swift|dart|bazel|stack|cabal) run\b/.test(
          `${call.program} ${subcommandText}`,
        ),
      })
    const matched = pattern?.exec(subcommandText)?.[0]
    const rest = options.operands.slice(matched ? matched.split(' ').length : 0)
    return rule({ call, options, rest, resource: resourceKind ?? 'other' })
  }
}

function getLeadingWords(operands: readonly Arg[]): string[] {
  return operands
    .slice(0, MAX_SUBCOMMAND_WORDS)
    .map(({ text }) => (text.length > MAX_SUBJECT_LENGTH || text.includes(' ') ? '…' : text))
}

/** Resource syntax differs between programs, so the command line serves as the resource name. */
export function formatResourceName(command: CommandInvocation | string): string {
  const text = typeof command === 'string' ? command : [command.program, ...command.invocation.args].join(' ')
  return `what \`${toSingleLine(text, MAX_SUBJECT_LENGTH)}\` names`
}

type WithInvocation = Pick<SubcommandInvocation, 'call'>

/** Rule for a read-only subcommand that accesses no local files. */
export const emitNothing: SubcommandRule = () => {}

export const emitOpaque = ({ call }: WithInvocation) => call.emitOpaque()

/** Analyzes a remote shell command: the value of the `command` option, or else the arguments after `--`. */
export const analyzeRemoteCommand: SubcommandRule = ({ call, options }) => {
  const dashesIndex = call.invocation.args.indexOf('--')
  const command = options.get('command') ?? (dashesIndex < 0 ? undefined : joinArgs(call.args.slice(dashesIndex + 1)))
  call.emitOpaque()
  if (command) call.runScript('bash', command, { remoteHost: call.program, cwd: call.places.home })
}

export const emitDestroy = ({ call, resource }: Pick<SubcommandInvocation, 'call' | 'resource'>) =>
  call.emitEffect({ kind: 'destroy', resource, name: formatResourceName(call) })

/** For a client that may also run the project's code. */
export function emitDatabaseLoss({ call }: WithInvocation): void {
  call.emitOpaque()
  emitDestroy({ call, resource: 'database' })
}

export const emitServiceStop = ({ call }: WithInvocation) =>
  call.emitEffect({ kind: 'service', operation: 'stop', name: formatResourceName(call) })

export function emitSecret({ call }: WithInvocation): void {
  const name = formatResourceName(call)
  call.emitEffect({ kind: 'secret', name })
  call.stdout = { secrets: [name] }
}

/** Publishing runs the project's own build steps first. */
export function emitPublish({ call }: WithInvocation): void {
  call.emitOpaque()
  call.emitSend('publish', 'a registry')
}

/** Reads `files` and returns their taint, merged with that of stdin and the arguments of `call`. */
export function readRequestBody(call: CommandInvocation, files: readonly (Arg | string)[]): AbstractValue {
  return files.reduce(
    (body: AbstractValue, file) => mergeTaint(body, call.readPath(file, true)),
    mergeTaint(call.stdin, getTaint(call.args)),
  )
}

/** Returns a rule that sends a comment, mail or chat message. `fileOptions` are the options that name attachments. */
export function createMessageRule(...fileOptions: string[]): SubcommandRule {
  return ({ call, options }) =>
    call.emitSend('message', call.program, readRequestBody(call, options.getAll(...fileOptions)))
}

/** Returns a rule that uploads the operands after the first `skipCount`. */
export function createUploadRule(skipCount = 0): SubcommandRule {
  return ({ call, rest }) => call.emitSend('upload', call.program, readRequestBody(call, rest.slice(skipCount)))
}

/** Applies `rule` if any of the space-separated option `names` is present; otherwise `elseRule`. */
export function branchOnOption(
  names: string,
  rule: SubcommandRule,
  elseRule: SubcommandRule = emitOpaque,
): SubcommandRule {
  const optionNames = names.split(' ')
  return (command) => (command.options.has(...optionNames) ? rule : elseRule)(command)
}

/** Applies `rule` if the space-joined arguments match `pattern`; otherwise `elseRule`. */
export function branchOnPattern(
  pattern: RegExp,
  rule: SubcommandRule,
  elseRule: SubcommandRule = emitOpaque,
): SubcommandRule {
  return (command) => (pattern.test(command.call.invocation.args.join(' ')) ? rule : elseRule)(command)
}

export const analyzeByVerb: SubcommandRule = (command) => {
  const { args } = command.call.invocation
  // After the first two words, skip option values, which are names such as `--table-name drop-events`.
  const words = getLeadingWords(command.options.operands).filter(
    (word, index) => index < 2 || !isOptionValue(word, args[args.indexOf(word) - 1]),
  )
  const category = classifySubcommand(words, args, true)
  if (category === 'destroys' || (category !== 'reads' && hasDestructiveOption(args))) emitDestroy(command)
  else if (isSecretSubcommand(words, args)) emitSecret(command)
  else if (category === 'stops' || (category !== 'reads' && isScaleToZero(args))) emitServiceStop(command)
  else if (category !== 'reads' && !command.options.has('version')) emitOpaque(command)
}

/** Returns a handler for a program that has no subcommands and always destroys a resource. */
export function createDestructiveHandler(resourceKind: ResourceKind, dryRun?: string): ProgramHandler {
  return createCliHandler({
    resourceKind,
    rules: { '': branchOnOption('version', emitNothing, emitDestroy) },
    ...(dryRun && { dryRun }),
  })
}
