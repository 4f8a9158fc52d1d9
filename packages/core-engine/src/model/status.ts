/** The view model of `belay status`, `/belay status` and the web UI. All values are rendered as plain text. */

/** A plain string is data and is not translated. */
export type LocalizedText = string | { en: string; zh: string }

export type Severity = 'good' | 'warning' | 'danger' | 'muted'

export interface StatusField {
  label: LocalizedText
  value: LocalizedText
  tone?: Severity
  /** If set, also renders a progress bar, from 0 to 1. */
  share?: number
  /** If set, also renders a countdown to this time, in epoch milliseconds. */
  until?: number
}

export interface DetailBlock {
  label: LocalizedText
  format: 'plain' | 'diff'
  text: LocalizedText
  tone?: Severity | undefined
}

export interface PaneItem {
  id: string
  title: LocalizedText
  subtitle?: LocalizedText
  at?: number
  /** The id of the item's session. The web UI shows that session's title. */
  session?: string | undefined
  badges?: readonly { text: LocalizedText; tone?: Severity }[]
  facts?: readonly StatusField[]
  /** Ids of the pane's actions that apply to this item. */
  actions?: readonly string[]
  /** Initial values for the fields of those actions. */
  values?: Readonly<Record<string, string>>
  /** Buttons for the actions of other panes. */
  links?: readonly PaneLink[]
}

export interface Chart {
  title: LocalizedText
  labels: readonly string[]
  /** `null` means no data, as opposed to zero. */
  series: readonly { name: LocalizedText; unit: string; kind: 'bar' | 'line'; values: readonly (number | null)[] }[]
}

export interface PanePage {
  facts?: readonly StatusField[]
  charts?: readonly Chart[]
  items?: readonly PaneItem[]
  /** Initial values for the fields of the actions whose `on` is `pane`. */
  values?: Readonly<Record<string, string>>
  /** The cursor of the next page, if there is one. */
  next?: string
}

export interface FormField {
  name: string
  label: LocalizedText
  /**
   * A `secret` is masked during input and never sent back to the browser. A `session` is a choice of session ids. The
   * value of a `checkbox` is `true` or empty, and that of `choices` is the checked values, joined by commas.
   */
  type: 'text' | 'multiline' | 'secret' | 'choice' | 'choices' | 'session' | 'checkbox'
  choices?: readonly { value: string; label: LocalizedText }[]
  placeholder?: LocalizedText
  /** An explanation, shown below the field. */
  help?: LocalizedText
  required?: boolean
}

/** The workspace and session that the user is viewing. Either may be unknown, and the session need not be live. */
export interface ViewContext {
  workspace?: string | undefined
  sessionId?: string | undefined
}

export interface PaneRequest extends ViewContext {
  /** The values of the pane's filters or of an action's fields. Unvalidated user input. */
  values: Readonly<Record<string, string>>
  cursor?: string | undefined
  itemId?: string | undefined
}

/** The outcome of an action. A `warning` means that it ran, with a consequence that the user should read. */
export interface ActionResult {
  text: LocalizedText
  tone?: Severity | undefined
  blocks?: readonly DetailBlock[] | undefined
}

/** What an action would do with the current values of its fields. */
export interface ActionPreview extends Partial<ActionResult> {
  facts?: readonly StatusField[] | undefined
  /** Further fields that apply only to this outcome, such as a choice of how to resolve its conflicts. */
  fields?: readonly FormField[] | undefined
  /** If true, the form cannot be submitted. */
  isBlocked?: boolean | undefined
  /** Added to the `values` that `run` receives, such as a digest that binds the action to the content shown. */
  values?: Readonly<Record<string, string>> | undefined
}

export interface PaneAction {
  id: string
  label: LocalizedText
  on: 'pane' | 'item'
  fields?: readonly FormField[]
  /** If set, the web UI asks for confirmation with this text before it calls `run`. */
  confirm?: LocalizedText
  /** The text of the form's submit button, if it is not `label`. */
  submitLabel?: LocalizedText
  /**
   * Called when the form opens and after each edit, without the values of `secret` fields. It must change nothing. The
   * form cannot be submitted until it has returned, or while it throws.
   */
  preview?(request: PaneRequest): ActionPreview | Promise<ActionPreview>
  /** Returns the message to show the user. If it throws, the error's message is shown instead. */
  run(request: PaneRequest): LocalizedText | ActionResult | Promise<LocalizedText | ActionResult>
}

/** A button that starts `action` of a pane from outside that pane. Without `action`, it opens the pane. */
export interface PaneLink {
  section: string
  pane: string
  action?: string | undefined
  itemId?: string | undefined
  /** Initial values for the action's fields. */
  values?: Readonly<Record<string, string>> | undefined
  /** Defaults to the action's label, or to the pane's title. */
  label?: LocalizedText | undefined
}

/** Something that needs the user. The web UI lists it first, and its shield shows the worst `tone`. */
export interface OpenItem {
  text: LocalizedText
  tone: 'warning' | 'danger'
  links?: readonly PaneLink[] | undefined
}

export interface Pane {
  id: string
  title: LocalizedText
  layout: 'list' | 'cards'
  /** The empty-state text: what would appear in the pane, and when. */
  empty: LocalizedText
  filters?: readonly FormField[]
  actions?: readonly PaneAction[]
  /** Loads one page. The time must not grow with the size of the store. */
  load(request: PaneRequest): PanePage | Promise<PanePage>
  /** Loads the detail view of the item `request.itemId`. */
  detail?(request: PaneRequest): readonly DetailBlock[] | Promise<readonly DetailBlock[]>
}

export interface StatusSection {
  /** The package's short name. */
  id: string
  title: LocalizedText
  /** One sentence on what the section shows, and for which sessions or workspaces. */
  description?: LocalizedText
  /** Returns a few fields for `/belay status` and the `belay_status` tool. The model may read them. */
  summary(viewContext: ViewContext): readonly StatusField[]
  /** Returns the fields to show above the panes instead of `summary`, if that would duplicate the panes. */
  getHeadline?(viewContext: ViewContext): readonly StatusField[]
  /** Returns the fields for the host's session panel. */
  getCompactSummary?(viewContext: ViewContext): readonly StatusField[]
  /** Lists the current state that needs the user and that no report source reports. Called after every change. */
  listOpenItems?(viewContext: ViewContext): readonly OpenItem[] | Promise<readonly OpenItem[]>
  /**
   * The timeline's badges for the plugin's audit record types, `via` values and finding labels (`NAME` or `NAME VALUE`).
   * An empty text hides the badge.
   */
  labels?: Readonly<Record<string, { en: string; zh: string; tone?: Severity }>>
  panes: readonly Pane[]
}

export function getEnglishText(text: LocalizedText): string {
  return typeof text === 'string' ? text : text.en
}
