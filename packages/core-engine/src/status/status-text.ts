import { formatMessage } from '../messages/catalog.ts'
import { localizeError } from '../messages/errors.ts'
import type { Language } from '../model/message.ts'
import type { StatusField, StatusSection, ViewContext } from '../model/status.ts'

const SEPARATORS = { en: ': ', zh: '：' }
const UNAVAILABLE_LABEL = { en: 'unavailable', zh: '暂不可用' }

export function formatStatusFields(fields: readonly StatusField[], language: Language = 'en'): string[] {
  return fields.map(
    ({ label, value }) => `  ${formatMessage(label, language)}${SEPARATORS[language]}${formatMessage(value, language)}`,
  )
}

/** Formats the summary of each of `sections` for the model, under its id. */
export function formatStatusText(sections: readonly StatusSection[], viewContext: ViewContext): string {
  return sections
    .flatMap((section) => addHeading(section.id, formatStatusFields(getSummary(section, viewContext))))
    .join('\n')
}

/** Formats the summary of each of `sections` for the user, under its title. */
export function formatStatusReply(
  sections: readonly StatusSection[],
  viewContext: ViewContext,
  language: Language,
): string {
  const formatSection = (section: StatusSection) =>
    addHeading(formatMessage(section.title, language), formatStatusFields(getSummary(section, viewContext), language))
  return sections.flatMap(formatSection).join('\n')
}

function addHeading(heading: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [heading, ...lines] : []
}

/** A section that throws is shown as unavailable, without affecting the others. */
function getSummary(section: StatusSection, viewContext: ViewContext): readonly StatusField[] {
  try {
    return section.summary(viewContext)
  } catch (error) {
    return [{ label: UNAVAILABLE_LABEL, value: localizeError(error) }]
  }
}
