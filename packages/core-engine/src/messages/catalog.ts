import type { Language, Message, MessageParameter, MessageText, Translations } from '../model/message.ts'
import { getOrCreate } from '../util/maps.ts'
import { formatCount, formatInteger, formatList } from '../util/text.ts'

/**
 * `{name}`; `{name:noun}` for a count with an English noun in the singular or plural; or `{name@area}` for a parameter
 * that `recognizeMessage` looks up among the keys of `area`.
 */
export const PLACEHOLDER = /\{(\w+)(?::([\w -]+)|@([\w.-]+))?}/g

type Placeholders<Template extends string> = Template extends `${string}{${infer Placeholder}}${infer Rest}`
  ? Placeholder | Placeholders<Rest>
  : never

type TemplateArguments<Template extends string> = [Placeholders<Template>] extends [never]
  ? []
  : [
      params: {
        [Placeholder in Placeholders<Template> as Placeholder extends `${infer Name}${':' | '@'}${string}`
          ? Name
          : Placeholder]: Placeholder extends `${string}:${string}` ? number : MessageParameter
      },
    ]

/** Creates a message. The placeholders of the entry's English template determine the type of its parameters. */
export type MessageFactory<Entries extends Record<string, Translations>, Result = Message> = <
  Key extends keyof Entries & string,
>(
  key: Key,
  ...params: TemplateArguments<Entries[Key]['en']>
) => Result

/** A template as its leading literal, and each placeholder with the literal that follows it. */
interface ParsedTemplate {
  prefix: string
  placeholders: { name: string; noun: string | undefined; area: string | undefined; literal: string }[]
}

const parsedTemplates = new Map<string, ParsedTemplate>()
const entriesByPrefix = new Map<string, [string, Translations][]>()

/** The entries of every loaded package. Templates are parsed only when they are rendered. */
const catalog = new Map<string, Translations>()

/** Adds `entries` to the catalog. Call it at module level. */
export function defineMessages<const Entries extends Record<string, Translations>>(
  entries: Entries,
): MessageFactory<Entries> {
  for (const [key, templates] of Object.entries(entries)) catalog.set(key, templates)
  entriesByPrefix.clear()
  return (key, ...[params]) => (params ? { key, params: params as NonNullable<Message['params']> } : { key })
}

export function getCatalogEntries(): ReadonlyMap<string, Translations> {
  return catalog
}

export function listEntriesWithPrefix(keyPrefix: string): readonly [string, Translations][] {
  return getOrCreate(entriesByPrefix, keyPrefix, () => [...catalog].filter(([key]) => key.startsWith(keyPrefix)))
}

export function parseTemplate(template: string): ParsedTemplate {
  return getOrCreate(parsedTemplates, template, () => {
    const matches = [...template.matchAll(PLACEHOLDER)]
    const placeholders = matches.map(({ 0: text, 1: name = '', 2: noun, 3: area, index: offset }, index) => ({
      name,
      noun,
      area,
      literal: template.slice(offset + text.length, matches[index + 1]?.index),
    }))
    return { prefix: template.slice(0, matches[0]?.index), placeholders }
  })
}

/** Throws if the catalog lacks a key or a parameter is missing, as in a record of an uninstalled plugin. */
export function formatMessage(text: MessageParameter, language: Language = 'en'): string {
  if (typeof text === 'string') return text
  if (typeof text === 'number') return formatInteger(text)
  if (isList(text)) {
    const items = text.map((item) => formatMessage(item, language))
    return language === 'zh' ? items.join('、') : formatList(items, items.length)
  }
  if (!('key' in text)) return text[language]
  const template = catalog.get(text.key)?.[language]
  if (template === undefined) throw new Error(`the message catalog has no key "${text.key}"`)
  const { prefix, placeholders } = parseTemplate(template)
  let result = prefix
  for (const { name, noun, literal } of placeholders) {
    const value = text.params?.[name]
    if (value === undefined) throw new Error(`the message "${text.key}" lacks the parameter "${name}"`)
    result += (noun === undefined ? formatMessage(value, language) : formatCount(Number(value), noun)) + literal
  }
  return result
}

export function translateEach(format: (language: Language) => string): Translations {
  return { en: format('en'), zh: format('zh') }
}

export function localizeMessage(text: MessageText | readonly MessageText[]): Translations {
  return translateEach((language) => formatMessage(text, language))
}

/** Returns the `reason` and `message` fields of a finding. */
export function toReason(message: Message): { reason: string; message: Message } {
  return { reason: formatMessage(message), message }
}

/** Formats `message` for the model. Its key must start with the rule id. */
export function formatNotice(message: Message): string {
  return `[belay:${message.key.split('.')[0]}] ${formatMessage(message)}`
}

/** Returns a list parameter that is rendered as `a, b and 3 more`, with at most `maxItems` of `items`. */
export function limitList(items: readonly MessageText[], maxItems = 5): readonly MessageText[] {
  if (items.length <= maxItems) return items
  return [...items.slice(0, maxItems), createListMessage('list.more', { count: items.length - maxItems })]
}

const createListMessage = defineMessages({
  'list.more': { en: '{count} more', zh: '其他 {count} 项' },
  // `{names@names}` recognizes the output of `formatList`.
  'names.more': { en: '{names} and {count} more', zh: '{names} 及其他 {count} 项' },
  'names.pair': { en: '{names} and {last}', zh: '{names} 和 {last}' },
})

function isList(value: MessageParameter): value is readonly MessageText[] {
  return Array.isArray(value)
}
