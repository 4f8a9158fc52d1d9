import type { BelayTool } from '@dsh-belay/core-engine/api'
import { parsePatchSteps, toAction } from '../case/patch-request.ts'
import type { CaseService } from '../service.ts'

const stringSchema = { type: 'string' }

function describeWorkOrder({ cachedState }: CaseService): string {
  if (typeof cachedState === 'string') return ''
  const { goal, writable, newTests } = cachedState.order
  const testRule = newTests
    ? 'Existing tests are frozen, and you may add test files beside them.'
    : 'The tests are frozen.'
  return ` The work order's goal: ${JSON.stringify(goal)}. Writable: ${writable.join(', ')}. ${testRule}`
}

export function createProofTools(caseService: CaseService): BelayTool[] {
  return [
    {
      name: 'proof_apply_patch',
      description:
        'The only way to change files under this signed work order. All changes apply, or none. ' +
        'write takes content; edit replaces the one occurrence of old with new; rename takes to.' +
        describeWorkOrder(caseService),
      parameters: {
        changes: {
          type: 'array',
          items: {
            type: 'object',
            properties: {
              op: { ...stringSchema, enum: ['write', 'edit', 'delete', 'rename'] },
              path: stringSchema,
              content: stringSchema,
              old: stringSchema,
              new: stringSchema,
              to: stringSchema,
            },
            required: ['op', 'path'],
          },
        },
      },
      required: ['changes'],
      effects(args, { places: { workspace } }) {
        try {
          return parsePatchSteps(args, workspace).map((step) => toAction(step, workspace))
        } catch {
          // Invalid arguments have no effects; `run` reports the validation error.
          return []
        }
      },
      run: (args, session) => caseService.applyPatch(args, session),
    },
    {
      name: 'proof_run_tests',
      description: "Have the verifier run the work order's frozen tests on your patches. Returns its signed verdict.",
      run: (_args, session, signal) => caseService.runTests(session, signal),
    },
  ]
}
