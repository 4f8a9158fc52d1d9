import type { StatusSection } from '../model/status.ts'

/** The registry of the plugins' status sections. Notifies listeners when a section changes. */
export class StatusRegistry {
  readonly #sections = new Map<string, StatusSection>()
  readonly #listeners = new Set<(sectionId: string) => void>()

  get sections(): readonly StatusSection[] {
    return [...this.#sections.values()]
  }

  add(section: StatusSection): () => void {
    this.#sections.set(section.id, section)
    this.changed(section.id)
    return () => {
      this.#sections.delete(section.id)
      this.changed(section.id)
    }
  }

  /** Cheap enough to call on every change, because listeners coalesce notifications. */
  changed(sectionId: string): void {
    for (const listener of this.#listeners) listener(sectionId)
  }

  onChange(listener: (sectionId: string) => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }
}
