import { existsSync, readFileSync, realpathSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { runInNewContext } from 'node:vm'
import { formatYamlError, getErrorMessage, maskKeyLikeWords } from '@dsh-belay/core-engine/internal'
import { type Document, isMap, isScalar, isSeq, type Node, type Pair, parseDocument, visit, type YAMLSeq } from 'yaml'

export interface PatchRow {
  id?: string
  name?: string
  config?: unknown
  disabled?: unknown
  inject?: string[] | Record<string, unknown>
  insert?: PatchRow[]
}

/** A `!!js` value, which the host evaluates when it starts. */
class Expression {
  readonly source: string

  constructor(source: string) {
    this.source = source
  }

  toString(): string {
    return this.source
  }
}

const JS_TAG = {
  tag: 'tag:yaml.org,2002:js',
  identify: (value: unknown) => value instanceof Expression,
  resolve: (source: string) => new Expression(source),
}
const BOM = '\ufeff'
const LINE_END = /\r\n?/g

/** A host patch file. Edits preserve the user's comments, tags, line endings and byte order mark. */
export class PatchFile {
  readonly path: string
  readonly #original: string
  readonly #document: Document
  readonly #rows: YAMLSeq<Node>

  constructor(path: string) {
    this.path = path
    this.#original = existsSync(path) ? readFileSync(path, 'utf8') : '[]\n'
    this.#document = parseDocument(this.#original.replace(BOM, '').replace(LINE_END, '\n'), { customTags: [JS_TAG] })
    const { contents, errors } = this.#document
    if (this.#original.includes('\0')) throw new Error(`${path} is not UTF-8, the only encoding that DSH reads`)
    if (errors[0] && /^\[]\s*$/m.test(this.#original) && /^- /m.test(this.#original))
      throw new Error(`${path} has rows beside the line "[]", which stands for none. Delete that line.`)
    if (errors[0]) throw new Error(`${path}: ${formatYamlError(errors[0].message)}`)
    if (!isSeq<Node>(contents) || this.listRows().some((row) => row?.constructor !== Object))
      throw new Error(`${path} must be a list of rows such as "- id: belay-core-engine", or [] for none`)
    this.#rows = contents
  }

  listRows(): PatchRow[] {
    try {
      return this.#document.toJS()
    } catch (error) {
      throw new Error(
        `${this.path}: ${formatYamlError(getErrorMessage(error))}. Put quotes around a glob that starts with *.`,
      )
    }
  }

  /**
   * Evaluates each `!!js` expression in `value`. The file is trusted: the user owns it, and the host runs the same
   * code.
   */
  evaluate(value: unknown, dshHome: string): unknown {
    if (value instanceof Expression) {
      const dshHomePath = (...segments: string[]) => join(dshHome, ...segments)
      try {
        return structuredClone(runInNewContext(value.source, { process, dshHomePath }))
      } catch (error) {
        const message = `"!!js ${value}" cannot be evaluated outside DSH: ${getErrorMessage(error)}`
        throw new Error(`${this.path}: ${maskKeyLikeWords(message)}`)
      }
    }
    if (Array.isArray(value)) return value.map((item) => this.evaluate(item, dshHome))
    if (typeof value !== 'object' || value === null) return value
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.evaluate(item, dshHome)]))
  }

  hasConfig(id: string): boolean {
    return this.#findConfigIndices(id).length > 0
  }

  /** Returns `key` from the last row `id` that has a `config`, which is the effective one. */
  get(id: string, key: string): unknown {
    const config = this.listRows()[this.#findConfigIndices(id).at(-1) ?? -1]?.config
    return (config as Record<string, unknown> | null | undefined)?.[key]
  }

  set(id: string, key: string, value: unknown): void {
    this.#requireUtf8()
    const index = this.#findConfigIndices(id).at(-1)
    if (index === undefined) {
      if (this.#rows.items.length === 0) this.#rows.flow = false
      this.#rows.add(this.#document.createNode({ id, config: { [key]: value } }))
      return
    }
    const config = this.#rows.getIn([index, 'config'], true)
    if (isScalar(config) && config.value === null) {
      const configNode = this.#document.createNode({ [key]: value })
      configNode.commentBefore = collectComments(config)
      this.#rows.setIn([index, 'config'], configNode)
    } else if (isMap(config) && !config.anchor) config.set(key, value)
    else {
      throw new Error(
        `${this.path}: the config of ${id} is shared or computed, so it cannot be edited safely. ` +
          `Add "${key}: ${value}" to it yourself, or write it out as a plain mapping.`,
      )
    }
  }

  /** Also removes the row if it has no other setting or field. */
  delete(id: string, key: string): void {
    this.#requireUtf8()
    const indices = this.#findConfigIndices(id)
    const index = indices.at(-1) ?? -1
    const row = this.#rows.items[index]
    const config = isMap(row) && row.get('config', true)
    if (!isMap(row) || !isMap(config)) return
    if (config.items.length === 1 && row.items.length === 2 && indices.length === 1) {
      this.#rows.delete(index)
      // Keep the row's comments at this position, even if the list is now empty.
      const next = this.#rows.items.length === 0 ? this.#rows : this.#rows.items[index]
      if (next) next.commentBefore = joinComments([collectComments(row), next.commentBefore])
      else this.#document.comment = joinComments([collectComments(row), this.#document.comment])
      return
    }
    const pair = config.items.find((item) => String(item.key) === key)
    config.delete(key)
    row.comment = joinComments([pair && collectComments(pair), row.comment])
  }

  save(): void {
    const text = this.#document.toString({ lineWidth: 0 })
    const bom = this.#original.startsWith(BOM) ? BOM : ''
    // Follow a symlink and write atomically, because a running host watches the file.
    const target = existsSync(this.path) ? realpathSync(this.path) : this.path
    const mode = statSync(target, { throwIfNoEntry: false })?.mode ?? 0o666
    const temporaryPath = `${target}.${process.pid}.tmp`
    writeFileSync(temporaryPath, bom + text.replaceAll('\n', this.#original.match(LINE_END)?.[0] ?? '\n'), { mode })
    renameSync(temporaryPath, target)
  }

  /** The host tolerates comments in another encoding, but rewriting the file would corrupt them. */
  #requireUtf8(): void {
    if (this.#original.includes('\ufffd')) throw new Error(`${this.path} is not UTF-8. Save it as UTF-8 first.`)
  }

  #findConfigIndices(id: string): number[] {
    return this.listRows().flatMap((row, index) => (row.id === id && 'config' in row ? index : []))
  }
}

function collectComments(root: Node | Pair): string | null {
  const comments: (string | null | undefined)[] = []
  visit(root as Node, { Node: (_key, node) => void comments.push(node.commentBefore, node.comment) })
  return joinComments(comments)
}

function joinComments(comments: readonly (string | null | undefined)[]): string | null {
  return comments.filter(Boolean).join('\n') || null
}
