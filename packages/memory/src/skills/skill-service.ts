import { type Belay, type Finding, type Session, toReason } from '@dsh-belay/core-engine/api'
import {
  createLocalizedError,
  formatMessage,
  recognizeMessage,
  registerSecret,
  resolveSessionDirectories,
  toSingleLine,
  toSummary,
} from '@dsh-belay/core-engine/internal'
import type { MemorySettings } from '../config.ts'
import { createMemoryMessage } from '../messages.ts'
import type { Skill, SkillDraft, SkillRepository } from '../store/skill-repository.ts'
import { createCommandChecker } from './command-checker.ts'
import { findRejectionReason } from './review.ts'

const CREDENTIAL_TOOLS = new Set(['skill_stage', 'skill_review'])

/** Stages and reviews skills, which requires the workspace credential. The host adapter sets `onChange`. */
export class SkillService {
  onChange: () => void = () => {}
  readonly #belay: Belay
  readonly #settings: MemorySettings
  readonly getRepository: (workspace: string) => SkillRepository
  readonly #denial: Finding

  constructor(belay: Belay, settings: MemorySettings, getRepository: (workspace: string) => SkillRepository) {
    const credentialName = settings.skillCredential
    this.#belay = belay
    this.#settings = settings
    this.getRepository = getRepository
    this.#denial = {
      verdict: 'deny',
      rule: 'skill-credential',
      ...toReason(createMemoryMessage('skill-credential.reason', { name: credentialName })),
      alternative: 'Save what you learned with memory_remember.',
      overrideHint: `Set ${credentialName} in DSH's environment or credentials, and restart DSH.`,
    }
  }

  async isAuthorized(): Promise<boolean> {
    const credential = await this.#belay.host.resolveCredential(this.#settings.skillCredential, {
      excludeProjectEnv: true,
    })
    if (credential) registerSecret(credential)
    return credential !== undefined
  }

  /** Lists the promoted skills of the workspace that contains `cwd`, for the host's catalog. */
  listPromoted(cwd: string | undefined): Skill[] {
    return cwd === undefined ? [] : this.getRepository(resolveSessionDirectories(cwd).workspace).list('promoted')
  }

  async evaluateTool(tool: string): Promise<Finding[]> {
    return CREDENTIAL_TOOLS.has(tool) && !(await this.isAuthorized()) ? [this.#denial] : []
  }

  /** Reviews every staged skill. Returns a line for each. */
  async reviewStaged(workspace: string, session?: string): Promise<string[]> {
    const repository = this.getRepository(workspace)
    const staged = repository.list('staged')
    if (staged.length > 0) await this.#requireCredential(workspace, session)
    const lines: string[] = []
    for (const skill of staged) {
      const rejectionReason = await findRejectionReason(skill, createCommandChecker(this.#belay, workspace))
      if (!repository.recordReview(skill, rejectionReason)) continue
      const isPromoted =
        !rejectionReason && this.#settings.autoPromoteSkills && repository.promote({ ...skill, status: 'pending' })
      const name = toSingleLine(skill.name, 200)
      const data = toSummary(
        rejectionReason
          ? createMemoryMessage('skill-review.reason-rejected', {
              name,
              reason: recognizeMessage(rejectionReason, 'skill-rejection.'),
            })
          : createMemoryMessage(isPromoted ? 'skill-review.reason-promoted' : 'skill-review.reason-pending', { name }),
      )
      const denial = rejectionReason ? ({ verdict: 'deny', rule: 'skill-review' } as const) : {}
      this.#belay.storage.ledger.append({ type: 'skill', session, workspace, ...denial, data })
      lines.push(data.summary)
      this.notifyChange()
    }
    return lines
  }

  async stage({ id, places }: Session, draft: SkillDraft): Promise<void> {
    await this.#requireCredential(places.workspace, id)
    this.getRepository(places.workspace).stage(draft)
    this.#belay.status.changed('memory')
  }

  /** The gate denies the model's calls; this check covers automatic reviews and observe mode. */
  async #requireCredential(workspace: string, session: string | undefined): Promise<void> {
    if (await this.isAuthorized()) return
    const { verdict, rule, reason, message = reason, overrideHint } = this.#denial
    this.#belay.storage.ledger.append({ type: 'skill', session, workspace, verdict, rule, data: toSummary(message) })
    throw createLocalizedError({ en: `[belay:${rule}] ${reason} ${overrideHint}`, zh: formatMessage(message, 'zh') })
  }

  notifyChange(): void {
    this.onChange()
    this.#belay.status.changed('memory')
  }
}
