import { forEachChild, type ParameterExpansionPart, parse, type SyntaxNode, type Word, type WordPart } from 'unbash'
import { getTargetDirectory, isSystemDirectory } from '../../paths/system-directories.ts'
import { CommandInvocation } from '../command-invocation.ts'
import { LimitError, MAX_SOURCE_CHARS } from '../limits.ts'
import { getBaseName, getParentDirectory } from '../overlay-file-system.ts'
import { type AbstractValue, type Arg, createUnknownNumber, joinArgs } from '../values.ts'
import { unescapeGlob } from '../wildcards.ts'
import { expandBraces } from './braces.ts'
import { type Field, FieldBuilder } from './fields.ts'
import { expandParameter, getVariable } from './parameters.ts'
import type { BashInterpreter } from './shell.ts'

const NEEDS_EXPANSION = /[\\'"`$*?[{(~]/
const ONLY_QUOTED = /^(?:'[^']*'|"[^"\\`$]*")$/
const LIST_IN_QUOTES = /^"\$(?:@|\{@\}|\{\w+\[@\]\})"$/
const ASSIGNMENT_OPERATOR = /^(?:\+\+|--|(?:[-+*/%&|^]|<<|>>)?=)$/

/** Fast path for words that need no expansion; avoids parsing their parts with unbash. */
function parseLiteralWord({ text }: Word): Arg | undefined {
  if (!NEEDS_EXPANSION.test(text)) return { text }
  return ONLY_QUOTED.test(text) ? { text: text.slice(1, -1) } : undefined
}

/**
 * Appends the fields of `word` to `output`: brace expansion, substitution, field splitting and, if `matchGlobs`,
 * globbing.
 */
export function expandWord(shell: BashInterpreter, word: Word, output: Arg[], matchGlobs = true): void {
  const { collector } = shell.context
  collector.consumeSteps()
  const literal = parseLiteralWord(word)
  if (literal) return void output.push(literal)
  const [first] = word.text[1] === '(' ? (word.parts ?? []) : []
  if (first?.type === 'ProcessSubstitution')
    return void output.push({ text: '/dev/fd/63', pipe: shell.runSubstitution(first.script) })
  const variants = word.text.includes('{') ? expandFirstBraces(word) : undefined
  if (variants) {
    collector.enterNesting()
    collector.consumeSteps(variants.length * (1 + (word.text.length >> 4)))
    for (const text of variants) {
      if (NEEDS_EXPANSION.test(text))
        for (const variant of parseWords(text)) expandWord(shell, variant, output, matchGlobs)
      else if (text) output.push({ text })
    }
    collector.leaveNesting()
    return
  }
  const separators = shell.state.variables.get('IFS')?.[0]?.text ?? ' \t\n'
  for (const field of collectFields(shell, word, separators).buildFields()) {
    const matches =
      matchGlobs && field.needsGlobbing && field.glob && !isProtectedDirectoryGlob(shell, field)
        ? findGlobMatches(shell, field.glob)
        : undefined
    collector.consumeSteps(matches?.length ?? 1 + (field.text.length >> 8))
    if (matches?.length) for (const text of matches) output.push({ text })
    else output.push(field)
  }
}

/** `~/*` and `/tmp/*` stay unexpanded: individual matches would hide that the entire directory is the target. */
function isProtectedDirectoryGlob(shell: BashInterpreter, field: Field): boolean {
  const { places } = shell.context.collector
  const directory = getTargetDirectory(new CommandInvocation([], shell.getCurrentContext()).resolveTarget(field))
  return directory !== undefined && (isSystemDirectory(directory, places) || places.temps.includes(directory))
}

/** Returns `undefined` under `dotglob` or `GLOBIGNORE`; an unexpanded glob also covers dotfiles. */
function findGlobMatches({ state, context }: BashInterpreter, glob: string): string[] | undefined {
  const cwd = state.directories.length === 1 ? state.directories[0]?.real : undefined
  const matchesDotfiles = state.options.has('dotglob') || state.variables.has('GLOBIGNORE')
  return cwd && !matchesDotfiles ? context.files.expandGlob(cwd, glob) : undefined
}

/** Expands `word` without field splitting or globbing, as in an assignment or a here-string. */
export function expandText(shell: BashInterpreter, word: Word): Arg {
  return parseLiteralWord(word) ?? toSingleArg(shell, collectFields(shell, word, ''))
}

/** Expands `word` to a pattern, or returns `undefined` if it has unknown parts. */
export function expandPattern(shell: BashInterpreter, word: Word): string | undefined {
  return collectFields(shell, word, '').pattern
}

/** Expands `parts` as double-quoted text, for a here-document. */
export function expandQuoted(shell: BashInterpreter, parts: readonly WordPart[]): Arg {
  const fields = new FieldBuilder('')
  for (const part of parts) addPart(shell, part, fields, true)
  return toSingleArg(shell, fields)
}

/** Analyzes the substitutions and assignments in a test or arithmetic expression, without computing its value. */
export function walkExpression(shell: BashInterpreter, node: SyntaxNode): void {
  if (node.type === 'Script') return void shell.runSubstitution(node)
  if (
    (node.type === 'ArithmeticBinary' || node.type === 'ArithmeticUnary') &&
    ASSIGNMENT_OPERATOR.test(node.operator)
  ) {
    const variable = node.type === 'ArithmeticBinary' ? node.left : node.operand
    if (variable.type === 'ArithmeticWord') assignUnknownNumber(shell, variable.value)
  }
  forEachChild(node, (child) => walkExpression(shell, child))
}

export function assignUnknownNumber(shell: BashInterpreter, name: string): void {
  shell.setVariable(name, [createUnknownNumber(`$${name}`)])
}

function toSingleArg(shell: BashInterpreter, fields: FieldBuilder): Arg {
  const allFields = fields.buildFields()
  const value: Field = allFields.length === 1 ? (allFields[0] as Field) : joinArgs(allFields)
  if (value.text.length > MAX_SOURCE_CHARS)
    throw new LimitError(`a word expands to ${value.text.length} characters, more than 1 MB`)
  shell.context.collector.consumeSteps(value.text.length >> 8)
  return value.needsGlobbing ? { text: value.text } : value
}

function expandFirstBraces({ parts = [] }: Word): string[] | undefined {
  const joinParts = (wordParts: readonly WordPart[]) => wordParts.map((part) => part.text).join('')
  for (const [index, part] of parts.entries()) {
    const alternatives = part.type === 'BraceExpansion' ? expandBraces(part.text) : undefined
    if (!alternatives) continue
    const [before, after] = [joinParts(parts.slice(0, index)), joinParts(parts.slice(index + 1))]
    return alternatives.map((text) => before + text + after)
  }
  return undefined
}

function parseWords(text: string): Word[] {
  const command = parse(`: ${text.replace(/^#/, '\\#')}`).commands[0]?.command
  return command?.type === 'Command' ? command.args.filter((arg) => arg.type === 'Word') : []
}

function getWordParts({ parts, text, value, pos, end }: Word): readonly WordPart[] {
  return parts ?? [{ type: 'Literal', text, value, pos, end }]
}

function collectFields(shell: BashInterpreter, word: Word, separators: string): FieldBuilder {
  const fields = new FieldBuilder(separators)
  const parts = getWordParts(word)
  for (const [index, part] of parts.entries()) {
    if (index === 0 && part.type === 'Literal' && part.text.includes('~'))
      addTilde(shell, part, fields, parts.length === 1)
    else addPart(shell, part, fields, false)
  }
  return fields
}

/** Bash expands `~` at the start of a word, and after the `=` of one that looks like an assignment. */
function addTilde(
  shell: BashInterpreter,
  part: { text: string; value: string },
  fields: FieldBuilder,
  isEntireWord: boolean,
): void {
  const [prefix, name = '', user = '', slash] = /^([A-Za-z_]\w*=)?~([\w.+-]*)(?=(\/)|$)/.exec(part.text) ?? []
  if (prefix === undefined || !(slash || isEntireWord)) {
    fields.appendLiteral(part.value)
    return
  }
  const { home } = shell.context.collector.places
  const variable = user === '' ? 'HOME' : user === '+' ? 'PWD' : user === '-' ? 'OLDPWD' : undefined
  const homeParent = home === '/root' ? '/home' : getParentDirectory(home)
  const userHome = user === getBaseName(home) ? home : user === 'root' ? '/root' : `${homeParent}/${user}`
  fields.appendLiteral(name)
  fields.appendValue(variable ? (getVariable(shell, variable)[0] ?? { text: home }) : { text: userHome }, true)
  fields.appendLiteral(part.value.slice(prefix.length))
}

function addPart(shell: BashInterpreter, part: WordPart, fields: FieldBuilder, quoted: boolean): void {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      fields.appendLiteral(part.value)
      return
    case 'DoubleQuoted':
    case 'LocaleString':
      if (!LIST_IN_QUOTES.test(part.text)) fields.appendLiteral('')
      for (const child of part.parts) addPart(shell, child, fields, true)
      return
    case 'Glob':
    case 'ExtendedGlob':
      if (/[$`]/.test(part.text)) walkExpression(shell, part)
      fields.appendWildcard(/[$`'"]/.test(part.text) ? '*' : part.text)
      return
    case 'BraceExpansion':
      if (!part.parts) {
        fields.appendLiteral(unescapeGlob(part.text))
        return
      }
      fields.appendLiteral('{')
      for (const child of part.parts) addPart(shell, child, fields, quoted)
      fields.appendLiteral('}')
      return
    case 'SimpleExpansion': {
      const values = getVariable(shell, part.text.slice(1))
      if (part.text === '$*' && quoted) {
        fields.appendValue(joinArgs(values), true)
        return
      }
      fields.appendList(part.text === '$@' || part.text === '$*' ? values : values.slice(0, 1), quoted)
      return
    }
    case 'ParameterExpansion':
      addParameter(shell, part, fields, quoted)
      return
    case 'ArithmeticExpansion':
      walkExpression(shell, part)
      fields.appendValue(createUnknownNumber(part.text), true)
      return
    case 'CommandExpansion':
      fields.appendValue(toSubstitutionArg(part.text, shell.runSubstitution(part.script)), quoted)
      return
    case 'ProcessSubstitution':
      shell.runSubstitution(part.script)
      fields.appendLiteral('/dev/fd/63')
      return
  }
}

function addParameter(
  shell: BashInterpreter,
  part: ParameterExpansionPart,
  fields: FieldBuilder,
  quoted: boolean,
): void {
  shell.context.collector.enterNesting()
  const result = expandParameter(shell, part)
  if ('type' in result) {
    for (const [index, child] of getWordParts(result).entries()) {
      if (child.type !== 'Literal' || child.text.includes('\\')) addPart(shell, child, fields, quoted)
      else if (index === 0 && !quoted && child.text[0] === '~') addTilde(shell, child, fields, !result.parts)
      else fields.appendValue({ text: child.value }, quoted)
    }
  } else if (quoted && (part.index?.text ?? part.parameter) === '*') fields.appendValue(joinArgs(result), true)
  else fields.appendList(result, quoted)
  shell.context.collector.leaveNesting()
}

function toSubstitutionArg(text: string, output: AbstractValue): Arg {
  if (output.text === undefined) return { text, unknown: true, taint: output }
  let end = output.text.length
  while (output.text[end - 1] === '\n') end--
  return { text: output.text.slice(0, end), taint: output.files || output.secrets ? output : undefined }
}
