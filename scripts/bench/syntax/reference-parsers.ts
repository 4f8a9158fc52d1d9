import { execFileSync, spawnSync } from 'node:child_process'
import ts from '@typescript/typescript6'
import { parseAllDocuments } from 'yaml'
import { type Language, PYTHON, type Source } from './corpus.ts'

const V8_SCRIPT = `
const vm = require('node:vm')
const parses = (parse) => { try { parse(); return true } catch { return false } }
const valid = ({ path, text }) =>
  (!path.endsWith('.mjs') && parses(() => vm.compileFunction(text))) ||
  (!path.endsWith('.cjs') && parses(() => new vm.SourceTextModule(text)))
console.log(JSON.stringify(JSON.parse(require('node:fs').readFileSync(0)).map(valid)))`

const buildPythonScript = (parse: string) => `
import json, sys, tomllib
def valid(text):
    try:
        ${parse}
        return True
    except Exception:
        return False
print(json.dumps([valid(source["text"]) for source in json.load(sys.stdin)]))`

type ReferenceParser = (sources: readonly Source[]) => boolean[]

function createSubprocessParser(program: string, ...args: string[]): ReferenceParser {
  return (sources) => JSON.parse(execFileSync(program, args, { input: JSON.stringify(sources), encoding: 'utf8' }))
}

function createPerFileParser(isValid: (source: Source) => boolean): ReferenceParser {
  return (sources) =>
    sources.map((source) => {
      try {
        return isValid(source)
      } catch {
        return false
      }
    })
}

function isTypeScript({ path, text }: Source): boolean {
  const file = ts.createSourceFile(path, text, ts.ScriptTarget.Latest) as ts.SourceFile & {
    parseDiagnostics: unknown[]
  }
  return file.parseDiagnostics.length === 0
}

/** Parsers that Belay does not use decide which files are valid. */
export const REFERENCE_PARSERS: Record<Language, ReferenceParser> = {
  JavaScript: createSubprocessParser(process.execPath, '--experimental-vm-modules', '--no-warnings', '-e', V8_SCRIPT),
  TypeScript: createPerFileParser(isTypeScript),
  Python: createSubprocessParser(PYTHON, '-W', 'ignore', '-c', buildPythonScript('compile(text, "file", "exec")')),
  JSON: createPerFileParser(({ text }) => JSON.parse(text) !== undefined),
  YAML: createPerFileParser(({ text }) => parseAllDocuments(text).every((document) => document.errors.length === 0)),
  TOML: createSubprocessParser(PYTHON, '-c', buildPythonScript('tomllib.loads(text)')),
  bash: createPerFileParser(({ text }) => spawnSync('bash', ['-n', '-O', 'extglob'], { input: text }).status === 0),
}
