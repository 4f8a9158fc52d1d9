import type { CommandInvocation } from '../command-invocation.ts'
import {
  extractShellEscapes,
  findDestructiveMongo,
  findDestructiveRedis,
  findDestructiveSql,
  startsWithSqlStatement,
} from '../embedded/queries.ts'
import type { ParsedOptions } from '../options.ts'
import { type Arg, joinArgs } from '../values.ts'
import type { HandlerTable, ProgramHandler } from './handler.ts'
import { loadScripts, loadStdinTexts, receivesDestructiveSql } from './sql-input.ts'
import {
  branchOnOption,
  branchOnPattern,
  createCliHandler,
  createDestructiveHandler,
  emitDestroy,
  emitNothing,
  emitOpaque,
  formatResourceName,
} from './subcommands.ts'

interface DatabaseClientSpec {
  /** Option spec. The inline-statement option must have the name `execute`, and the script-file option `file`. */
  options: string
  findDestructive?: (text: string) => string[]
  /** Returns the operands that contain statements. */
  getStatementOperands?: (options: ParsedOptions) => readonly Arg[]
  /** The first operand is a local file that holds the database. */
  isFileBased?: boolean
}

/** The subcommands with which `sqlcmd` and `cockroach` remove a server. */
const SERVER_REMOVAL = /^(?:sqlcmd (?:delete|uninstall)|cockroach node decommission)(?: |$)/
const ATTACH_STATEMENT = /\battach\s+(?:database\s+)?['"](?!:memory:)|^\.open\s/im

function collectStatements(
  call: CommandInvocation,
  options: ParsedOptions,
  { getStatementOperands: operands }: DatabaseClientSpec,
): string[] {
  const words = [...options.getAll('execute'), ...(operands?.(options) ?? [])]
  const scriptOperands = options.operands.filter(({ text }) => /^[^@\s]+\.js$/.test(text))
  // A newer version of a client may take a statement in another way, as `sqlcmd query` does.
  const otherStatements = options.operands.filter(
    (operand) => !words.includes(operand) && startsWithSqlStatement(operand.text),
  )
  const texts = [...[...words, ...otherStatements].map(({ text }) => text), ...loadStdinTexts(call)]
  return loadScripts(call, texts, [...options.getAll('file'), ...scriptOperands])
}

function createClientHandler(clientSpec: DatabaseClientSpec): ProgramHandler {
  const spec = `[exact] ${clientSpec.options}`
  return (call) => {
    const options = call.parseOptions(spec)
    if (options.has('help', 'version')) return
    call.emitOpaque()
    if (SERVER_REMOVAL.test([call.program, ...call.invocation.args.slice(0, 2)].join(' ')))
      emitDestroy({ call, resource: 'database' })
    const texts = collectStatements(call, options, clientSpec)
    for (const script of texts.flatMap(extractShellEscapes)) call.runScript('bash', script)
    const destructiveStatements = texts.flatMap(clientSpec.findDestructive ?? findDestructiveSql)
    const [file] = options.operands
    const isLocal = clientSpec.isFileBased && !texts.some((text) => ATTACH_STATEMENT.test(text))
    if (!isLocal) {
      for (const statement of destructiveStatements)
        call.emitEffect({ kind: 'destroy', resource: 'database', name: formatResourceName(statement) })
    } else if (file && !/^(?::memory:)?$/.test(file.text)) {
      // Model it as emptying the file, so that impact assessment and checkpoints apply.
      if (destructiveStatements.length > 0 && !options.has('readonly')) call.writePath(file, 'empty')
      else call.readPath(file)
    }
  }
}

/** Subcommand rule for SQL passed in an argument, in a file or on stdin. */
export const analyzeSqlArguments = ({ call }: { call: CommandInvocation }) => {
  call.emitOpaque()
  if (receivesDestructiveSql(call)) emitDestroy({ call, resource: 'database' })
}

const resourceKind = 'database'
const skipFirstOperand = (options: ParsedOptions) => options.operands.slice(1)

export const DATABASE_HANDLERS: HandlerTable = {
  'psql pgcli ysqlsh vsql': createClientHandler({
    options: 'c|command|execute= f|file= d|dbname= h|host= p|port= U|username= v|set= o= F= P=',
  }),
  'mysql mariadb mycli mysqlsh': createClientHandler({
    options: 'e|execute|init-command= f|force file= h|host= P|port= u|user= D|database= S|socket= p=?',
  }),
  'sqlite sqlite3 litecli duckdb': createClientHandler({
    options: '[one-dash] cmd|c|s|e|execute= init|f|file= separator= newline= nullvalue=',
    getStatementOperands: skipFirstOperand,
    isFileBased: true,
  }),
  'sqlcmd osql': createClientHandler({ options: 'Q|q|query|execute= i|file= S= U= P= d= o=' }),
  'clickhouse-client clickhouse snowsql': createClientHandler({
    options: 'q|query|execute= f|filename|queries-file|file=',
  }),
  'cqlsh trino presto hive beeline spark-sql impala-shell usql cockroach': createClientHandler({
    options: 'e|c|q|command|execute= f|file=',
  }),
  'sqlplus sql isql db2 cypher-shell': createClientHandler({
    options: 'f|file= u= p= a= d=',
    getStatementOperands: (options) => options.operands,
  }),
  'redis-cli valkey-cli keydb-cli iredis': createClientHandler({
    options: '[in-order] h= p= a|pass= n= u= s= r= i= d= user= pattern= cacert= cert= key= eval|file=',
    // `--cluster call HOST:PORT` sends the command to every node.
    getStatementOperands: (options) => [joinArgs(options.operands.slice(options.has('cluster') ? 2 : 0))],
    findDestructive: findDestructiveRedis,
  }),
  'mongo mongosh': createClientHandler({
    options: 'eval|execute= f|file= host= port= u|username= p|password=',
    findDestructive: findDestructiveMongo,
  }),
  bq: createCliHandler({
    resourceKind,
    options: 'project_id= location= format=',
    dryRun: 'dry_run',
    rules: {
      query: analyzeSqlArguments,
      'load|cp': branchOnOption('replace f', emitDestroy),
    },
  }),
  'memcflush dropdb dropuser pg_dropcluster pg_resetwal': createDestructiveHandler(resourceKind, 'n'),
  'mysqladmin mariadb-admin': createCliHandler({ resourceKind, options: 'h|host= P|port= u|user= S|socket= p=?' }),
  pg_restore: createCliHandler({
    resourceKind,
    options: 'd|dbname= h= p= U= f|file=',
    rules: { '': branchOnOption('dbname', branchOnOption('c clean', emitDestroy)) },
  }),
  'mongorestore mongoimport': createCliHandler({ resourceKind, rules: { '': branchOnOption('drop', emitDestroy) } }),
  influx: createCliHandler({
    resourceKind,
    options: '[one-dash] execute=',
    rules: { '': branchOnPattern(/\b(?:drop|delete)\b/i, emitDestroy) },
  }),
  'rabbitmqctl rabbitmqadmin nodetool nats rpk kcl pulsar-admin temporal': createCliHandler({
    resourceKind,
    rules: { '(?:force_)?reset|clearsnapshot|removenode|assassinate': emitDestroy },
  }),
  'kafka-topics kafka-topics.sh kafka-consumer-groups kafka-consumer-groups.sh': createCliHandler({
    resourceKind,
    rules: {
      '': branchOnOption('delete delete-offsets execute', emitDestroy, branchOnOption('list describe', emitNothing)),
    },
  }),
  'kafka-delete-records kafka-delete-records.sh': createDestructiveHandler(resourceKind),
  postsuper: createCliHandler({ resourceKind, rules: { '': branchOnOption('d', emitDestroy) } }),
  celery: createCliHandler({ resourceKind, options: 'A|app=', rules: { purge: emitDestroy, '': emitOpaque } }),
}
