import type { Schema } from './database.ts'

const AUDIT_LOG_DDL = `
  CREATE TABLE ledger (
    seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, type TEXT NOT NULL,
    session TEXT, workspace TEXT, call TEXT, verdict TEXT, rule TEXT,
    payload TEXT, payload_hash TEXT NOT NULL, hash TEXT NOT NULL
  );
  CREATE INDEX ledger_by_session ON ledger (session, seq);
  CREATE INDEX ledger_by_call ON ledger (call, seq);
  CREATE INDEX ledger_by_verdict ON ledger (verdict, seq);
  CREATE INDEX ledger_by_session_verdict ON ledger (session, verdict, seq);
  CREATE INDEX ledger_by_type ON ledger (type, seq);`

const PERMITS_DDL = `
  CREATE TABLE permits (
    call TEXT PRIMARY KEY, workspace TEXT NOT NULL, summary TEXT NOT NULL, reason TEXT NOT NULL, covers TEXT NOT NULL,
    asked_at INTEGER NOT NULL, granted_at INTEGER
  );
  CREATE INDEX permits_granted ON permits (workspace) WHERE granted_at IS NOT NULL;
  CREATE INDEX permits_by_age ON permits (asked_at);`

const COUNTERS_DDL = 'CREATE TABLE counters (name TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;'

export const CORE_SCHEMA: Schema = { name: 'core-engine', migrations: [AUDIT_LOG_DDL + PERMITS_DDL + COUNTERS_DDL] }

export const AUDIT_HEAD_SCHEMA: Schema = {
  name: 'ledger-head',
  owner: 'core-engine',
  migrations: ['CREATE TABLE head (id INTEGER PRIMARY KEY CHECK (id = 1), seq INTEGER NOT NULL, hash TEXT NOT NULL)'],
}
