import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { resolvePath } from '../../paths/paths.ts'
import { decodePath } from '../path-bytes.ts'
import { listStashes } from './refs.ts'
import type { Repository } from './repository.ts'
import { readGitLines } from './run-git.ts'

const STASH_REF = 'refs/stash'
const SYMBOLIC_PREFIX = 'ref: '
const OBJECT_ID = /^[0-9a-f]{40,}$/
const PACKED_REF_LINE = /^([0-9a-f]{40,}) ([^\n]+)$/gm
const REFLOG_LINE = /^[0-9a-f]+ ([0-9a-f]+) [^\t\n]*\t?([^\n]*)$/gm

/** HEAD, the refs and the stashes of a work tree. */
export interface RefState {
  /** The full name of the current branch, or a commit id if HEAD is detached. */
  head: string
  commit: string | null
  refs: Record<string, string>
  /** Lines of `ID MESSAGE`, oldest first. */
  stash: string | null
  /** The work tree in which each branch is checked out. */
  worktreeByBranch: Record<string, string>
}

/** Works with any ref storage format. */
export async function readRefState(repository: Repository): Promise<RefState> {
  const state = tryParseRefFiles(repository) ?? (await queryRefState(repository))
  // A stash whose reflog has expired is an ordinary ref.
  if (state.stash) delete state.refs[STASH_REF]
  return state
}

/**
 * Parses the files of `gitrepository-layout(5)`, which saves up to three git processes. Returns `undefined` for a
 * reftable, for linked worktrees, and for anything that is unreadable or malformed.
 */
function tryParseRefFiles({ root, gitDir, commonDir }: Repository): RefState | undefined {
  const hasEntry = (name: string) => existsSync(`${gitDir}/${name}`)
  if (gitDir !== commonDir || hasEntry('reftable') || hasEntry('worktrees') || !hasEntry('objects')) return undefined
  const readText = (name: string) => decodePath(readFileSync(`${gitDir}/${name}`))
  const matchLines = (name: string, pattern: RegExp) => (hasEntry(name) ? [...readText(name).matchAll(pattern)] : [])
  const listLooseRefs = (directory: string): string[] =>
    readdirSync(`${gitDir}/${directory}`, { withFileTypes: true })
      .filter(({ name }) => !name.startsWith('.') && !name.endsWith('.lock'))
      .flatMap((entry) =>
        entry.isDirectory() ? listLooseRefs(`${directory}/${entry.name}`) : `${directory}/${entry.name}`,
      )
  try {
    // `git pack-refs` writes `packed-refs` before it deletes the loose refs, so this order misses none.
    const looseRefs = listLooseRefs('refs').map((name) => [name, readText(name).trim()] as const)
    const packedRefs = matchLines('packed-refs', PACKED_REF_LINE).map(([, id = '', name = '']) => [name, id] as const)
    const entries = [...new Map([...packedRefs, ...looseRefs])].filter(([, id]) => !id.startsWith(SYMBOLIC_PREFIX))
    const refs = Object.fromEntries(entries)
    const head = readText('HEAD').trim().replace(SYMBOLIC_PREFIX, '')
    const commit = OBJECT_ID.test(head) ? head : refs[head]
    if (!commit || !entries.every(([, id]) => OBJECT_ID.test(id))) return undefined
    const stashes = refs[STASH_REF] ? matchLines(`logs/${STASH_REF}`, REFLOG_LINE) : []
    const stash = stashes.map(([, id, message]) => `${id} ${message}`).join('\n') || null
    return { head, commit, refs, stash, worktreeByBranch: head === commit ? {} : { [head]: root } }
  } catch {
    return undefined
  }
}

async function queryRefState(repository: Repository): Promise<RefState> {
  const format = '--format=%(HEAD)%00%(refname)%00%(objectname)%00%(symref)%00%(worktreepath)'
  const state: RefState = { head: '', commit: null, refs: {}, stash: null, worktreeByBranch: {} }
  for (const line of await readGitLines(repository.root, ['for-each-ref', format])) {
    const [marker, name = '', id = '', symbolicTarget, worktree] = line.split('\0')
    if (marker === '*') Object.assign(state, { head: name, commit: id })
    if (worktree) state.worktreeByBranch[name] = resolvePath('/', worktree)
    if (!symbolicTarget) state.refs[name] = id
  }
  const stashes = state.refs[STASH_REF] ? (await listStashes(repository)).toReversed() : []
  state.stash = stashes.map(({ id, message }) => `${id} ${message}`).join('\n') || null
  if (state.head) return state
  const commit = (await repository.resolveRevision('HEAD')) ?? null
  const head = commit ?? (await readGitLines(repository.root, ['symbolic-ref', 'HEAD']))[0] ?? ''
  return { ...state, head, commit }
}
