export type Language = 'en' | 'zh'

export type Translations = Readonly<Record<Language, string>>

/** A reference to an entry of the message catalog. It is JSON, and the audit log stores it. */
export interface Message {
  /** A rule id for the rule's title, or `<rule id or area>.<name>`. */
  key: string
  params?: Readonly<Record<string, MessageParameter>>
}

/** A string is data, such as a path, and is never translated. */
export type MessageText = string | Message | Translations

/** An array is rendered as a list. */
export type MessageParameter = MessageText | number | readonly MessageText[]
