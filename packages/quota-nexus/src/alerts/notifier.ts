/** The plugin's output channels. */
export interface Notifier {
  /** Notifies only the user. */
  notifyUser(text: string): void
  /** Notifies the user and the model of `sessionId`. */
  notifySession(sessionId: string, text: string): void
  /** Lists the open top-level sessions that have made a request. */
  listActiveSessionIds(): string[]
  /** Sends a budget alert to the destinations of the core's `notify` setting. */
  notifyBudgetLevel(text: string, sessionId: string | undefined): void
  postWebhook(url: string, payload: object): void
  /** Signals that displayed state has changed. */
  notifyChanged(): void
}
