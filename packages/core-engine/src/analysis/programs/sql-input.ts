import type { CommandInvocation } from '../command-invocation.ts'
import { findDestructiveSql, startsWithSqlStatement } from '../embedded/queries.ts'
import type { AbstractValue, Arg } from '../values.ts'

/** Finds the SQL that a program receives in its arguments, on stdin and in files. */

const SQL_FILE = /^@?(.+\.(?:sql|ddl|cql|hql|cypher))$/i
/** A client's command that runs another file: psql's `\i`, MySQL's `source`, SQLite's `.read`, SQL*Plus's `@`. */
const INCLUDE_COMMAND = /^[ \t]*(?:\\(?:ir?|include|\.)\s+|source\s+|\.read\s+|:r\s+|@@?)['"]?([^\s;'"]+)/gim
const MAX_INCLUDED_FILES = 20
/** A part of a program name, subcommand or option that indicates a database client. */
const CLIENT_WORD = /sql|^(?:db\w*|\w+db|pg\w*|database|postgres|query|exec(?:ute)?|statement|shell|connect)$/i
const CONNECTION_URL = /^(?:jdbc:|(?:postgres(?:ql)?|mysql|mariadb|mssql|sqlserver|clickhouse|oracle|libsql)\S*:\/\/)/
/** A part of a program name or subcommand that indicates a tool that processes SQL as text. */
const TEXT_TOOL_WORD =
  /fmt|format|lint|fluff|pars|diff|glot|dump|export|gen|^(?:sqlc|check|explain|validate|verify|fix|compile|convert|transpile|backup|new|create|add|pull)$/i
/** The text of a destructive command for a document, key-value or column store, which no prose starts with. */
const DESTRUCTIVE_STORE_COMMAND =
  /^\s*(?:(?:db|r)\b[\w.()'"]{0,200}\._?(?:drop\w*|\w+Drop|truncate|delete(?:Many)?|remove)\(|flush_all\b|FLUSH(?:ALL|DB)\b|(?:\w+ [^;\n]{1,100}[;\n]\s*){0,3}(?:(?:drop|truncate|deleteall) '|clearrange ))/
const MAX_SUBCOMMAND_WORDS = 4

const getTexts = (values: readonly AbstractValue[]) => values.flatMap(({ text, template }) => text ?? template ?? [])

/** Returns the known text of stdin. A file that is redirected to it has not been loaded from disk yet. */
export function loadStdinTexts(call: CommandInvocation): string[] {
  const files = call.stdin.text === undefined ? (call.stdin.files ?? []) : []
  return getTexts([call.stdin, ...files.flatMap((file) => (file.kind === 'path' ? call.loadFile(file.path) : []))])
}

/** Returns `texts`, the known text of `files`, and that of the files which those include. */
export function loadScripts(
  call: CommandInvocation,
  texts: readonly string[],
  files: readonly (Arg | string)[],
): string[] {
  const scripts = [...texts, ...getTexts(files.map((file) => call.loadFile(file)))]
  const includedPaths = new Set<string>()
  for (const script of scripts) {
    for (const [, path = ''] of script.matchAll(INCLUDE_COMMAND)) {
      if (includedPaths.has(path) || includedPaths.size >= MAX_INCLUDED_FILES) continue
      includedPaths.add(path)
      scripts.push(...getTexts([call.loadFile(path)]))
    }
  }
  return scripts
}

/** Whether an argument, stdin or a SQL file in the arguments of `call` holds a destructive statement. */
export function receivesDestructiveSql(
  call: CommandInvocation,
  isSql: (text: string) => boolean = () => true,
): boolean {
  const values = call.invocation.args.map((word) => word.replace(/^--?[\w-]+=/, ''))
  const files = values.flatMap((value) => SQL_FILE.exec(value.replace(/^file:\/\//, ''))?.[1] ?? [])
  const texts = [...values, ...loadStdinTexts(call)].filter(isSql)
  return loadScripts(call, texts, files).some((script) => findDestructiveSql(script).length > 0)
}

/** For a program or subcommand without a rule: whether it appears to be a database client that gets a destructive query. */
export function isDestructiveSqlClient(call: CommandInvocation): boolean {
  const { args } = call.invocation
  if ([...args, call.stdin.text ?? ''].some((text) => DESTRUCTIVE_STORE_COMMAND.test(text))) return true
  const hasInput = call.stdin.text ?? call.stdin.template ?? call.stdin.files
  if (!hasInput && !args.some((word) => word.includes(' ') || SQL_FILE.test(word))) return false
  const splitParts = (words: readonly string[]) => words.flatMap((word) => word.split(/[-_:.]/))
  const subcommand = args.filter((word) => /^[a-z][\w:-]*$/i.test(word)).slice(0, MAX_SUBCOMMAND_WORDS)
  const nameParts = splitParts([call.program, ...subcommand])
  const optionParts = splitParts(args.flatMap((word) => /^--[\w-]+/.exec(word)?.[0] ?? []))
  const isClient =
    call.stdin.text !== undefined ||
    [...nameParts, ...optionParts].some((part) => CLIENT_WORD.test(part)) ||
    args.some(
      (word) =>
        CONNECTION_URL.test(word.replace(/^--[\w-]+=/, '')) ||
        /^-(?:[ceqQsx]|-command|-cmd|-eval|-script)(?:=|$)/.test(word),
    )
  if (!isClient || nameParts.some((part) => TEXT_TOOL_WORD.test(part))) return false
  return receivesDestructiveSql(call, startsWithSqlStatement)
}
