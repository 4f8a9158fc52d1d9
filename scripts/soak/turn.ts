import { fault, type Playback, type Reply, runCode, type Step, say, subagent, together } from '@dsh-belay/testkit'
import type { SoakCall, SoakProject } from './project.ts'

const FAULTS: Step[] = [
  fault(429, { headers: { 'retry-after': '0' } }),
  fault(500),
  fault(503),
  { ...say('Let me'), cut: true },
]

/** How the host offers its tools: directly, through Code Mode, or both at once. */
export type CallMode = 'native' | 'code' | 'both'

export interface PlannedCall extends SoakCall {
  /** Returns the tool result that the model received, if any. */
  getResult(playback: Playback): string | undefined
}

/** One turn's script: the project's calls, made directly, in parallel, by sub-agents and from Code Mode. */
export class TurnPlan {
  readonly steps: Step[] = []
  readonly calls: PlannedCall[] = []
  readonly counts = { subagents: 0, programs: 0, faults: 0 }
  readonly #project: SoakProject

  /** Any ten consecutive iterations use every call style that `mode` allows, so a short turn covers them all. */
  constructor(project: SoakProject, calls: number, mode: CallMode) {
    this.#project = project
    for (let iteration = project.getRandomInt(10); this.calls.length < calls; iteration++) {
      if (iteration % 10 === 5) this.#addFault()
      else if (iteration % 10 === 3 && mode !== 'native')
        this.#addProgram([...project.createRandomCalls(), project.createForbiddenCall()])
      else if (mode === 'code')
        this.#addProgram(iteration % 10 === 1 ? [project.createDeletionCall()] : project.createRandomCalls())
      else if (iteration % 10 === 1)
        this.#addSubagent([...project.createRandomCalls(), project.createForbiddenCall(), project.createDeletionCall()])
      else if (iteration % 10 === 7)
        this.#addParallelCalls([
          project.createReadCall(),
          project.createReadCall(),
          ...project.createChangeCalls().slice(0, 1),
        ])
      else for (const soakCall of project.createRandomCalls()) this.#addParallelCalls([soakCall])
    }
  }

  #addParallelCalls(soakCalls: SoakCall[]): void {
    const step = this.steps.push(together(...soakCalls.map((soakCall) => soakCall.step))) - 1
    this.#trackCalls(soakCalls, (playback, index) => findResult(playback, step, index))
  }

  #addSubagent(soakCalls: SoakCall[]): void {
    const child = this.counts.subagents++
    const prompt = `Errand ${this.#project.getRandomInt(2 ** 32)}.`
    this.steps.push(subagent(prompt, [...soakCalls.map((soakCall) => soakCall.step), say('Back.')]))
    this.#trackCalls(soakCalls, (playback, index) => findResult(playback.children[child], index))
  }

  #addProgram(soakCalls: SoakCall[]): void {
    this.counts.programs++
    const code = `console.log(JSON.stringify([${soakCalls.map((soakCall) => formatCallAsCode(soakCall.step)).join(', ')}]))`
    const step = this.steps.push(runCode(code)) - 1
    // A program is opaque, so even its reads require a checkpoint.
    const nestedCalls = soakCalls.map(
      (soakCall): SoakCall => (soakCall.kind === 'read' ? { ...soakCall, kind: 'change' } : soakCall),
    )
    this.#trackCalls(nestedCalls, (playback, index) => {
      const text = findResult(playback, step)
      // A result that is not a JSON array is a refusal of the whole program.
      return text?.startsWith('[') ? JSON.parse(text)[index] : text
    })
  }

  #addFault(): void {
    this.counts.faults++
    this.steps.push(this.#project.pickRandom(FAULTS))
  }

  #trackCalls(soakCalls: SoakCall[], find: (playback: Playback, index: number) => string | undefined): void {
    this.calls.push(
      ...soakCalls.map((soakCall, index) => ({
        ...soakCall,
        getResult: (playback: Playback) => find(playback, index),
      })),
    )
  }
}

/** Truncates each result to 500 characters, because the host would otherwise prune the array. */
function formatCallAsCode({ calls: [call] = [] }: Reply): string {
  return `await tools.${call?.name}(${JSON.stringify(call?.args)}).then((value) => JSON.stringify(value).slice(0, 500), (error) => 'Error: ' + error.message)`
}

function findResult(playback: Playback | undefined, step: number, call = 0): string | undefined {
  try {
    return playback?.result(step, call)
  } catch {
    return undefined
  }
}
