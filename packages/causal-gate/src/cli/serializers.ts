/** The `--json` formats of causal-gate's commands. The field names are public. */

import type { QuarantineEntry } from '../gates/quarantine.ts'
import { serializeScope } from '../scope/scope.ts'
import type { ScopeDeclaration } from '../scope/scope-registry.ts'

export function serializeDeclaration({ scope, via, declaredAt }: ScopeDeclaration) {
  return { scope: serializeScope(scope), via, at: declaredAt }
}

/** `released` is the entry's state before the command, which lists only entries that were not yet released. */
export function serializeQuarantineEntry({ id, session, workspace, key, tool, kind, cause, at }: QuarantineEntry) {
  return { id, session, workspace, key, tool, kind, cause, at, released: 0 }
}
