import type { OxcError, ParserOptions } from 'oxc-parser'
import { createDiagnostic, type Diagnostic, MAX_ERRORS, type Parser } from './diagnostic.ts'
import { parseWithOxc } from './oxc.ts'
import { findInvalidRegexes } from './regex-literals.ts'

/** Matches the shebang of a runtime that accepts TypeScript. */
export const TYPESCRIPT_SHEBANG = /^#!.*(?:\b(?:ts-node|tsx|deno|bun|esno|jiti|vite-node)\b|-(?:strip|transform)-types)/

function detectLanguage(path: string, text: string): NonNullable<ParserOptions['lang']> {
  if (/\.d\.(?:[^./]+\.)?[cm]?ts$/i.test(path)) return 'dts'
  if (/\.tsx$/i.test(path)) return 'tsx'
  // Many projects keep JSX in .js files.
  return /\.[cm]?ts$/i.test(path) || (!/\.[cm]?jsx?$/i.test(path) && TYPESCRIPT_SHEBANG.test(text)) ? 'ts' : 'jsx'
}

/** Unless the extension determines the source type, a file is valid if it parses as either ESM or CommonJS. */
function getSourceTypes(path: string): readonly ('module' | 'commonjs')[] {
  if (/\.m[jt]s$/i.test(path)) return ['module']
  return /\.cjs$/i.test(path) ? ['commonjs'] : ['module', 'commonjs']
}

/** Published declaration files often have these errors and still work, because projects set `skipLibCheck`. */
function isTypeError({ code }: OxcError): boolean {
  return code?.scope === 'TS' && /^2\d{3}$/.test(code.name ?? '')
}

export const parseJavaScript: Parser = async (text, path) => {
  const lang = detectLanguage(path, text)
  let fewestDiagnostics: Diagnostic[] | undefined
  for (const sourceType of getSourceTypes(path)) {
    const { errors } = await parseWithOxc({ text, options: { lang, sourceType, showSemanticErrors: true } })
    const diagnostics = errors
      .filter((error) => error.severity === 'Error' && !(lang === 'dts' && isTypeError(error)))
      .slice(0, MAX_ERRORS)
      // Use the last label: an earlier one marks the opening bracket or the first declaration.
      .map(({ labels, message }) => createDiagnostic(text, Math.max(0, ...labels.map((label) => label.start)), message))
    if (diagnostics.length === 0) return findInvalidRegexes(text, { lang, sourceType })
    if (!fewestDiagnostics || diagnostics.length < fewestDiagnostics.length) fewestDiagnostics = diagnostics
  }
  return fewestDiagnostics ?? []
}
