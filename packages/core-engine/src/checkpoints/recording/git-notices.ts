import { formatMessage, formatNotice } from '../../messages/catalog.ts'
import type { Gate } from '../../model/gate.ts'
import { getRootSession } from '../../model/session.ts'
import { toRelativePath } from '../../paths/paths.ts'
import { defineSessionState } from '../../session/session-state.ts'
import { redactSecrets } from '../../util/redact.ts'
import { toSingleLine } from '../../util/text.ts'
import { listStashes } from '../../workspace/git/refs.ts'
import { Repository } from '../../workspace/git/repository.ts'
import { createLossMessage } from '../messages.ts'
import type { Actor, GitOperation } from './actor.ts'
import { formatPaths } from './notices.ts'

const SHORT_ID_CHARS = 7
const MAX_SUBJECT_CHARS = 100

/** The stashes that the session created with the user's work in them, and that have not been reported. */
const unreportedStashes = defineSessionState('core-engine.stashes', () => ({
  stashes: [] as { root: string; id: string; names: string }[],
}))

/** Returns one line of a report. */
export function formatGitOperation(workspace: string, operation: GitOperation): string {
  const { kind, root, id, branch, subject, userPaths, replacedId } = operation
  const description = createLossMessage(`git-operation.${kind}`, {
    id: id.slice(0, SHORT_ID_CHARS),
    branch: String(branch),
    subject: toSingleLine(redactSecrets(subject), MAX_SUBJECT_CHARS),
  })
  const details = [
    root !== workspace && createLossMessage('git-detail.directory', { directory: toRelativePath(workspace, root) }),
    replacedId && createLossMessage('git-detail.replaced', { id: replacedId.slice(0, SHORT_ID_CHARS) }),
    userPaths.length > 0 && createLossMessage('git-detail.user-work', { names: formatPaths(workspace, userPaths) }),
  ].flatMap((detail) => (detail ? formatMessage(detail) : []))
  return formatMessage(
    details.length > 0
      ? createLossMessage('git-operation.detailed', { operation: description, details: details.join('; ') })
      : description,
  )
}

/** Returns the notice for the user's work that `operations` committed. Stashed work is reported when the turn ends. */
export function reportUserWork({ header, call }: Actor, operations: readonly GitOperation[]): string[] {
  for (const { kind, root, id, userPaths } of operations) {
    if (kind !== 'stash' || userPaths.length === 0 || !call) continue
    const stash = { root, id, names: formatPaths(header.workspace, userPaths) }
    unreportedStashes.update(getRootSession(call.session), ({ stashes }) => stashes.push(stash))
  }
  const committedPaths = operations.flatMap(({ kind, userPaths }) => (kind === 'commit' ? userPaths : []))
  if (committedPaths.length === 0) return []
  const names = formatPaths(header.workspace, committedPaths)
  return [formatNotice(createLossMessage('committed-user-work.reason', { id: call?.id ?? header.id, names }))]
}

/** Tells the user when the agent ends its turn with their uncommitted work in a stash. */
export const STASH_NOTICE_GATE: Gate = {
  name: 'core-engine (stashes)',
  async turnStopping(session) {
    if (unreportedStashes.get(session).stashes.length === 0) return undefined
    const { workspace } = session.places
    const notices: string[] = []
    for (const { root, id, names } of unreportedStashes.update(session, ({ stashes }) => stashes.splice(0))) {
      const repository = Repository.openAtRoot(root)
      const stash = repository && (await listStashes(repository)).find((candidate) => candidate.id === id)
      if (!stash) continue
      const key = root === workspace ? 'stashed-user-work.reason' : 'stashed-user-work.reason-nested'
      notices.push(
        formatNotice(createLossMessage(key, { names, stash: stash.name, directory: toRelativePath(workspace, root) })),
      )
    }
    return notices.length > 0 ? { notice: notices.join('\n') } : undefined
  },
}
