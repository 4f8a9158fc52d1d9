import type { SessionDirectories, ToolCallContext } from '@dsh-belay/core-engine/api'
import { formatCount, isCredential, redactSecrets, toRelativePath, toSingleLine } from '@dsh-belay/core-engine/internal'
import { type FileContent, getContentKey } from './content.ts'
import { computeHunks } from './hunks.ts'

const MAX_NOTE_CHARS = 400
const MAX_NOTES = 200

/** The change to one file. `before` is absent for a created file, and `after` for a deleted one. */
export interface FileDelta {
  path: string
  before?: FileContent | undefined
  after?: FileContent | undefined
}

export interface ChangeSet {
  deltas: readonly FileDelta[]
  /** Descriptions of the effects that cannot be shown as diff lines. */
  notes: readonly string[]
  /** Set if any of the files may contain a credential; the patch then omits all content. */
  withheld?: boolean
}

/** Whether the call could copy a credential into a file with another name, as `cp .env backup.txt` does. */
export function mayCopySecrets({ effects, session }: ToolCallContext): boolean {
  return effects.some((effect) => {
    const readsContent = effect.kind === 'move' || (effect.kind === 'read' && effect.content)
    const source = readsContent ? effect.target : effect.kind === 'write' ? effect.from : undefined
    return source ? isCredential(source, session.places) : effect.kind === 'secret'
  })
}

/**
 * Formats a redacted patch that `git apply` accepts in the workspace. Changes that have no text diff or exceed
 * `maxChars` are summarized in leading `#` lines, which git ignores.
 */
export function formatPatch(
  { deltas, notes, withheld }: ChangeSet,
  directories: SessionDirectories,
  maxChars: number,
): string {
  const summaries = [...notes]
  let patch = ''
  for (const { from = '', ...delta } of detectRenames(deltas)) {
    const name = toRelativePath(directories.workspace, delta.path)
    if (from) {
      const oldName = toRelativePath(directories.workspace, from)
      patch += `${formatDiffLine(oldName, name)}similarity index 100%\nrename from ${quotePath(oldName)}\nrename to ${quotePath(name)}\n`
      continue
    }
    const { before, after } = delta
    const addSummary = (description: string) => summaries.push(`${name}: ${description}, ${formatSizeChange(delta)}`)
    const nonTextContent = [before, after].find((content) => content && content.kind !== 'text')
    if (nonTextContent) addSummary(`${nonTextContent.kind} file`)
    else if (withheld || isCredential({ kind: 'path', path: delta.path }, directories))
      addSummary('credentials, not shown')
    else {
      const { text, added, removed } = computeHunks(getContentKey(before) ?? '', getContentKey(after) ?? '')
      // Redact each file separately, so that an unterminated key block cannot hide the following files.
      if (patch.length + text.length <= maxChars)
        patch += formatFileHeader(name, delta, text !== '') + redactSecrets(text)
      else addSummary(`+${added} -${removed} lines, too long to show`)
    }
  }
  const omittedSummaries = summaries.splice(MAX_NOTES)
  if (omittedSummaries.length > 0) summaries.push(`and ${formatCount(omittedSummaries.length, 'other')}`)
  return summaries.map((line) => `# ${toSingleLine(redactSecrets(line), MAX_NOTE_CHARS)}\n`).join('') + patch
}

/** Pairs a deleted file and a created file with identical content as a rename. */
function detectRenames(deltas: readonly FileDelta[]): (FileDelta & { from?: string })[] {
  const deletedByContent = Map.groupBy(
    deltas.filter(({ after }) => !after),
    ({ before }) => getContentKey(before),
  )
  const renamed = new Set<FileDelta>()
  const paired = deltas.map((delta) => {
    const origin =
      delta.before || deletedByContent.size === 0
        ? undefined
        : deletedByContent.get(getContentKey(delta.after))?.shift()
    if (origin) renamed.add(origin)
    return origin ? { ...delta, from: origin.path } : delta
  })
  return paired.filter((delta) => !renamed.has(delta))
}

function formatSizeChange({ before, after }: FileDelta): string {
  const formatSize = (content: FileContent | undefined) => formatCount(content?.bytes ?? 0, 'byte')
  if (before && after) return `changed from ${formatSize(before)} to ${formatSize(after)}`
  return after ? `created with ${formatSize(after)}` : `deleted with ${formatSize(before)}`
}

function formatFileHeader(name: string, { before, after }: FileDelta, hasLines: boolean): string {
  const mode = (before ?? after)?.mode.toString(8)
  const modeLine = before && after ? '' : `${after ? 'new' : 'deleted'} file mode ${mode}\n`
  // git requires a tab after a file name that contains spaces.
  const formatSidePath = (prefix: string, content: FileContent | undefined) =>
    content ? quotePath(`${prefix}/${name}`) + (name.includes(' ') ? '\t' : '') : '/dev/null'
  return (
    formatDiffLine(name, name) +
    modeLine +
    (hasLines ? `--- ${formatSidePath('a', before)}\n+++ ${formatSidePath('b', after)}\n` : '')
  )
}

const formatDiffLine = (oldName: string, name: string) =>
  `diff --git ${quotePath(`a/${oldName}`)} ${quotePath(`b/${name}`)}\n`

function quotePath(name: string): string {
  const escaped = name.replace(
    /["\\]|[^ -\uffff]/g,
    (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`,
  )
  return escaped === name ? name : `"${escaped}"`
}
