import type { ZodType } from '../config/zod.ts'
import { createLocalizedError } from '../messages/errors.ts'
import type { Translations } from '../model/message.ts'
import type { FormField, PaneRequest } from '../model/status.ts'

export interface ValidatedField extends FormField {
  label: Translations
  /** States what a valid value is. It follows the label in the error for an invalid one. */
  requirement?: Translations
}

const DEFAULT_REQUIREMENT = { en: 'is not valid', zh: '无效' }

/** Validates `values` against `schema`. A blank field counts as missing; an error names the field but never its value. */
export function parseForm<Form>(
  schema: ZodType<Form>,
  fields: readonly ValidatedField[],
  { values }: Pick<PaneRequest, 'values'>,
): Form {
  const nonBlankValues = Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => (value.trim() ? [[name, value.trim()]] : [])),
  )
  const form = schema.safeParse(nonBlankValues)
  if (form.success) return form.data
  const invalidNames = new Set(form.error.issues.map(({ path: [name] }) => String(name)))
  const errors = [...invalidNames].map((name): Translations => {
    const field = fields.find((candidate) => candidate.name === name)
    const { label = { en: name, zh: name }, requirement = DEFAULT_REQUIREMENT } = field ?? {}
    return name in nonBlankValues
      ? { en: `${label.en}: ${requirement.en}.`, zh: `${label.zh}：${requirement.zh}。` }
      : { en: `${label.en} is required.`, zh: `请填写“${label.zh}”。` }
  })
  throw createLocalizedError({ en: errors.map(({ en }) => en).join(' '), zh: errors.map(({ zh }) => zh).join('') })
}
