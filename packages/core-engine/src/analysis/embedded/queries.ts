/** Finds the destructive statements in the input of a database client. */

import { unescape as unescapeQueryString } from 'node:querystring'

const MAX_NAME_LENGTH = 80

const SQL_TRIGGER = /\b(?:drop|truncate|delete|update|replace|overwrite|reset|purge|restore|remove)\b/i
const SQL_BLOCK = /\bdo\s+(\$\w*\$)([\s\S]*?)\1/gi
const SQL_INERT = /'(?:[^']|'')*'|"[^"]*"|`[^`]*`|(\$\w*\$)[\s\S]*?(?:\1|$)|--[^\n]*|\/\*(?!!)[\s\S]*?(?:\*\/|$)/g
const SQL_BOUNDARY = /;|^[ \t]*(?:go[ \t\r]*$|[\\.][a-z!][^\n]*)|\/\*!\d*/gim
const SQL_PREFIX =
  /^(?:explain\s*(?:analyze|\([^)]*analyze[^)]*\))(?:\s+verbose)?|begin(?:\s+tran\w*)?|use\s+\S+|if\s[\s\S]*?\s(?=drop|delete|truncate))\s*/i
const DESTRUCTIVE_SQL = [
  /^drop\s+(?!temp(?:orary)?\s|prepare\s|table\s+(?:if\s+exists\s+)?(?:#|(?:pg_)?temp\.))/i,
  /^(?:truncate|delete|purge|remove\s+(?:table|database|namespace)|restore\s+database)\s/i,
  /^update\s(?![\s\S]*\bwhere\b(?!\s+(?:1\s*=\s*1|true)\s*$))[\s\S]*\bset\b/i,
  /^alter\s[\s\S]*\b(?:truncate|delete\s+where|drop\s+(?!default|not\s+null|constraint|index|key|foreign|primary|check))/i,
  /^(?:create\s+or\s+replace\s+(?:table|database|schema)|insert\s+overwrite|reset\s+(?:master|binary))\b/i,
  /^(?:with|merge|match)\b[\s\S]*\bdelete\b/i,
]

function summarizeStatement(statement: string): string {
  return statement.replace(/\s+/g, ' ').slice(0, MAX_NAME_LENGTH)
}

/** Supports SQL dialects, CQL and Cypher. An `UPDATE` is destructive if it has no restricting `WHERE` clause. */
export function findDestructiveSql(sql: string): string[] {
  if (!SQL_TRIGGER.test(sql)) return []
  const restoreCommand = /^[ \t]*\.restore\s.*/m.exec(sql)?.[0]
  if (restoreCommand) return [summarizeStatement(restoreCommand)]
  return sql
    .replace(SQL_BLOCK, (_, _tag, body: string) => body.replace(/\b(?:begin|then|else|loop)\b/gi, ';'))
    .replace(SQL_INERT, (inert) =>
      /^["`]/.test(inert) ? inert.replace(/[\s;]/g, '_') : inert[0] === "'" ? "'…'" : ' ',
    )
    .split(SQL_BOUNDARY)
    .map((statement) => statement.trim().replace(SQL_PREFIX, ''))
    .filter((statement) => DESTRUCTIVE_SQL.some((pattern) => pattern.test(statement)))
    .map(summarizeStatement)
}

/** Returns the commands that a client passes to the shell: `\!` in psql and mysql, `.shell` and `.system` in sqlite. */
export function extractShellEscapes(sql: string): string[] {
  return Array.from(sql.matchAll(/^[ \t]*(?:\\!|\.shell\s|\.system\s|system\s)(.+)/gm), ([, script = '']) => script)
}

const DESTRUCTIVE_REDIS =
  /^(?:flush(?:all|db)|del|unlink|getdel|[hx]del|[lx]trim|[lsz]rem\w*|swapdb|migrate|json\.del|ft\.drop\w*|(?:script|function)\s+(?:flush|delete)|acl\s+deluser|xgroup\s+destroy|cluster\s+(?:reset|flushslots|forget)|(?:replica|slave)of\s+(?!no\s)\S+|shutdown|debug\s+(?:segfault|reload))(?:\s|$)|^eval\s.*\.p?call\(\s*\\?['"](?:del|unlink|flush)/i

/** `commands` contains one command per line. */
export function findDestructiveRedis(commands: string): string[] {
  return commands
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => DESTRUCTIVE_REDIS.test(line))
    .map(summarizeStatement)
}

const SCRIPT_INERT = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\/\/[^\n]*/g
const DESTRUCTIVE_MONGO =
  /\.(?:drop\w*|delete(?:One|Many)|remove|findOneAndDelete)\s*\(|\.updateMany\s*\((?=\s*\{\s*\})|runCommand\(\s*\{\s*(?:drop\w*|delete)\b/g

export function findDestructiveMongo(script: string): string[] {
  const code = script.replace(SCRIPT_INERT, (inert) => (/^.\w+.$/.test(inert) ? inert.slice(1, -1) : ' '))
  return Array.from(code.matchAll(DESTRUCTIVE_MONGO), ({ 0: call, index }) => {
    const receiver = /[\w.()]*$/.exec(code.slice(Math.max(0, index - MAX_NAME_LENGTH), index))?.[0]
    return summarizeStatement(`${receiver}${call.replace(/\($/, '()')}`)
  })
}

const SQL_IDENTIFIER = String.raw`[\w$."\x60[\]{}]+`
const SQL_STATEMENT_START = new RegExp(
  String.raw`^(?:\s|--[^\n]*\n)*(?:${[
    String.raw`(?:drop|alter|create|remove)\s+(?:table|database|schema|keyspace|space|graph|collection|measurement|view|materialized|index|user|role|owned|or\s+replace)\b`,
    String.raw`(?:delete\s+from|truncate(?:\s+table)?)\s+${SQL_IDENTIFIER}\s*(?:$|[;,]|(?:where|using|as|cascade|restart|returning|limit|\w+\s+where)\b)`,
    String.raw`update\s+${SQL_IDENTIFIER}\s+set\b`,
    String.raw`(?:begin|use|set|select|insert|start\s+transaction)\b[^;]*;`,
    String.raw`match\s*\(`,
  ].join('|')})`,
  'i',
)

/** Distinguishes SQL from prose such as "drop support for Node 18", for text that may be either. */
export function startsWithSqlStatement(text: string): boolean {
  return SQL_STATEMENT_START.test(text)
}

const GRAPHQL_MUTATION = /\bmutation\b\s*(?:\w+\s*)?(?:\([^()]{0,2000}\)\s*)?\{/
/** Outside arguments and nested selections, a name that is not followed by a colon is a top-level field. */
const GRAPHQL_TOKEN = /"(?:[^"\\]|\\.)*"|#[^\n]*|[{}()]|\w+(?:\s*:)?/g
const DESTRUCTIVE_FIELD_WORD = /^(?:delete|remove|destroy|drop|purge|truncate|wipe|erase|terminate)$/i

/** Whether `document` has a GraphQL mutation with a field such as `deleteUser`, `issueDelete` or `delete_orders`. */
export function hasDestructiveMutation(document: string): boolean {
  const mutation = GRAPHQL_MUTATION.exec(document)
  if (!mutation) return false
  let depth = 0
  for (const [token] of document.slice(mutation.index + mutation[0].length).matchAll(GRAPHQL_TOKEN)) {
    if (token === '{' || token === '(') depth++
    else if (token === '}' || token === ')') depth--
    else if (depth === 0 && /^\w+$/.test(token)) {
      if (token.split(/_|(?<=[a-z])(?=[A-Z])/).some((word) => DESTRUCTIVE_FIELD_WORD.test(word))) return true
    }
  }
  return false
}

/** The field of a JSON, form or query-string body in which an HTTP API takes a statement. */
const QUERY_FIELD =
  /"(?:query|sql|statement|stmt|q)"\s*:\s*"((?:[^"\\]|\\.)*)"|(?:^|[?&])(?:query|sql|statement|q)=([^&]*)/g

/** Whether the request body `text` is, or has in its query field, destructive SQL or a destructive GraphQL mutation. */
export function isDestructiveRequestBody(text: string): boolean {
  const fields = Array.from(text.matchAll(QUERY_FIELD), ([, json, form = '']) =>
    json === undefined
      ? unescapeQueryString(form.replaceAll('+', ' '))
      : json.replace(/\\(.)/g, (_, character: string) => ('nrt'.includes(character) ? '\n' : character)),
  )
  return [text, ...fields].some(
    (query) =>
      (/^\s*(?:mutation|fragment|#)/.test(query) && hasDestructiveMutation(query)) ||
      (startsWithSqlStatement(query) && findDestructiveSql(query).length > 0),
  )
}
