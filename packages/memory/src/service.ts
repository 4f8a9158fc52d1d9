import { type Belay, type Gate, perSession, type Session, type TurnAmendment } from '@dsh-belay/core-engine/api'
import {
  type FlatMessage,
  getErrorMessage,
  getOrCreate,
  getRootSession,
  redactSecrets,
} from '@dsh-belay/core-engine/internal'
import { extractAnswers } from './compaction/answers.ts'
import { type MemorySettings, PLUGIN_NAME } from './config.ts'
import { applyUserAnswer, applyUserPrompt } from './instructions/session-instructions.ts'
import { ProjectMemoryRepository } from './records/project-repository.ts'
import { mergeIntoProject, resolveProject } from './records/projects.ts'
import { SessionMemory } from './session/session-memory.ts'
import { evaluateSkillWrites } from './skills/directory-gate.ts'
import { SkillService } from './skills/skill-service.ts'
import { SkillRepository } from './store/skill-repository.ts'
import { MemoryStore } from './store/store.ts'

/** Holds the plugin's state and provides its gate. An error here is reported as a warning and never stops the agent. */
export class MemoryService {
  readonly store: MemoryStore
  readonly skills: SkillService
  readonly settings: MemorySettings
  readonly #belay: Belay
  readonly #sessions = new Map<Session, SessionMemory>()
  readonly #projectsByWorkspace = new Map<string, string>()
  /** What the user is told about their instructions when the turn ends. */
  readonly #getNotices = perSession((): string[] => [])

  constructor(belay: Belay, settings: MemorySettings) {
    this.#belay = belay
    this.settings = settings
    this.store = new MemoryStore(belay.storage, (notice) => belay.logger.warn(`memory: ${notice}`))
    this.skills = new SkillService(
      belay,
      settings,
      (workspace) => new SkillRepository(this.store, this.#getProject(workspace)),
    )
  }

  getRepository(workspace: string): ProjectMemoryRepository {
    return new ProjectMemoryRepository(this.store, this.#getProject(workspace), this.settings.global)
  }

  readonly getSessionMemory = (session: Session): SessionMemory =>
    getOrCreate(
      this.#sessions,
      session,
      () => new SessionMemory(session, this.getRepository(session.places.workspace), this.settings),
    )

  /** Returns the result of `operation`, or reports its error and returns `undefined`. */
  runSafely<Result>(operation: () => Result): Result | undefined {
    try {
      return operation()
    } catch (error) {
      this.#reportError(error)
      return undefined
    }
  }

  /** Applies the user's prompts among `messages`, which start a step. Returns the messages to add to that step. */
  prepareStep(session: Session, messages: readonly FlatMessage[]): string[] {
    const prompts = messages.filter(({ from }) => from === 'prompt' || from === 'external')
    const additions: (string | undefined)[] = []
    this.runSafely(() => {
      const memory = this.getSessionMemory(session)
      additions.push(this.runSafely(() => memory.describeInstructionChanges()))
      // The answer to a question that timed out arrives as a message.
      for (const message of messages) this.#applyAnswers(session, message)
      if (prompts.length === 0) return
      for (const { from, text } of prompts) {
        if (from === 'prompt' && !session.subagent)
          this.#getNotices(session).push(
            ...applyUserPrompt(session, this.getRepository(session.places.workspace), text),
          )
      }
      // The model reads these changes in the prompt itself.
      memory.describeInstructionChanges()
      if (this.#belay.mode === 'enforce')
        additions.push(memory.recallRelevant(prompts.map(({ text }) => text).join('\n')))
    })
    return this.#belay.mode === 'enforce' ? additions.flatMap((text) => text || []) : []
  }

  /** Applies what the user typed, if `message` answers a question. The options are the agent's words. */
  #applyAnswers(session: Session, message: FlatMessage): void {
    for (const { typedText } of extractAnswers(message)) {
      if (!typedText) continue
      const rootSession = getRootSession(session)
      const repository = this.getRepository(rootSession.places.workspace)
      this.#getNotices(rootSession).push(...applyUserAnswer(rootSession, repository, typedText))
    }
  }

  #getProject(workspace: string): string {
    return getOrCreate(this.#projectsByWorkspace, workspace, () => {
      const project = resolveProject(workspace)
      this.runSafely(() => mergeIntoProject(this.store, project))
      return project
    })
  }

  #reportInstructions(session: Session): void {
    const notices = this.#getNotices(session).splice(0)
    if (notices.length === 0) return
    const text = `[belay:instruction] ${redactSecrets(notices.join(' '))}`
    if (this.#belay.mode === 'enforce') this.#belay.host.appendNotice(session, PLUGIN_NAME, text)
    else this.#belay.host.printNotice(text)
  }

  #endTurn(session: Session): void {
    this.runSafely(() => this.#sessions.get(session)?.endTurn())
    this.#belay.status.changed('memory')
  }

  /** Called when the agent is about to become idle, or when `session` has ended. Returns a notice for the user. */
  async #reviewSkills(session: Session): Promise<TurnAmendment | undefined> {
    if (session.subagent) return undefined
    try {
      const lines = await this.skills.reviewStaged(session.places.workspace, session.id)
      return lines.length > 0 ? { notice: `[belay:skill-review] ${lines.join(' ')}`, plugin: PLUGIN_NAME } : undefined
    } catch (error) {
      this.#reportError(error)
      return undefined
    }
  }

  createGate(): Gate {
    return {
      name: 'memory',
      judge: (call) =>
        call.tool.startsWith('skill_') ? this.skills.evaluateTool(call.tool) : evaluateSkillWrites(call),
      heard: (session, message) => this.runSafely(() => this.getSessionMemory(session).handleMessage(message)),
      after: (call, outcome) =>
        this.runSafely(() => {
          const memory = this.getSessionMemory(call.session)
          const error = memory.recordToolCall(call, outcome)
          const isError = outcome.status !== 'succeeded'
          this.#applyAnswers(call.session, { from: 'tool', tool: call.tool, args: '', text: outcome.text, isError })
          for (let ancestor = call.session.parent; ancestor; ancestor = ancestor.parent)
            this.getSessionMemory(ancestor).recordDelegatedCall(call, outcome)
          if (call.tool.startsWith('memory_')) this.#belay.status.changed('memory')
          const append = error && this.#belay.mode === 'enforce' && memory.recallRelevant(error)
          return append ? { append } : undefined
        }),
      turnStopping: (session) => this.#reviewSkills(session),
      // At `turnStopping` another gate can still reject the answer, and only the final one must be stored.
      turnEnded: (session, { completed }) => {
        if (completed) this.#endTurn(session)
        this.#reportInstructions(session)
      },
      ended: (session) => {
        this.#endTurn(session)
        void this.#reviewSkills(session)
        this.#sessions.delete(session)
      },
    }
  }

  #reportError(error: unknown): void {
    this.#belay.logger.warn(`memory: ${getErrorMessage(error)}`)
  }
}
