import { ARCHIVE_HANDLERS } from './archives.ts'
import { BELAY_HANDLERS } from './belay.ts'
import { CLOUD_HANDLERS } from './clouds.ts'
import { CLUSTER_HANDLERS } from './clusters.ts'
import { CONTAINER_HANDLERS } from './containers.ts'
import { CREDENTIAL_STORE_HANDLERS } from './credential-stores.ts'
import { DATABASE_HANDLERS } from './databases.ts'
import { EDITOR_HANDLERS } from './editors.ts'
import { FILE_COPY_HANDLERS } from './file-copy.ts'
import { FILE_MUTATION_HANDLERS } from './file-mutation.ts'
import { FILE_READ_HANDLERS } from './file-read.ts'
import { FILE_SEARCH_HANDLERS } from './file-search.ts'
import { FORGE_HANDLERS } from './forges.ts'
import { GIT_HANDLERS } from './git/git.ts'
import type { HandlerTable } from './handler.ts'
import { INTERPRETER_HANDLERS } from './interpreters.ts'
import { MIGRATION_HANDLERS } from './migrations.ts'
import { NETWORK_HANDLERS } from './network.ts'
import { OBJECT_STORE_HANDLERS } from './object-stores.ts'
import { OUTPUT_ONLY_HANDLERS } from './output-only.ts'
import { PACKAGE_HANDLERS } from './packages.ts'
import { PROCESS_HANDLERS } from './processes.ts'
import { PROVISIONING_HANDLERS } from './provisioning.ts'
import { RUNNER_HANDLERS } from './runners.ts'
import { STORAGE_HANDLERS } from './storage.ts'
import { SYSTEM_HANDLERS } from './system.ts'
import { VERSION_CONTROL_HANDLERS } from './version-control.ts'
import { WINDOWS_HANDLERS } from './windows.ts'
import { WRAPPER_HANDLERS } from './wrappers.ts'

/** All handler tables. If several list the same program, they run in this order until one does not return `PASS`. */
export const HANDLER_TABLES: readonly HandlerTable[] = [
  WINDOWS_HANDLERS,
  VERSION_CONTROL_HANDLERS,
  WRAPPER_HANDLERS,
  OUTPUT_ONLY_HANDLERS,
  FILE_MUTATION_HANDLERS,
  FILE_READ_HANDLERS,
  EDITOR_HANDLERS,
  FILE_COPY_HANDLERS,
  ARCHIVE_HANDLERS,
  FILE_SEARCH_HANDLERS,
  RUNNER_HANDLERS,
  NETWORK_HANDLERS,
  SYSTEM_HANDLERS,
  PROCESS_HANDLERS,
  BELAY_HANDLERS,
  GIT_HANDLERS,
  // Remote resources, packages and interpreters.
  CLOUD_HANDLERS,
  OBJECT_STORE_HANDLERS,
  CLUSTER_HANDLERS,
  PROVISIONING_HANDLERS,
  CONTAINER_HANDLERS,
  FORGE_HANDLERS,
  PACKAGE_HANDLERS,
  DATABASE_HANDLERS,
  MIGRATION_HANDLERS,
  STORAGE_HANDLERS,
  CREDENTIAL_STORE_HANDLERS,
  INTERPRETER_HANDLERS,
]
