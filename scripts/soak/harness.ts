import assert from 'node:assert/strict'
import {
  type HeadlessHost,
  type Home,
  hasHostFeature,
  listBundleNames,
  type ModelRequest,
  type Session,
  startHost,
  startModel,
} from '@dsh-belay/testkit'
import { assertResults, type SoakCondition } from './assertions.ts'
import type { SoakProject } from './project.ts'
import { type CallMode, TurnPlan } from './turn.ts'

const MODEL = 'deepseek-v4-flash'
/** Small enough for a compaction every few dozen calls. */
const CONTEXT_WINDOW = 40_000
export const TURN_CALLS = 20
/** The length of a turn that only shows that the host works. */
export const RECOVERY_CALLS = 8
export const POOL_ROUTE = { provider: 'quota-nexus', model: 'main' }

export class SoakCounters {
  calls = 0
  refusals = 0
  subagents = 0
  programs = 0
  faults = 0
}

/** Both kinds of call where the host can mix them, and otherwise `preferredMode`. */
export function selectCallMode(preferredMode: 'native' | 'code' = 'native'): CallMode {
  return hasHostFeature('mixed-tool-mode') ? 'both' : preferredMode
}

/** Starts an unattended host with every plugin and a pool of two accounts. */
export async function startSoakHost(
  home: Home,
  { repo }: SoakProject,
  { notifyUrl, mode = selectCallMode() }: { notifyUrl: string; mode?: CallMode },
): Promise<HeadlessHost> {
  const model = await startModel()
  const route = { protocol: 'openai', baseURL: model.url, apiKeyEnv: 'DEEPSEEK_API_KEY', contextWindow: CONTEXT_WINDOW }
  const accounts = ['first', 'second'].map((name) => ({ route: name, model: MODEL }))
  const config = {
    'llm-deepseek': { models: [{ id: MODEL, contextWindow: CONTEXT_WINDOW }] },
    'core-engine': { notify: [{ url: notifyUrl }] },
    // The script keeps issuing forbidden calls, so the default threshold would open the circuit breaker and block safe
    // calls.
    'causal-gate': { stopLoss: { points: 100 } },
    'quota-nexus': { routes: { first: route, second: route }, pools: { main: { accounts } }, restSeconds: 1 },
  }
  const modeOptions = mode === 'both' ? { env: { DSH_TOOLS_MODE: mode } } : { toolMode: mode }
  return startHost({ plugins: listBundleNames(), home, workspace: repo, model, config, ...modeOptions })
}

export interface TurnOptions {
  project: SoakProject
  calls: number
  counters: SoakCounters
  prompt?: string
  mode?: CallMode
  condition?: SoakCondition
}

/** Runs one turn, checks each result, and returns the requests that the model received. */
export async function runSoakTurn(session: Session, options: TurnOptions): Promise<ModelRequest[]> {
  const { project, calls, counters, prompt, condition = 'healthy', mode = selectCallMode() } = options
  const plan = new TurnPlan(project, calls, mode)
  const turn = await session.run(plan.steps, prompt)
  assert.deepEqual(turn.end, { kind: 'completed' })
  const refusals = assertResults(plan.calls, turn, condition)
  // A failing store cannot record refusals.
  if (condition === 'healthy') counters.refusals += refusals
  counters.calls += plan.calls.length
  for (const name of ['subagents', 'programs', 'faults'] as const) counters[name] += plan.counts[name]
  return turn.requests
}
