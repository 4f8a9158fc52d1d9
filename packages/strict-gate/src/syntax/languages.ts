import { posix } from 'node:path'
import { parseBash } from './bash.ts'
import type { Parser } from './diagnostic.ts'
import { parseGo, parsePhp, parsePowerShell, parseRuby } from './external.ts'
import { parseJavaScript, TYPESCRIPT_SHEBANG } from './javascript.ts'
import { hasJsonComment, parseJson, parseJsonc } from './json.ts'
import { parsePython } from './python.ts'
import { parseToml } from './toml.ts'
import { parseYaml } from './yaml.ts'

/** Matches `.json` files whose consumers accept comments and trailing commas. */
const JSONC_PATH =
  /\/(?:\.(?:vscode|devcontainer|zed)\/.*|[^/]*(?:[tj]sconfig|rc\.json)[^/]*|\.?(?:devcontainer|api-extractor|tsdoc|typedoc|tslint|deno|renovate|biome|bun|wrangler|project|jsr|dprint|turbo|nx|rush|cspell|pyrightconfig|language-configuration|appsettings|launchsettings)[^/]*)$/

/** Matches `.json` files whose consumers are known to reject comments. */
const STRICT_JSON_PATH =
  /\/(?:package(?:-lock)?|npm-shrinkwrap|composer|vercel|cdk)\.json$|\.(?:tf\.json|webmanifest|ipynb)$/

/** The first pattern that matches the lowercase file name applies. */
const PARSERS_BY_FILE_NAME: readonly (readonly [RegExp, Parser])[] = [
  [/\.(?:[cm]?[jt]s|[jt]sx)$/, parseJavaScript],
  [/\.py[iw]?$/, parsePython],
  [/\.(?:jsonc|code-workspace)$|^\.(?:babelrc|swcrc)$/, parseJsonc],
  [/\.(?:json|webmanifest|ipynb)$/, parseJson],
  [/\.ya?ml$/, parseYaml],
  [/\.toml$/, parseToml],
  [/\.(?:ba)?sh$|^\.bash(?:rc|_profile)$/, parseBash],
  [/\.ps[dm]?1$/, parsePowerShell],
  [/\.go$/, parseGo],
  [/\.(?:rb|rake|gemspec)$|^(?:gem|rake)file$/, parseRuby],
  [/\.php$/, parsePhp],
]

const PARSERS_BY_INTERPRETER: readonly (readonly [RegExp, Parser])[] = [
  [/\b(?:ba|da)?sh\b/, parseBash],
  [/\bpython(?!2)/, parsePython],
  [/\bnode\b/, parseJavaScript],
  [TYPESCRIPT_SHEBANG, parseJavaScript],
  [/\bruby\b/, parseRuby],
  [/\bphp\b/, parsePhp],
  [/\bpwsh\b/, parsePowerShell],
]

export function findParserByName(path: string): Parser | undefined {
  const name = posix.basename(path).toLowerCase()
  const parser = PARSERS_BY_FILE_NAME.find(([pattern]) => pattern.test(name))?.[1]
  return parser === parseJson && JSONC_PATH.test(path.toLowerCase()) ? parseJsonc : parser
}

/**
 * Selects a parser by file name or shebang. The shebang identifies scripts without an extension, and zsh scripts named
 * `.sh`.
 */
export function findParser(path: string, text: string): Parser | undefined {
  const parserByName = findParserByName(path)
  // A comment is written on purpose, so it indicates JSONC. A trailing comma alone is usually a mistake.
  if (parserByName === parseJson && !STRICT_JSON_PATH.test(path.toLowerCase()) && hasJsonComment(text))
    return parseJsonc
  const shebang = /^#!.{0,200}/.exec(text)?.[0]
  if (!shebang || (parserByName && parserByName !== parseBash)) return parserByName
  return PARSERS_BY_INTERPRETER.find(([pattern]) => pattern.test(shebang))?.[1]
}
