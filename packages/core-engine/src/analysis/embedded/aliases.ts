/** Resolves JavaScript's and Python's aliases of modules and functions, such as `del` for `fs.rmSync`. */

import { splitExpression } from './masked-code.ts'

/** Maps a local name to its qualified name. */
export type Aliases = ReadonlyMap<string, string>

const MAX_ALIAS_COUNT = 1000
const ROOT = /^(?:fs|child_process|tools)(?:\.|$)/
const DECLARATION = /\b(?:const|let|var)\s+(\w+|\{[^{}]{0,1000}\})\s*=\s*|\bfunction\s+(\w+)\s*(?=\()/g
const REFERENCE = /^(?:(?:\w+\.)?promisify)?\(?([\w.]+)\)?((?:\.\w+)*)$/
const FIRST_PARAMETER = /^(?:async\s*)?(?:function\s*\w*\s*)?(?:\(\s*(\w+)|(\w+)\s*=>)/
const CALL_WITH_VARIABLE = /(?<![\w.])([\w.]+)\(\s*(\w+)\s*[,)]/g

export function resolveAlias(name: string, aliases: Aliases): string {
  const resolved = name.replace(/^(?:globalThis\.)?(\w+)/, (_, root: string) => aliases.get(root) ?? root)
  return resolved.replace(/^(fs|child_process)(?:\.(?:promises|default)\b)+/, '$1')
}

/**
 * Returns the aliases declared in the masked `code`, merged with the `inherited` aliases that it does not redeclare.
 */
export function findAliases(code: string, inherited: Aliases = new Map()): Aliases {
  const aliases = new Map([...inherited].slice(-MAX_ALIAS_COUNT))
  for (const { 0: head, 1: pattern, 2: functionName, index } of code.matchAll(DECLARATION)) {
    const start = index + head.length
    const value = splitExpression(code, start, ',')[0] ?? ''
    const reference = functionName ? undefined : REFERENCE.exec(value)
    const target = reference
      ? resolveAlias(`${reference[1]}${reference[2]}`, aliases)
      : findWrappedFunction(value, aliases)
    for (const [name, property] of parseBindings(pattern ?? functionName ?? '')) {
      aliases.delete(name)
      const dottedName = target && resolveAlias(target + property, new Map())
      if (dottedName && (ROOT.test(dottedName) || dottedName.endsWith('Sync'))) aliases.set(name, dottedName)
    }
  }
  return aliases
}

/** Each name that `pattern` binds, with the property access that gives its value. */
function parseBindings(pattern: string): [name: string, property: string][] {
  if (!pattern.startsWith('{')) return [[pattern, '']]
  return [...pattern.matchAll(/(\w+)(?:\s*(?::|\bas\b)\s*(\w+))?/g)].map(([, key = '', name = key]) => [
    name,
    `.${key}`,
  ])
}

/**
 * Returns the function to which `definition` forwards its first parameter, as in `c => execSync(c)`, or else the host
 * tool that it calls.
 */
function findWrappedFunction(definition: string, aliases: Aliases): string | undefined {
  const [, enclosed, parameter = enclosed] = FIRST_PARAMETER.exec(definition) ?? []
  if (parameter === undefined) return undefined
  for (const [, name = '', argument] of definition.matchAll(CALL_WITH_VARIABLE)) {
    const target = resolveAlias(name, aliases)
    if (
      argument === parameter &&
      /(?:^|\.)(?:exec|spawn|rm|unlink)/.test(target) &&
      (ROOT.test(target) || target.endsWith('Sync'))
    )
      return target
  }
  return /\btools\.\w+/.exec(definition)?.[0]
}

const PYTHON_IMPORT = /(?:\bfrom\s+(os|shutil|subprocess)\s+)?\bimport\s+\(?([\w, \t]{1,500})/g

/** Returns the names under which the masked Python `code` imports `os`, `shutil`, `subprocess` or their functions. */
export function findPythonImports(code: string): Aliases {
  const aliases = new Map<string, string>()
  for (const [, moduleName, list = ''] of code.matchAll(PYTHON_IMPORT)) {
    for (const [, name = '', alias = name] of list.matchAll(/(\w+)(?:\s+as\s+(\w+))?/g)) {
      if (moduleName) aliases.set(alias, `${moduleName}.${name}`)
      else if (/^(?:os|shutil|subprocess)$/.test(name)) aliases.set(alias, name)
    }
  }
  return aliases
}
