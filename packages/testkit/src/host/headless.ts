import type { CommandResult } from '@deepseek-ai/dsh-commands'
import type { TurnEndReason } from '@deepseek-ai/dsh-session'
import type { Playback, Step } from '@dsh-belay/scripted-model'
import type { SessionOptions } from './driver.ts'
import { type Connection, connectToHost, Host } from './host.ts'
import type { LaunchOptions } from './launch.ts'
import { DEFAULT_PROMPT } from './one-shot.ts'
import type { Answers, Question } from './scripted-user.ts'

export interface HostOptions extends LaunchOptions {
  /** Scripted answers to approvals and questions. If omitted, the host is unattended, as in any headless run. */
  answers?: Answers
}

export interface Turn extends Playback {
  end: TurnEndReason | undefined
  /** The questions that this session asked the user during the turn. */
  questions: Question[]
}

export class Session {
  readonly id: string
  readonly #connection: Connection

  constructor(id: string, connection: Connection) {
    this.id = id
    this.#connection = connection
  }

  /** Sends a prompt, which the model answers with `steps`, and waits until the agent is idle. */
  async run(steps: Step[], prompt = DEFAULT_PROMPT): Promise<Turn> {
    const { driver, model, user } = this.#connection
    const playback = model.play(steps, this.id)
    const previousQuestionCount = user.questions.length
    const end = await driver.prompt(this.id, prompt)
    model.rethrow()
    user.rethrow()
    const questions = user.questions
      .slice(previousQuestionCount)
      .filter(({ sessionId = this.id }) => sessionId === this.id)
    return Object.assign(playback, { end, questions })
  }

  /** Runs the slash command `line` as the user. */
  async command(line: string): Promise<CommandResult> {
    const result = await this.#connection.driver.command(this.id, line)
    this.#connection.user.rethrow()
    return result
  }

  /** Ends the session by disposing of its agent. */
  close(): Promise<void> {
    return this.#connection.driver.close(this.id)
  }
}

export class HeadlessHost extends Host {
  readonly #connection: Connection
  #mainSession: Promise<Session> | undefined
  #answersEnabled: Promise<void> | undefined

  constructor(connection: Connection) {
    super(connection)
    this.#connection = connection
  }

  /** All questions that the host has asked the user. */
  get questions(): Question[] {
    return this.#connection.user.questions
  }

  /** Sets the user's next answers. */
  async answer(answers: Answers): Promise<void> {
    this.#connection.user.setAnswers(answers)
    this.#answersEnabled ??= this.driver.enableAnswers()
    await this.#answersEnabled
  }

  /** Opens another session in this process, or resumes the stored session `options.resume`. */
  async open(options: SessionOptions = {}): Promise<Session> {
    return new Session(await this.driver.open(options), this.#connection)
  }

  /** The session that `run` and `command` use. */
  main(): Promise<Session> {
    this.#mainSession ??= this.open()
    return this.#mainSession
  }

  async run(steps: Step[], prompt?: string): Promise<Turn> {
    return (await this.main()).run(steps, prompt)
  }

  async command(line: string): Promise<CommandResult> {
    return (await this.main()).command(line)
  }
}

/** Starts the headless profile with the driver instead of its one-shot runner, so that the process keeps running. */
export async function startHost(options: HostOptions = {}): Promise<HeadlessHost> {
  // `headless-startup` stays enabled, because the sandbox policy injects it. It requires a prompt, which nothing runs.
  const patch = [{ id: 'headless-runner', disabled: true }, ...(options.patch ?? [])]
  const host = new HeadlessHost(
    await connectToHost({ profile: 'headless', args: [DEFAULT_PROMPT] }, { ...options, patch }),
  )
  if (options.answers) await host.answer(options.answers)
  return host
}
