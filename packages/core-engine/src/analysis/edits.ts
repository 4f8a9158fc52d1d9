import type { TextEdit } from '../model/effect.ts'
import { applyHunks } from './patch/hunks.ts'

const LINE_ENDING_SAMPLE_CHARS = 4096

const toLf = (text: string) => text.replaceAll('\r\n', '\n')

/**
 * Returns the text that an editor tool would write, or throws if it would reject `edit`. A BOM is stripped. An edit
 * that ignores line endings writes the majority line ending of the first lines.
 */
export function applyTextEdit(original: string, edit: TextEdit): string {
  const text = original.replace(/^\ufeff/, '')
  if (edit.afterLine !== undefined) return insertAfterLine(text, edit.afterLine, edit.newText)
  if (!edit.ignoresLineEndings && !edit.hunks) return replaceText(text, edit)
  const result = edit.hunks
    ? applyHunks(toLf(text), edit.hunks)
    : replaceText(toLf(text), { ...edit, oldText: toLf(edit.oldText), newText: toLf(edit.newText) })
  const countLineEndings = (lineEnding: string) => text.slice(0, LINE_ENDING_SAMPLE_CHARS).split(lineEnding).length - 1
  return 2 * countLineEndings('\r\n') > countLineEndings('\n') ? toLf(result).replaceAll('\n', '\r\n') : result
}

function replaceText(text: string, { oldText, newText, all }: TextEdit): string {
  if (oldText === '') throw new Error('the text to replace is empty')
  const parts = text.split(oldText)
  if (parts.length === 1) throw new Error('the text to replace does not occur in the file')
  if (parts.length > 2 && !all) throw new Error(`the text to replace occurs in the file ${parts.length - 1} times`)
  return parts.join(newText)
}

function insertAfterLine(text: string, afterLine: number, newText: string): string {
  const lines = text.split('\n')
  if (!Number.isInteger(afterLine) || afterLine < 0 || afterLine > lines.length) {
    throw new Error(`the file has no line ${afterLine}; expected 0 to ${lines.length}`)
  }
  return lines.toSpliced(afterLine, 0, newText).join('\n')
}
