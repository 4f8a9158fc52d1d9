import type { Rule } from '../../../model/rule.ts'
import { PolicyEvaluator } from '../../../pipeline/policy-evaluator.ts'
import type { ToolAdapter } from '../../../pipeline/tool-adapter.ts'
import { describeCall, summarizeCall } from './describe-call.ts'
import { getShellState, saveShellState } from './persistent-shells.ts'

export const DSH_TOOLS: ToolAdapter = {
  describeCall,
  summarizeCall,
  loadAnalyzer: async () => (await import('./analyzer.ts')).analyzeToolCall,
  getShellState,
  saveShellState,
}

/** Returns an evaluator for DSH's tools that has no gates and needs no storage. */
export function createEvaluator(rules: readonly Rule[] = []): PolicyEvaluator {
  return new PolicyEvaluator(DSH_TOOLS, rules)
}
