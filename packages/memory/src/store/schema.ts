import type { Schema } from '@dsh-belay/core-engine/api'

export const MEMORY_SCHEMA: Schema = {
  name: 'memory',
  migrations: [
    `CREATE TABLE shelves (
       id INTEGER PRIMARY KEY, project TEXT NOT NULL, holds TEXT NOT NULL, records INTEGER NOT NULL DEFAULT 0,
       UNIQUE (project, holds)
     );
     CREATE TABLE records (
       slot INTEGER PRIMARY KEY, shelf INTEGER NOT NULL, id TEXT NOT NULL, tier TEXT NOT NULL,
       length INTEGER NOT NULL, label_tokens TEXT NOT NULL, tokens TEXT NOT NULL, posting INTEGER NOT NULL,
       kind TEXT NOT NULL, origin TEXT NOT NULL, grouping TEXT, at INTEGER, used_at INTEGER NOT NULL,
       text TEXT NOT NULL, tags TEXT NOT NULL, anchors TEXT NOT NULL, links TEXT NOT NULL,
       UNIQUE (shelf, id)
     );
     CREATE INDEX records_in_order ON records (shelf);
     CREATE INDEX records_by_group ON records (shelf, grouping) WHERE grouping IS NOT NULL;
     CREATE INDEX records_by_use ON records (shelf, tier, used_at);
     CREATE INDEX compactions ON records (shelf) WHERE kind = 'compaction';
     CREATE TABLE terms (
       id INTEGER PRIMARY KEY, shelf INTEGER NOT NULL, text TEXT NOT NULL, records INTEGER NOT NULL DEFAULT 0,
       UNIQUE (shelf, text)
     );
     CREATE VIRTUAL TABLE postings USING fts5 (tokens, content = '', detail = none, columnsize = 0, tokenize = ascii);
     CREATE TABLE sessions (id TEXT PRIMARY KEY, at INTEGER NOT NULL, state TEXT NOT NULL);
     CREATE TABLE skills (
       project TEXT NOT NULL, name TEXT NOT NULL, status TEXT NOT NULL, description TEXT NOT NULL,
       content TEXT NOT NULL, reason TEXT, at INTEGER NOT NULL,
       PRIMARY KEY (project, name, status)
     );`,
    `ALTER TABLE records ADD COLUMN sources TEXT NOT NULL DEFAULT '[]';
     ALTER TABLE records ADD COLUMN obsolete_reason TEXT;
     CREATE INDEX records_with_sources ON records (shelf) WHERE sources != '[]';
     CREATE TABLE deleted_records (project TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (project, id)) WITHOUT ROWID;
     CREATE TABLE skill_versions (
       project TEXT NOT NULL, name TEXT NOT NULL, description TEXT NOT NULL, content TEXT NOT NULL, at INTEGER NOT NULL
     );
     CREATE INDEX skill_versions_by_name ON skill_versions (project, name);`,
  ],
}
