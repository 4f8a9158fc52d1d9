import type { Schema } from '@dsh-belay/core-engine/api'

const USAGE = `
  CREATE TABLE usage (
    day TEXT NOT NULL, project TEXT NOT NULL, session TEXT NOT NULL,
    account TEXT NOT NULL, model TEXT NOT NULL, purpose TEXT NOT NULL,
    requests INTEGER NOT NULL, unknown INTEGER NOT NULL, unpriced INTEGER NOT NULL,
    input INTEGER NOT NULL, cacheRead INTEGER NOT NULL, cacheWrite INTEGER NOT NULL,
    output INTEGER NOT NULL, reasoning INTEGER NOT NULL, USD REAL NOT NULL, CNY REAL NOT NULL,
    PRIMARY KEY (day, project, session, account, model, purpose)
  ) WITHOUT ROWID;
  CREATE INDEX usage_by_session ON usage (session);
  CREATE TABLE spending (scope TEXT PRIMARY KEY, USD REAL NOT NULL, CNY REAL NOT NULL) WITHOUT ROWID;`

const HEALTH = `
  CREATE TABLE holds (
    route TEXT NOT NULL, model TEXT NOT NULL, kind TEXT NOT NULL, failures INTEGER NOT NULL,
    failedAt INTEGER NOT NULL, until INTEGER NOT NULL, clearedAt INTEGER NOT NULL, reason TEXT NOT NULL,
    PRIMARY KEY (route, model, kind)
  ) WITHOUT ROWID;
  CREATE TABLE limits (
    route TEXT NOT NULL, model TEXT NOT NULL, at INTEGER NOT NULL, limits TEXT NOT NULL, PRIMARY KEY (route, model)
  ) WITHOUT ROWID;
  CREATE TABLE balances (route TEXT PRIMARY KEY, balance TEXT NOT NULL) WITHOUT ROWID;`

const HISTORY = `
  CREATE TABLE alerts (
    id INTEGER PRIMARY KEY, at INTEGER NOT NULL, subject TEXT NOT NULL, level INTEGER NOT NULL,
    en TEXT NOT NULL, zh TEXT NOT NULL, UNIQUE (subject, level)
  );
  CREATE TABLE switches (
    id INTEGER PRIMARY KEY, at INTEGER NOT NULL, session TEXT NOT NULL,
    source TEXT NOT NULL, target TEXT NOT NULL, reason TEXT NOT NULL
  );`

const SETUP = `
  CREATE TABLE providers (name TEXT PRIMARY KEY, protocol TEXT NOT NULL, baseURL TEXT NOT NULL);
  CREATE TABLE accounts (
    name TEXT PRIMARY KEY, provider TEXT NOT NULL, model TEXT NOT NULL, pool TEXT NOT NULL, apiKeyEnv TEXT NOT NULL,
    maxConcurrent INTEGER, contextWindow INTEGER
  );
  CREATE TABLE identity (id TEXT NOT NULL);
  INSERT INTO identity VALUES (lower(hex(randomblob(16))));`

const USER_SETTINGS = `
  CREATE TABLE budgets (period TEXT PRIMARY KEY, amount REAL, currency TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE prices (
    name TEXT PRIMARY KEY, input REAL NOT NULL, output REAL NOT NULL, cacheRead REAL, cacheWrite REAL,
    currency TEXT NOT NULL
  ) WITHOUT ROWID;
  CREATE TABLE imported_prices (
    id INTEGER PRIMARY KEY, importedAt INTEGER NOT NULL, source TEXT NOT NULL, json TEXT NOT NULL
  );`

const REQUESTS = `
  CREATE TABLE requests (
    id INTEGER PRIMARY KEY, day TEXT NOT NULL, project TEXT NOT NULL, session TEXT NOT NULL,
    account TEXT NOT NULL, model TEXT NOT NULL, purpose TEXT NOT NULL,
    requests INTEGER NOT NULL, unknown INTEGER NOT NULL, unpriced INTEGER NOT NULL,
    input INTEGER NOT NULL, cacheRead INTEGER NOT NULL, cacheWrite INTEGER NOT NULL,
    output INTEGER NOT NULL, reasoning INTEGER NOT NULL, USD REAL NOT NULL, CNY REAL NOT NULL,
    at INTEGER NOT NULL, url TEXT, cacheWrite1h INTEGER NOT NULL, estimatedInput INTEGER, estimatedOutput INTEGER,
    chargedUSD REAL NOT NULL, chargedCNY REAL NOT NULL, durationMs INTEGER NOT NULL, waitMs INTEGER NOT NULL
  );
  CREATE INDEX requests_by_time ON requests (at);
  CREATE INDEX requests_by_session ON requests (session, at);
  CREATE INDEX unpriced_requests ON requests (account, model, url) WHERE unpriced;
  CREATE TABLE reservations (
    owner TEXT NOT NULL, id INTEGER NOT NULL, session TEXT NOT NULL, USD REAL NOT NULL, CNY REAL NOT NULL,
    expiresAt INTEGER NOT NULL, PRIMARY KEY (owner, id)
  ) WITHOUT ROWID;`

export const QUOTA_SCHEMA: Schema = {
  name: 'quota-nexus',
  migrations: [USAGE + HEALTH + HISTORY + SETUP, USER_SETTINGS + REQUESTS],
}
