import { type MaskedCode, splitExpression } from './masked-code.ts'

/** Step limits per expression, which may be self-referential, and in total. Above either, values are unknown. */
const MAX_STEPS = 200
const MAX_TOTAL_STEPS = 20_000
const MAX_LENGTH = 65_536
const ASSIGNMENT = /(?<![\w$.])(\$?[A-Za-z_]\w*)[ \t]*([-+/.]?=(?![=>~])|in\b|of\b)/g
const PARAMETERS = /\b(?:def|function)\b[\w ]{0,80}\(([^()]{0,400})/g
const ARROW_PARAMETERS = /\(([^()]{0,400})\)(?:\s*:[^=;()\n]{1,80})?\s*=>|(?<![\w$])(\w+)\s*=>/g
const HOME =
  /^(?:(?:pathlib\.)?Path\.home\(\)|os\.homedir\(\)|Dir\.home|process\.env\.(?:HOME|USERPROFILE)|\$ENV\{HOME\})$/
const ENVIRONMENT = /^(?:(?:os\.)?(?:environ|getenv|environ\.get)|ENV|\$ENV|\$_SERVER|process\.env)[([{]("\d+")[)\]}]$/
const WORKING_DIRECTORY = /^(?:os\.getcwd\(\)|process\.cwd\(\)|(?:pathlib\.)?Path\.cwd\(\)|Dir\.pwd|getcwd\(\))$/
const PATH_CALL =
  /^(?:[\w.]+\.)?(?:Path|Pathname(?:\.new)?|str|join|resolve|expanduser|expand_path|abspath|realpath|i?glob)?\(/
const PATH_NORMALIZATION = /\.(?:expanduser|resolve|absolute)\(\)$/

/** Evaluates the constant expressions in masked code. The home directory evaluates to `~`. */
export class ConstantEvaluator {
  readonly #masked: MaskedCode
  /** The offset of each variable's initializer; -1 if it is assigned more than once or is also a parameter. */
  #assignments: Map<string, number> | undefined
  #steps = 0
  #stepLimit = 0

  constructor(masked: MaskedCode) {
    this.#masked = masked
  }

  evaluateText(expression: string | undefined): string | undefined {
    this.#stepLimit = Math.min(this.#steps + MAX_STEPS, MAX_TOTAL_STEPS)
    return expression === undefined ? undefined : this.#evaluateExpression(expression)
  }

  /** The items of a list, or undefined if `expression` is not one. */
  evaluateList(expression: string | undefined = ''): (string | undefined)[] | undefined {
    const rawText = this.#findDefinition(expression) ?? expression
    if (/\.split\(\)$|^shlex\.split\(/.test(rawText)) {
      return this.evaluateText(rawText.replace(/\.split\(\)$|^shlex\.split/, ''))
        ?.trim()
        .split(/\s+/)
    }
    return rawText.startsWith('[') ? splitExpression(rawText, 1, ',').map((item) => this.evaluateText(item)) : undefined
  }

  #evaluateExpression(expression: string): string | undefined {
    this.#steps += 1 + (expression.length >> 6)
    if (this.#steps > this.#stepLimit) return undefined
    if (/^"\d+"$/.test(expression)) return this.#evaluateStringLiteral(Number(expression.slice(1, -1)))
    if (HOME.test(expression)) return '~'
    if (WORKING_DIRECTORY.test(expression)) return '.'
    const variable = ENVIRONMENT.exec(expression)?.[1]
    if (variable) return /^(?:HOME|USERPROFILE)$/.test(this.#evaluateExpression(variable) ?? '') ? '~' : undefined
    for (const [operator, separator] of [
      ['+', ''],
      ['/', '/'],
    ] as const) {
      const operands = splitExpression(expression, 0, operator)
      if (operands.length > 1) return this.#evaluateAndJoin(operands, separator)
    }
    if (PATH_NORMALIZATION.test(expression)) return this.#evaluateExpression(expression.replace(PATH_NORMALIZATION, ''))
    const call = PATH_CALL.exec(expression)?.[0]
    if (call === undefined) {
      const definition = this.#findDefinition(expression)
      return definition === undefined ? undefined : this.#evaluateExpression(definition)
    }
    const endsWithCall = splitExpression(expression.slice(call.length - 1), 0, '.[').length === 1
    return endsWithCall ? this.#evaluateAndJoin(splitExpression(expression, call.length, ','), '/') : undefined
  }

  #evaluateAndJoin(expressions: string[], separator: string): string | undefined {
    const parts = expressions.map((part) => this.#evaluateExpression(part))
    const text = parts.includes(undefined) ? '' : parts.join(separator)
    return text === '' || text.length > MAX_LENGTH ? undefined : text
  }

  #evaluateStringLiteral(index: number): string | undefined {
    const literal = this.#masked.strings[index]
    if (!literal?.interpolationPattern) return literal?.text
    const pieces = literal.text
      .split(literal.interpolationPattern)
      .map((piece, index) => (index % 2 ? this.#evaluateExpression(piece) : piece))
    return pieces.includes(undefined) ? undefined : pieces.join('')
  }

  #findDefinition(name: string): string | undefined {
    if (!/^\$?\w+$/.test(name)) return undefined
    const { code } = this.#masked
    if (this.#assignments === undefined) {
      this.#assignments = new Map()
      for (const { 0: head, 1: variable = '', 2: operator = '', index } of code.matchAll(ASSIGNMENT)) {
        const isFirst = !this.#assignments.has(variable) && /^(?:=|in|of)$/.test(operator)
        this.#assignments.set(variable, isFirst ? index + head.length : -1)
      }
      const arrowFunctions = this.#masked.language === 'javascript' ? code.matchAll(ARROW_PARAMETERS) : []
      for (const [, list, names = list ?? ''] of [...code.matchAll(PARAMETERS), ...arrowFunctions]) {
        for (const parameter of names.match(/\$?\w+/g) ?? []) this.#assignments.set(parameter, -1)
      }
    }
    const start = this.#assignments.get(name) ?? -1
    return start < 0 ? undefined : splitExpression(code, start, ',:')[0]
  }
}
