import type { ParameterExpansionPart, ParameterOperation, Word } from 'unbash'
import { isSecretName } from '../../util/secret-names.ts'
import { getBaseName } from '../overlay-file-system.ts'
import { type Arg, createUnknownNumber, getTaint, isExact } from '../values.ts'
import { compilePattern } from '../wildcards.ts'
import type { BashInterpreter } from './shell.ts'
import { UNKNOWN_LIST } from './state.ts'
import { expandPattern, expandText } from './words.ts'

const NUMERIC = /^(?:[$?!#]|S?RANDOM|BASHPID|PPID|E?UID|SECONDS|EPOCHSECONDS|LINENO)$/
/** Maximum value length for pattern operations, which test every substring. */
const MAX_MATCHED_CHARS = 300

/**
 * Returns the elements of variable `name`. If the command did not set it, it is unknown, except for `HOME` and similar.
 */
export function getVariable(shell: BashInterpreter, name: string): readonly Arg[] {
  const { variables, exported, directories } = shell.state
  const assigned = variables.get(name === '*' ? '@' : name)
  if (assigned) return assigned
  const positional = variables.get('@') ?? []
  if (/^[1-9]\d*$/.test(name)) {
    return positional === UNKNOWN_LIST ? positional : positional.slice(Number(name) - 1, Number(name))
  }
  if (name === '#' && positional.every(isExact)) return [{ text: String(positional.length) }]
  if (name === '@' || name === '*') return positional
  const inherited = exported.get(name)
  if (inherited) return [inherited]
  const { home, dshHome, temps } = shell.context.collector.places
  const text = `$${name}`
  const knownValue = new Map([
    ['HOME', home],
    ['USER', getBaseName(home)],
    ['DSH_HOME', dshHome],
    ['TMPDIR', temps[0]],
    ['IFS', ' \t\n'],
    ['PWD', directories.length === 1 ? directories[0]?.logical : undefined],
  ]).get(name)
  if (knownValue !== undefined) return [{ text: knownValue }]
  if (NUMERIC.test(name)) return [createUnknownNumber(text)]
  return [{ text, unknown: true, taint: isSecretName(name) ? { secrets: [name] } : undefined }]
}

/**
 * Expands `${…}`. Returns the values (several for an array, none if unset), or a default word for the caller to expand.
 */
export function expandParameter(shell: BashInterpreter, part: ParameterExpansionPart): readonly Arg[] | Word {
  const { parameter, prefix, index, operation, text } = part
  let values = getVariable(shell, parameter)
  const createUnknownResult = (): Arg[] => [{ text, unknown: true, taint: getTaint(values) }]
  const isList = index ? index.text === '@' || index.text === '*' : parameter === '@' || parameter === '*'
  if (index && !isList) {
    const indexText = expandText(shell, index).text
    if (!/^-?\d+$/.test(indexText) || (indexText !== '0' && !values.every(isExact))) return createUnknownResult()
    values = values.slice(Number(indexText)).slice(0, 1)
  } else if (!isList) values = values.slice(0, 1)
  const [first] = values
  if (prefix === '#') {
    return [
      values.every(isExact)
        ? { text: String(isList ? values.length : [...(first?.text ?? '')].length) }
        : createUnknownNumber(text),
    ]
  }
  if (prefix === '!') {
    if (isList || !first || !isExact(first) || operation?.type === 'Names') return createUnknownResult()
    values = getVariable(shell, first.text).slice(0, 1)
  }
  if (!operation) return values
  if (operation.type === 'Default') {
    const kind = operation.operator.at(-1)
    const isSet = operation.operator.length === 2 ? values.some((value) => value.text !== '') : values.length > 0
    if (first?.unknown) expandText(shell, operation.operand)
    if (kind === '?') return values
    if (first?.unknown) return kind === '+' ? [{ text, unknown: true }] : createUnknownResult()
    if (kind === '+') return isSet ? operation.operand : []
    if (isSet) return values
    if (kind === '-') return operation.operand
    shell.setVariable(parameter, [expandText(shell, operation.operand)])
    return getVariable(shell, parameter)
  }
  const transform = createTransformer(shell, operation)
  if (!transform || (isList && operation.type === 'Slice')) return createUnknownResult()
  const transformed = values.map((value): Arg | undefined => {
    if (value.text.length > MAX_MATCHED_CHARS) return undefined
    shell.context.collector.consumeSteps(value.text.length >> 2)
    if (isExact(value)) return { text: transform(value.text) }
    // For `f` matching `*.txt`, `${f%.txt}` matches `*`.
    const glob = operation.type === 'Remove' && value.glob ? transform(value.glob) : undefined
    return glob && glob !== value.glob ? { text: glob, glob } : undefined
  })
  return transformed.every((value) => value !== undefined) ? transformed : createUnknownResult()
}

function createTransformer(
  shell: BashInterpreter,
  operation: ParameterOperation,
): ((text: string) => string) | undefined {
  switch (operation.type) {
    case 'Remove': {
      const pattern = expandPattern(shell, operation.operand)
      const matcher = pattern === undefined ? undefined : compilePattern(pattern)
      return matcher && ((text) => removeAffix(text, matcher, operation.operator))
    }
    case 'Replace': {
      const pattern = expandPattern(shell, operation.pattern)
      const replacement = expandText(shell, operation.replacement)
      const source = pattern ? compilePattern(pattern)?.source.slice(1, -1) : undefined
      if (!source || !isExact(replacement) || replacement.text.includes('&')) return undefined
      const { operator } = operation
      const anchored = `${operator === '/#' ? '^' : ''}${source}${operator === '/%' ? '$' : ''}`
      const matcher = new RegExp(anchored, operator === '//' ? 'gs' : 's')
      return (text) => text.replace(matcher, (match) => (match || !text ? replacement.text : ''))
    }
    case 'Slice': {
      const offset = Number(expandText(shell, operation.offset).text)
      const length = operation.length ? Number(expandText(shell, operation.length).text) : Number.POSITIVE_INFINITY
      if (Number.isNaN(offset + length)) return undefined
      return (text) => (-offset > text.length ? '' : [...text].slice(offset).slice(0, length).join(''))
    }
    case 'CaseModification': {
      if (operation.operand?.text) return undefined
      const convertCase = (text: string) => (operation.operator[0] === '^' ? text.toUpperCase() : text.toLowerCase())
      return operation.operator.length === 2 ? convertCase : (text) => text.replace(/^./, convertCase)
    }
    default:
      return undefined
  }
}

function removeAffix(text: string, matcher: RegExp, operator: string): string {
  for (let step = 0; step <= text.length; step++) {
    const size = operator.length === 2 ? text.length - step : step
    if (operator[0] === '#' && matcher.test(text.slice(0, size))) return text.slice(size)
    if (operator[0] === '%' && matcher.test(text.slice(text.length - size))) return text.slice(0, text.length - size)
  }
  return text
}
