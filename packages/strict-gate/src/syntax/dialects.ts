import { parseBash } from './bash.ts'
import type { Diagnostic, Parser } from './diagnostic.ts'
import { parseJavaScript } from './javascript.ts'
import { parseJson, parseJsonc } from './json.ts'
import { parseWithOxc } from './oxc.ts'
import { parsePython } from './python.ts'
import { parseToml } from './toml.ts'
import { parseYaml } from './yaml.ts'

/** A file for which `parser` reported `diagnostics`. */
interface RejectedFile {
  path: string
  text: string
  parser: Parser
  diagnostics: readonly Diagnostic[]
}

/** A tag of Jinja, Go templates, Handlebars, ERB or EJS. Excludes a JSX attribute's `={{` and GitHub's `${{`. */
const TEMPLATE_TAG = /(?<!\w=|\$)\{\{[-\s]{0,9}[\w.$#/">(][^\n]{0,300}?\}\}|\{%[-+\s]|\{#[-\s]|<%[-=#_\s]/
const TEMPLATE_STATEMENT = /^[ \t]*(?:- )?(?:\{\{|\{%|\{#|<%)/m
/** A placeholder of envsubst, Terraform, Maven or autoconf, in the position of a JSON, YAML or TOML value. */
const VALUE_PLACEHOLDER = /[:=[,] *(?:\$\{[\w.(]|\$\(?[A-Z_]{2}|@[\w.-]{1,80}@)|^ *(?:\$\{\w|%\{[~ ])/
const DATA_PARSERS = [parseJson, parseJsonc, parseYaml, parseToml]
const QUOTED_TEXT_OR_COMMENT = /"[^"\n]*"|'[^'\n]*'|(?:^| )#.*/gm

/** Each pattern identifies a dialect that shares the file extensions of a parser. */
const DIALECT_MARKERS: readonly (readonly [Parser, string, RegExp])[] = [
  [parseJavaScript, 'XML', /^\s*<(?:\?xml|!DOCTYPE|TS[\s>])/],
  [parseJavaScript, 'preprocessed JavaScript', /^(?:#(?:include|target|ifn?def|define) |\.(?:pragma|import) )/m],
  [parseYaml, 'an Azure Pipelines template', /^[ -]*\$\{\{ ?(?:if|else|elseif|each|insert)\b/m],
  [parseYaml, 'YAML with preprocessor directives', /^ *#@ ?(?:if|for|def)\b|# \[(?:not )?(?:win|unix|linux|osx|py)/m],
  [parseYaml, 'the YAML of Unity or OpenCV', /^%(?:YAML:|TAG !u!)/m],
  [parsePython, 'Python 2', /^#!.*python2/],
  [parsePython, 'a notebook', /^# ?(?:%%|In\[|Databricks notebook)|^[%!]{1,2}[a-z]+\b/m],
  [parseBash, 'zsh', /^(?:#compdef|[ \t]*(?:setopt|autoload -U|zmodload|emulate|zstyle)) ?/m],
  [
    parseBash,
    'a shell header for another language',
    /^.{0,12}\bexec (?:\S*\/)?(?:tclsh|wish|python|node|perl|ruby|guile)\b.*"\$0"/m,
  ],
]
const FLOW_PRAGMA = /@(?:no)?flow\b/
const FLOW_SYNTAX =
  /^(?:(?:import|export) type(?:of)? |(?:export )?(?:opaque )?type \w+ ?[=<]|declare \w+ |(?:export (?:default )?)?(?:component|hook) \w+\()|[\w)]: \?[\w({]|\{\|\s/m

/** Returns a description of the template or dialect that could explain the file's errors. */
export async function findDialect(file: RejectedFile): Promise<string | undefined> {
  const { path, text, parser } = file
  if (text.startsWith('version https://git-lfs.')) return 'a Git LFS pointer'
  if (isTemplate(file)) return 'a template'
  if (parser === parseJson && isJsonLines(text)) return 'JSON Lines'
  const dialect = DIALECT_MARKERS.find(([owner, , marker]) => owner === parser && marker.test(text))?.[1]
  if (dialect || parser !== parseJavaScript || /\.[cm]?tsx?$/i.test(path)) return dialect
  return (await hasTypeAnnotations(text)) ? 'Flow or TypeScript' : undefined
}

function isTemplate({ path, text, parser, diagnostics }: RejectedFile): boolean {
  const hasFrontMatter = parser !== parseYaml && /^---\n(?:.*\n){0,50}?---\n/.test(text)
  if (hasFrontMatter || path.includes('{{')) return true
  const lines = text.split('\n')
  const errorLines = diagnostics.map(({ line }) => lines[line - 1] ?? '')
  if (!DATA_PARSERS.includes(parser)) {
    // Code may hold a template in a string, so only a tag at an error counts.
    return errorLines.some((line) => TEMPLATE_TAG.test(line) || /^\s*\{\{[-\s.]/.test(line))
  }
  // A tag inside quotes is an ordinary string, as in an Ansible playbook, unless it has quotes of its own.
  const unquotedText = text.replace(QUOTED_TEXT_OR_COMMENT, '""')
  return (
    TEMPLATE_TAG.test(unquotedText) ||
    (parser === parseYaml && TEMPLATE_STATEMENT.test(unquotedText)) ||
    errorLines.some(
      (line) =>
        /(?:(?<!\$)\{\{|<%)[^}%"']{0,300}["']/.test(line) ||
        VALUE_PLACEHOLDER.test(line.replace(QUOTED_TEXT_OR_COMMENT, '""')),
    )
  )
}

function isJsonLines(text: string): boolean {
  const lines = text.trim().split('\n')
  return lines.length > 1 && lines.every((line) => /^(?:\{.*\}|\[.*\])$/.test(line))
}

async function hasTypeAnnotations(text: string): Promise<boolean> {
  if (FLOW_PRAGMA.test(text.slice(0, 2000)) || FLOW_SYNTAX.test(text)) return true
  const { errors } = await parseWithOxc({ text, options: { lang: 'tsx', showSemanticErrors: true } })
  // Without a type annotation in the text, TypeScript may just be more lenient about an error.
  return errors.length === 0 && /[\w)}\]?]: ?[\w({[']|\w<[\w{]| as \w/.test(text)
}
