import { readdirSync } from 'node:fs'
import { posix } from 'node:path'
import type { AffectedItem, Effect, EffectOf, Target, ToolCallContext } from '@dsh-belay/core-engine/api'
import {
  applyTextEdit,
  describeEffect,
  describePath,
  expandTarget,
  getChangedTargets,
  getErrorMessage,
  isCredential,
  isReadOnly,
  isWithin,
  Repository,
  toSingleLine,
  tryLstat,
} from '@dsh-belay/core-engine/internal'
import { ContentReader, createBufferContent, createTextContent, type FileContent, getContentKey } from './content.ts'
import { type ChangeSet, type FileDelta, mayCopySecrets } from './patch.ts'
import { runSandboxedSed } from './sed.ts'

export const MAX_DIFF_FILES = 500
const MAX_EXCERPT_CHARS = 120

export interface PredictedDiff extends ChangeSet {
  /** Whether `deltas` includes every file that the call would change. */
  exact: boolean
  /** The error that prevented the prediction of a change. It is `undefined` if the change is only unpredictable. */
  error: string | undefined
}

export interface PredictionOptions {
  /** Runs sed to predict an in-place edit. This spawns a process, so set it only before an approval prompt. */
  shouldRunSed?: boolean
}

/** Applies the effects of `call`, in order, to in-memory copies of their target files. Nothing is written to disk. */
export async function predictDiff(
  call: ToolCallContext,
  { shouldRunSed = false }: PredictionOptions = {},
): Promise<PredictedDiff> {
  const simulator = new EffectSimulator(call, shouldRunSed)
  for (const effect of call.effects) if (!isReadOnly(effect)) await simulator.simulateEffect(effect)
  return simulator.getPrediction()
}

class EffectSimulator {
  readonly #call: ToolCallContext
  readonly #itemsByEffect: ReadonlyMap<Effect, AffectedItem[]>
  readonly #reader = new ContentReader()
  readonly #files = new Map<string, FileDelta>()
  /** Paths whose content is unknown because of an earlier effect of the call. */
  readonly #unknownPaths = new Set<string>()
  readonly #notes = new Set<string>()
  #shouldRunSed: boolean
  #error: string | undefined

  constructor(call: ToolCallContext, shouldRunSed: boolean) {
    this.#shouldRunSed = shouldRunSed
    this.#call = call
    this.#itemsByEffect = Map.groupBy(call.impact.stakes, (item) => item.effect)
  }

  async simulateEffect(effect: Effect): Promise<void> {
    const description = describeEffect(effect, this.#call.session.places)
    try {
      if (effect.on === undefined && this.#files.size < MAX_DIFF_FILES && (await this.#applyEffect(effect))) return
    } catch (error) {
      this.#error ??= `cannot ${description}: ${getErrorMessage(error)}`
    }
    this.#notes.add(description)
    for (const target of getChangedTargets(effect)) {
      if (target.kind === 'path' && effect.kind === 'write') this.#unknownPaths.add(target.path)
    }
  }

  getPrediction(): PredictedDiff {
    const deltas = [...this.#files.values()].filter(
      ({ path, before, after }) => !this.#unknownPaths.has(path) && getContentKey(before) !== getContentKey(after),
    )
    return {
      deltas,
      notes: [...this.#notes],
      withheld: mayCopySecrets(this.#call),
      exact: this.#notes.size === 0,
      error: this.#error,
    }
  }

  /** Returns whether the deltas fully represent `effect`. */
  #applyEffect(effect: Effect): boolean | Promise<boolean> {
    if (effect.kind === 'write' && effect.sedArgs) return this.#applySed(effect.target, effect.sedArgs)
    if (effect.kind === 'write') return effect.target.kind === 'path' && this.#applyWrite(effect, effect.target.path)
    if (effect.kind === 'delete') return this.#applyDelete(effect)
    if (effect.kind === 'git-discard') return this.#applyGitDiscard(effect)
    if (effect.kind !== 'move' || effect.target.kind !== 'path' || effect.to.kind !== 'path') return false
    if (!effect.overwrites && this.#getDelta(effect.to.path).after) return true
    return this.#applyCopy(effect.target.path, effect.to.path, { removes: true })
  }

  #applyWrite({ mode, text, edit, from, folder: isDirectory }: EffectOf<'write'>, path: string): boolean {
    if (isDirectory && !from) return true
    if (tryLstat(path)?.isDirectory() && !from) throw new Error('it is a directory')
    const current = this.#getDelta(path).after
    if (mode === 'create' && current) return true
    if (from) return from.kind === 'path' && mode !== 'append' && this.#applyCopy(from.path, path, { removes: false })
    if (edit) {
      if (!current) throw new Error('there is no such file')
      if (current.kind === 'binary') throw new Error('it is not UTF-8 text')
      if (current.kind === 'text')
        return this.#setContent(path, createTextContent(applyTextEdit(current.text, edit), current.mode))
      const [oldExcerpt, newExcerpt] = [edit.oldText, edit.newText].map((part) => toSingleLine(part, MAX_EXCERPT_CHARS))
      const isSecret = isCredential({ kind: 'path', path }, this.#call.session.places)
      if (!isSecret) this.#addNote(path, `large file, "${oldExcerpt}" becomes "${newExcerpt}"`)
      return false
    }
    const written = mode === 'empty' ? (text ?? '') : text
    if (written === undefined || mode === 'edit') return false
    if (mode !== 'append' || !current) return this.#setContent(path, createTextContent(written, current?.mode))
    if (current.kind !== 'text' || this.#unknownPaths.has(path)) return false
    return this.#setContent(path, createTextContent(current.text + written, current.mode))
  }

  async #applySed(target: Target, args: readonly string[]): Promise<boolean> {
    if (!this.#shouldRunSed || target.kind !== 'path' || this.#unknownPaths.has(target.path)) return false
    const current = this.#getDelta(target.path).after
    if (current?.kind !== 'text') return false
    const output = await runSandboxedSed(current.text, args)
    // After a failure or timeout, do not run sed again for the remaining files.
    this.#shouldRunSed = output !== undefined
    return output !== undefined && this.#setContent(target.path, createBufferContent(output, current.mode))
  }

  #applyCopy(from: string, to: string, { removes: removesSource }: { removes: boolean }): boolean {
    let known = true
    for (const path of this.#listFiles(from)) {
      const destination = to + path.slice(from.length)
      if (this.#unknownPaths.has(path)) {
        this.#unknownPaths.add(destination)
        known = false
      } else this.#setContent(destination, this.#getDelta(path).after)
      if (removesSource) this.#setContent(path, undefined)
    }
    return known && this.#files.size < MAX_DIFF_FILES
  }

  async #applyDelete(effect: EffectOf<'delete'>): Promise<boolean> {
    const affectedItems = this.#itemsByEffect.get(effect) ?? []
    const isBuildOutput = affectedItems.length > 0 && affectedItems.every((item) => item.standing === 'build-output')
    if (effect.target.kind === 'unknown' || isBuildOutput || this.#call.impact.fallback !== undefined) return false
    for (const root of await expandTarget(effect.target, effect.recursive, this.#call.signal)) {
      if (effect.recursive || !tryLstat(root)?.isDirectory()) this.#removeTree(root)
    }
    return this.#files.size < MAX_DIFF_FILES
  }

  /** Records only the content that git would destroy. Returns `false`, because git may also restore other files. */
  async #applyGitDiscard(effect: EffectOf<'git-discard'>): Promise<false> {
    const paths = (this.#itemsByEffect.get(effect) ?? [])
      .filter(({ standing: recoveryStatus }) => !['build-output', 'assumed'].includes(recoveryStatus))
      .map((item) => item.name)
      .slice(0, MAX_DIFF_FILES)
    if (effect.what === 'untracked' || effect.what === 'worktree') for (const path of paths) this.#removeTree(path)
    const repository = effect.what === 'edits' && paths.length > 0 ? Repository.findEnclosing(effect.cwd) : undefined
    if (effect.what !== 'edits' || !repository) return false
    const revision = effect.source ?? (effect.staged ? 'HEAD' : undefined)
    const { entries } = await repository.readIndex(this.#call.signal)
    const incoming = revision === undefined ? undefined : await repository.diffIndexAgainst(revision, this.#call.signal)
    const versions = paths.map((path) => ({ path, to: incoming?.has(path) ? incoming.get(path) : entries.get(path) }))
    const blobs = await repository.readBlobs(versions.flatMap(({ to }) => to?.id ?? []))
    for (const { path, to } of versions.filter(
      ({ path }) => Repository.findEnclosing(posix.dirname(path)) === repository,
    )) {
      const blob = to && blobs.get(to.id)
      if (to === undefined || blob) this.#setContent(path, blob ? createBufferContent(blob) : undefined)
    }
    return false
  }

  #removeTree(root: string): void {
    for (const path of this.#listFiles(root)) this.#setContent(path, undefined)
  }

  /** Yields `root`, or the files below it if it is a directory, in the simulated state. Stops at `MAX_DIFF_FILES`. */
  *#listFiles(root: string): Generator<string> {
    const pending = new Set([root, ...[...this.#files.keys()].filter((path) => isWithin(path, root))])
    for (const path of pending) {
      if (this.#files.size >= MAX_DIFF_FILES) return this.#addNote(root, `only ${MAX_DIFF_FILES} files are shown`)
      if (path !== root && path.endsWith('/.git')) this.#addNote(path, "a repository's history")
      else if (tryLstat(path)?.isDirectory()) for (const name of readdirSync(path)) pending.add(posix.join(path, name))
      else if (this.#unknownPaths.has(path) || this.#getDelta(path).after) yield path
    }
  }

  #getDelta(path: string): FileDelta {
    const known = this.#files.get(path)
    if (known) return known
    const before = this.#reader.readContent(path)
    const file = { path, before, after: before }
    this.#files.set(path, file)
    return file
  }

  #setContent(path: string, content: FileContent | undefined): true {
    this.#getDelta(path).after = content
    this.#unknownPaths.delete(path)
    return true
  }

  #addNote(path: string, description: string): void {
    this.#notes.add(`${describePath(path, this.#call.session.places)}: ${description}`)
  }
}
