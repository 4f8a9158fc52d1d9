import type { EffectOf, GitDiscard, GitStep, Invocation } from '../../../model/effect.ts'
import { listPathAndAncestors } from '../../../paths/paths.ts'
import type { CommandInvocation } from '../../command-invocation.ts'
import type { ParsedOptions } from '../../options.ts'
import type { Arg } from '../../values.ts'

/** One git subcommand under analysis, with git's global options applied. */
export class GitInvocation {
  /** Its working directory reflects `-C`. */
  readonly call: CommandInvocation
  readonly args: readonly Arg[]
  /** Config overrides from `-c`, by lowercase key. */
  readonly settings: ReadonlyMap<string, string>
  #isHelpRequest = false

  constructor(call: CommandInvocation, args: readonly Arg[], settings: ReadonlyMap<string, string>) {
    this.call = call
    this.args = args
    this.settings = settings
  }

  parseOptions(spec: string): ParsedOptions {
    const options = this.call.parseOptions(spec, this.args)
    this.#isHelpRequest = options.has('h', 'help')
    return options
  }

  /** Emits a non-destructive repository change. It is opaque, because hooks and filters may run. */
  emitChange(gitStep?: GitStep): void {
    const isApplicable = gitStep && !this.#isHelpRequest && this.call.context.cwd !== undefined
    this.call.emitEffect({ kind: 'opaque', ...(isApplicable && { gitStep }) })
  }

  /** Returns the latest invocation in the tool call that has an argument matching `pattern`. */
  findLastInvocation(pattern: RegExp): Invocation | undefined {
    const { collector } = this.call.context
    collector.consumeSteps(collector.invocations.length >> 3)
    return collector.invocations.findLast(({ args }) => args.some((arg) => pattern.test(arg)))
  }

  /** Returns the work tree root. Falls back to the workspace if the file system is unavailable. */
  findWorkTreeRoot(): string | undefined {
    const { call } = this
    return listPathAndAncestors(call.context.cwd ?? '').find((directory) => {
      const kind = call.getEntryKind(`${directory}/.git`)
      return kind ? kind !== 'missing' : directory === call.places.workspace
    })
  }

  emitDiscard(discard: GitDiscard, gitStep?: GitStep): void {
    if (this.#isHelpRequest) return
    const { cwd } = this.call.context
    if (cwd !== undefined) this.call.emitEffect({ kind: 'git-discard', cwd, ...discard, ...(gitStep && { gitStep }) })
    else
      this.call.emitEffect({
        kind: 'delete',
        target: { kind: 'unknown', text: 'the work in a repository' },
        recursive: true,
      })
  }

  emitHistoryChange(operation: EffectOf<'git-history'>['operation'], branch?: string): void {
    if (this.#isHelpRequest) return
    this.call.emitEffect({ kind: 'git-history', cwd: this.call.invocation.cwd, operation, ...(branch && { branch }) })
  }
}

export type GitSubcommandTable = Readonly<Record<string, (git: GitInvocation) => unknown>>

/** Returns `:/`, the whole work tree, if any of `paths` is unknown. */
export function toPathspecs(paths: readonly Arg[], options?: ParsedOptions): string[] {
  if (options?.has('pathspec-from-file') || paths.some((path) => path.unknown)) return [':/']
  // In a pathspec, `*` also matches `/`.
  return paths.map(({ text, glob }) => (glob ? text.replaceAll('**/', '*') : text))
}
