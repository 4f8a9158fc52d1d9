import type { Schema } from '../../storage/database.ts'

/** A separate database, so that writing a large blob never blocks the audit log. */
export const CHECKPOINT_SCHEMA: Schema = {
  name: 'checkpoints',
  owner: 'core-engine',
  migrations: [
    `CREATE TABLE blobs (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, bytes INTEGER NOT NULL, used_at INTEGER NOT NULL);
     CREATE TABLE blob_contents (blob INTEGER PRIMARY KEY REFERENCES blobs ON DELETE CASCADE, content BLOB NOT NULL);
     CREATE TABLE checkpoints (
       seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, at INTEGER NOT NULL, workspace TEXT NOT NULL, session TEXT,
       summary TEXT NOT NULL, state TEXT NOT NULL, loss TEXT, files INTEGER NOT NULL, contents TEXT NOT NULL
     );
     CREATE INDEX checkpoints_by_workspace ON checkpoints (workspace, seq);
     CREATE TABLE claims (
       session TEXT NOT NULL, subject TEXT NOT NULL, claim TEXT NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (session, subject)
     ) WITHOUT ROWID;`,
    `ALTER TABLE checkpoints ADD COLUMN project TEXT;
     CREATE INDEX checkpoints_by_project ON checkpoints (project, seq) WHERE project NOT NULL;`,
    `ALTER TABLE blobs ADD COLUMN is_chunked INTEGER NOT NULL DEFAULT 0;
     ALTER TABLE checkpoints ADD COLUMN root_session TEXT;
     ALTER TABLE checkpoints ADD COLUMN turn TEXT;
     ALTER TABLE checkpoints ADD COLUMN snapshot INTEGER;
     ALTER TABLE checkpoints ADD COLUMN undone_by TEXT;
     UPDATE checkpoints SET root_session = session;
     CREATE INDEX checkpoints_by_session ON checkpoints (root_session);
     CREATE INDEX checkpoints_by_turn ON checkpoints (turn);
     CREATE INDEX checkpoints_by_state ON checkpoints (state, at);
     CREATE TABLE turns (
       seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, at INTEGER NOT NULL, workspace TEXT NOT NULL, project TEXT,
       session TEXT NOT NULL, prompt TEXT NOT NULL, host_event INTEGER, is_pruned INTEGER NOT NULL DEFAULT 0
     );
     CREATE TABLE irreversible_actions (
       at INTEGER NOT NULL, workspace TEXT NOT NULL, project TEXT, root_session TEXT NOT NULL, turn TEXT,
       description TEXT NOT NULL
     );
     CREATE TABLE snapshots (
       id INTEGER PRIMARY KEY AUTOINCREMENT, workspace TEXT NOT NULL, owner TEXT, pid INTEGER,
       heartbeat_at INTEGER NOT NULL, options TEXT NOT NULL
     );
     CREATE TABLE snapshot_entries (
       snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE, key TEXT NOT NULL, entry TEXT NOT NULL,
       PRIMARY KEY (snapshot, key)
     ) WITHOUT ROWID;
     CREATE TABLE blob_leases (owner TEXT PRIMARY KEY, pid INTEGER NOT NULL, since INTEGER NOT NULL);`,
    'ALTER TABLE checkpoints ADD COLUMN updated_at INTEGER;',
  ],
}
