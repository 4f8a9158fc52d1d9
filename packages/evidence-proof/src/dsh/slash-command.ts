import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-commands'
import type { Session } from '@dsh-belay/core-engine/api'
import { escapeControlCharacters, getErrorMessage } from '@dsh-belay/core-engine/internal'
import type { ClaimGate } from '../gates/claim-gate.ts'
import type { CaseService } from '../service.ts'
import { NO_CASE_MESSAGE } from '../status/section.ts'
import { formatSessionRuns } from './query-tool.ts'

const SUBCOMMANDS = ['status', 'evidence', 'verify', 'export'] as const
const MAX_CLAIMS_SHOWN = 15

function formatEvidence(gate: ClaimGate, session: Session): string {
  const claims = gate.store.listClaims({ workspace: session.places.workspace, limit: MAX_CLAIMS_SHOWN })
  const formatSection = (title: string, lines: string[]) => [
    title,
    ...(lines.length ? lines : ['none yet']).map((line) => `  ${line}`),
  ]
  return [
    ...formatSection('Checks in this session', formatSessionRuns(gate, session)),
    ...formatSection(
      'Latest claims in this project',
      claims.map(({ status, text, reason }) => `${status}: "${text}" (${reason})`),
    ),
  ].join('\n')
}

/** Registers `/proof`. It accepts only a subcommand name, so agent-supplied text cannot appear as a result. */
export function registerProofCommand(ctx: Context, gate: ClaimGate, caseService: CaseService | undefined): void {
  ctx.inject(['commands'], (scope) => {
    scope.effect(() =>
      scope.commands.register({
        name: 'proof',
        description: "See the evidence for the agent's claims, and the open case",
        input: { hint: SUBCOMMANDS.join(' | ') },
        async handler({ agent, rawInput, signal }) {
          const subcommand = SUBCOMMANDS.find((candidate) => candidate === (rawInput.trim().toLowerCase() || 'status'))
          if (!subcommand) return { kind: 'error', text: `Use /proof ${SUBCOMMANDS.join('|')}, with nothing after it.` }
          const session = ctx.belay.host.getSession(agent)
          try {
            const text =
              subcommand === 'evidence'
                ? formatEvidence(gate, session)
                : await caseService?.runSubcommand(subcommand, session, signal)
            return {
              kind: text || subcommand === 'status' ? 'success' : 'error',
              text: escapeControlCharacters(text ?? `NOT_CONFIGURED. ${NO_CASE_MESSAGE.en}`),
            }
          } catch (error) {
            return { kind: 'error', text: escapeControlCharacters(getErrorMessage(error)) }
          }
        },
      }),
    )
  })
}
