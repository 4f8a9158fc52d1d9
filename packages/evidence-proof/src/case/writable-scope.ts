import { compileGlob } from '@dsh-belay/core-engine/internal'
import type { WorkOrder } from './statements.ts'
import { VERDICT_REASONS } from './verdict-reasons.ts'

// biome-ignore lint/suspicious/noControlCharactersInRegex: the pattern rejects control characters
const UNSAFE_SEGMENT = /^\.{0,2}$|^\.git[. ]*$|^git~1$|[\\:\u0000-\u001f]/i
/** A new snapshot, fixture or helper could change what a frozen test checks, so only such names may be added. */
const TEST_FILE_NAME =
  /(?:[._-](?:test|spec)\.\w+|(?:^|\/)test_[^/]*\.\w+|Tests?\.(?:java|kt|cs|php)|(?:^|\/)tests\/[^/]+\.rs)$/

/** Whether the relative `path` stays below its base directory on every platform, and outside `.git`. */
export function isContained(path: string): boolean {
  return path.isWellFormed() && !path.split('/').some((segment) => UNSAFE_SEGMENT.test(segment))
}

/**
 * Matches `globs` and everything below their matches. Unlike core-engine's `PathGlob`, it never reads the file system.
 */
function createGlobMatcher(globs: readonly string[], nocase: boolean): (path: string) => boolean {
  const compiled = globs
    .flatMap((glob) => [glob, `${glob}/**`])
    .map((glob) => compileGlob(glob, { nocase, platform: 'linux' }))
  return (path) => compiled.some((glob) => glob.match(path))
}

/** The changes that a work order allows, shared by the recorder, the verifier and offline verification. */
export class WritableScope {
  readonly isFrozen: (path: string) => boolean
  readonly #isWritable: (path: string) => boolean
  readonly #order: WorkOrder

  /** `frozenFiles` are the subjects of the work order: the frozen files of the base commit. */
  constructor(order: WorkOrder, frozenFiles: readonly string[]) {
    this.#order = order
    const { newTests = [] } = order
    const matchesWritable = createGlobMatcher(order.writable, false)
    const matchesTests = createGlobMatcher(newTests, true)
    const matchesOtherFrozen = createGlobMatcher(
      [...order.frozen.filter((glob) => !newTests.includes(glob)), ...order.tests.mounts],
      true,
    )
    const existingFiles = new Set(frozenFiles.map((path) => path.toLowerCase()))
    const isNewTest = (path: string) =>
      TEST_FILE_NAME.test(path) && matchesTests(path) && !existingFiles.has(path.toLowerCase())
    this.#isWritable = (path) => matchesWritable(path) || isNewTest(path)
    this.isFrozen = (path) => matchesOtherFrozen(path) || (matchesTests(path) && !isNewTest(path))
  }

  /** Returns the reason why `path` must not change, or `undefined` if it is writable. */
  findPathViolation(path: string): string | undefined {
    if (!isContained(path)) return VERDICT_REASONS.escapingPath(path)
    if (this.isFrozen(path)) return VERDICT_REASONS.frozenPath(path)
    return this.#isWritable(path) ? undefined : VERDICT_REASONS.unwritablePath(path, this.#order.writable)
  }

  /** Returns the reason why the patch is not allowed after `appliedCount` patches, or `undefined` if it is. */
  findPatchViolation(
    { at, bytes, changes }: { at: number; bytes: number; changes: readonly { path: string }[] },
    appliedCount: number,
  ): string | undefined {
    const { deadline, limits } = this.#order
    if (at > deadline) return VERDICT_REASONS.pastDeadline(deadline)
    if (appliedCount >= limits.patches) return VERDICT_REASONS.tooManyPatches(limits.patches)
    if (bytes > limits.patchBytes) return VERDICT_REASONS.tooManyBytes(bytes, limits.patchBytes)
    if (changes.length > limits.patchPaths) return VERDICT_REASONS.tooManyPaths(changes.length, limits.patchPaths)
    return changes.map(({ path }) => this.findPathViolation(path)).find(Boolean)
  }
}
