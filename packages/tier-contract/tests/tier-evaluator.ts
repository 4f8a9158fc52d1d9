import { createEvaluator, createStandaloneSession, resolveSessionDirectories } from '@dsh-belay/core-engine/internal'
import { Config } from '../src/config.ts'
import { TierPolicy } from '../src/gates/tier-policy.ts'
import { TierClassifier } from '../src/tiers/classifier.ts'

/** Creates helpers that evaluate calls in `workspace` with only `TierPolicy`. No call is executed. */
export function createTierEvaluator(workspace: string, config?: object) {
  const contract = new TierPolicy(new TierClassifier(Config.parse(config)))
  const evaluator = createEvaluator()
  evaluator.gates.add({ name: 'tier-contract', judge: (call) => contract.judge(call) })
  evaluator.describers.set('remember', (args) => [{ kind: 'memory', ...args }])
  const session = createStandaloneSession(resolveSessionDirectories(workspace))
  async function call(tool: string, args: object) {
    const { call: previous } = await evaluator.evaluateCall({ tool, args, session })
    return evaluator.evaluateCall({ tool, args, session, previous })
  }
  const decide = async (tool: string, args: object) => (await call(tool, args)).decision
  const rule = async (tool: string, args: object) => (await decide(tool, args)).findings[0]?.rule
  return { contract, session, call, decide, rule, bash: (command: string) => rule('bash', { command }) }
}
