import { redactSecrets, sha256 } from '@dsh-belay/core-engine/internal'
import type { MemoryStore } from './store.ts'

const MAX_SKILLS = 100

export interface Skill {
  name: string
  /** `pending` has passed the automatic review and waits for the user. `retired` was promoted before. */
  status: 'staged' | 'pending' | 'promoted' | 'rejected' | 'retired'
  description: string
  content: string
  /** The rejection reason. */
  reason: string | null
  at: number
}

export type SkillDraft = Pick<Skill, 'name' | 'description' | 'content'>

/** Stores a project's skills. A name has at most one draft and one promoted version, and any number of retired ones. */
export class SkillRepository {
  readonly #store: MemoryStore
  readonly project: string

  constructor(store: MemoryStore, project: string) {
    this.#store = store
    this.project = project
  }

  /** Omits the retired versions. */
  list(status?: Skill['status']): Skill[] {
    if (!this.#store.exists) return []
    const sql = `SELECT name, status, description, content, reason, at FROM skills
      WHERE project = ? AND status = coalesce(?, status) ORDER BY name, at`
    return this.#store.use((database) => database.all<Skill>(sql, this.project, status ?? null))
  }

  /** Newest first. */
  listRetired(): Skill[] {
    if (!this.#store.exists) return []
    const sql = `SELECT name, 'retired' AS status, description, content, NULL AS reason, at FROM skill_versions
      WHERE project = ? ORDER BY rowid DESC`
    return this.#store.use((database) => database.all<Skill>(sql, this.project))
  }

  stage({ name, description, content }: SkillDraft): void {
    this.#store.write((database) => {
      const others = this.list().filter((skill) => skill.status !== 'rejected' && skill.name !== name)
      if (others.length >= MAX_SKILLS)
        throw new Error(`A project holds at most ${MAX_SKILLS} skills. Ask the user to remove some.`)
      const texts = [name, description, content].map(redactSecrets)
      database.run(`DELETE FROM skills WHERE project = ? AND name = ? AND status = 'pending'`, this.project, name)
      database.run(`REPLACE INTO skills VALUES (?, ?, 'staged', ?, ?, NULL, ?)`, this.project, ...texts, Date.now())
    })
  }

  /** Makes a staged skill pending or rejected. Returns false if it has changed since it was read. */
  recordReview(skill: SkillDraft, rejectionReason: string | undefined): boolean {
    return this.#setStatus({ ...skill, status: 'staged' }, rejectionReason ? 'rejected' : 'pending', rejectionReason)
  }

  /** Puts a pending or retired version into use, and retires the one in use. Returns false if `skill` has changed. */
  promote(skill: Skill): boolean {
    return this.#store.write((database) => {
      if (!this.remove(skill)) return false
      const { name, description, content, at } = skill
      this.#retire(name)
      database.run(
        `INSERT INTO skills VALUES (?, ?, 'promoted', ?, ?, NULL, ?)`,
        this.project,
        name,
        description,
        content,
        at,
      )
      return true
    })
  }

  /** Rejects a draft, or retires a promoted version. */
  reject(skill: Skill): void {
    if (skill.status === 'promoted') this.#retire(skill.name)
    else this.#setStatus(skill, 'rejected', 'rejected by the user')
  }

  /** Deletes only this version. */
  remove({ name, status, description, content }: Skill): boolean {
    const condition = 'project = ? AND name = ? AND description = ? AND content = ?'
    const values = [this.project, name, description, content]
    return this.#store.use((database) => {
      const removedCount =
        status === 'retired'
          ? database.run(`DELETE FROM skill_versions WHERE ${condition}`, ...values)
          : database.run(`DELETE FROM skills WHERE ${condition} AND status = ?`, ...values, status)
      if (!database.sqlite.isTransaction) database.truncateWal()
      return removedCount > 0
    })
  }

  #retire(name: string): void {
    const promoted = `FROM skills WHERE project = ? AND name = ? AND status = 'promoted'`
    this.#store.write((database) => {
      database.run(
        `INSERT INTO skill_versions SELECT project, name, description, content, at ${promoted}`,
        this.project,
        name,
      )
      database.run(`DELETE ${promoted}`, this.project, name)
    })
  }

  #setStatus(skill: SkillDraft & Pick<Skill, 'status'>, status: Skill['status'], reason: string | undefined): boolean {
    const { name, description, content } = skill
    return this.#store.write((database) => {
      const updatedCount = database.run(
        `UPDATE OR REPLACE skills SET status = ?, reason = ?
         WHERE project = ? AND name = ? AND status = ? AND description = ? AND content = ?`,
        ...[status, reason ?? null, this.project, name, skill.status, description, content],
      )
      database.run(
        `DELETE FROM skills WHERE project = ?1 AND status = 'rejected' AND (name = ?2 OR name NOT IN
           (SELECT name FROM skills WHERE project = ?1 AND status = 'rejected' ORDER BY at DESC LIMIT ${MAX_SKILLS}))`,
        ...[this.project, updatedCount && !reason ? name : null],
      )
      return updatedCount > 0
    })
  }
}

/** Identifies the text of a skill, so that the user promotes exactly what they read. */
export function computeSkillVersion({ description, content }: SkillDraft): string {
  return sha256(JSON.stringify([description, content])).slice(0, 12)
}

export function formatSkillLine({ name, status, description, reason }: Skill): string {
  return `${name} (${status}): ${reason ?? description}`
}
