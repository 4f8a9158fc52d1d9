/** A host approval card, or one question of `ctx.userQuestions`. */
export interface Question {
  kind: 'approval' | 'question'
  /** The approval's reason, or the question. */
  text: string
  detail: string | undefined
  options: string[]
  sessionId: string | undefined
}

/** Each answer selects the first option that contains it, case-insensitively: 'allow', 'reject', 'session'. */
export type Answers = string[] | ((question: Question) => string | Promise<string>)

/** A test double for the user: returns scripted answers and records the questions. */
export class ScriptedUser {
  readonly questions: Question[] = []
  readonly #errors: unknown[] = []
  #answers: Answers = []

  setAnswers(answers: Answers): void {
    this.#answers = Array.isArray(answers) ? [...answers] : answers
  }

  /** Returns the selected option's label, or `undefined` if no answer matches; `rethrow` then reports the error. */
  async choose(question: Question): Promise<string | undefined> {
    this.questions.push(question)
    try {
      const answer = Array.isArray(this.#answers) ? this.#answers.shift() : await this.#answers(question)
      if (answer === undefined) throw new Error(`testkit: no answer is left for: ${question.text}`)
      if (question.options.length === 0) return answer
      const label = question.options.find((option) => option.toLowerCase().includes(answer.toLowerCase()))
      if (!label) throw new Error(`testkit: "${answer}" matches none of: ${question.options.join(', ')}`)
      return label
    } catch (error) {
      this.#errors.push(error)
      return undefined
    }
  }

  rethrow(): void {
    if (this.#errors.length > 0) throw this.#errors.splice(0)[0]
  }
}
