import type { ModelRequest } from './request.ts'
import type { Step } from './steps.ts'

/** The requests and tool results of one script run. Step indexes start at 0. */
export class Playback {
  /** Request `i` is the one that step `i` answered. */
  readonly requests: ModelRequest[] = []
  /** The scripts of the sub-agents that this one started. */
  readonly children: Playback[] = []
  readonly callIdsByStep: string[][] = []
  readonly steps: Step[]
  readonly #resultsByCallId: ReadonlyMap<string, string>

  constructor(steps: Step[], resultsByCallId: ReadonlyMap<string, string>) {
    this.steps = steps
    this.#resultsByCallId = resultsByCallId
  }

  /** The tool result that the model received for call index `call` of step index `step`. Throws if there is none. */
  result(step: number, call = 0): string {
    const text = this.#resultsByCallId.get(this.callIdsByStep[step]?.[call] ?? '')
    if (text !== undefined) return text
    throw new Error(`scripted model: the model saw no result for call ${call} of step ${step}`)
  }

  /** All tool results that the model received, in call order. */
  get results(): string[] {
    return this.callIdsByStep.flat().flatMap((id) => this.#resultsByCallId.get(id) ?? [])
  }

  /** The notices that reached the model right after a step. */
  noticesAfter(step: number): string[] {
    return this.requests[step + 1]?.notices ?? []
  }
}
