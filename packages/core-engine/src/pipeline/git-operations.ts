import type { Invocation } from '../model/effect.ts'
import type { Outcome, ToolCallContext } from '../model/gate.ts'

/** The first line of `git commit`'s output, such as `[main (root-commit) 1a2b3c4] Subject`. */
const COMMIT_LINE = /^\[(?<branch>[^\]\n]+?) (?:\([^)\n]+\) )?(?<id>[0-9a-f]{7,40})\] (?<subject>.*)$/gm
const COMMIT_SUBCOMMANDS = ['commit', 'cherry-pick', 'revert']
const OPTIONS_WITH_VALUE = ['-C', '-c', '--git-dir', '--work-tree', '--namespace']

/** Returns one line for each commit and push that a finished call made or attempted. */
export function summarizeGitOperations(
  { invocations, effects }: ToolCallContext,
  outcome: Outcome,
  omitCommits: boolean,
): string[] {
  if (outcome.status === 'refused' || outcome.status === 'crashed') return []
  const summarizeInvocation = (invocation: Invocation) => {
    const commandLine = [invocation.program, ...invocation.args].join(' ')
    if (outcome.status === 'failed') return `${commandLine} (the command failed)`
    return outcome.status === 'succeeded' && !invocation.statusHidden ? commandLine : `${commandLine} (result unknown)`
  }
  const commits = invocations.filter(
    (invocation) => !omitCommits && COMMIT_SUBCOMMANDS.includes(getGitSubcommand(invocation)),
  )
  const printedCommits = [...(commits.length > 0 ? outcome.text.matchAll(COMMIT_LINE) : [])].map(
    ({ groups }) => `commit ${groups?.id} on ${groups?.branch}: ${groups?.subject}`,
  )
  const pushes = effects.filter((effect) => effect.kind === 'send' && effect.channel === 'push')
  return [
    ...(printedCommits.length > 0 ? printedCommits : commits.map(summarizeInvocation)),
    ...pushes.map(({ by }) => summarizeInvocation(by)),
  ]
}

function getGitSubcommand({ program, args }: Invocation): string {
  if (program !== 'git') return ''
  return args.find((arg, index) => !arg.startsWith('-') && !OPTIONS_WITH_VALUE.includes(args[index - 1] ?? '')) ?? ''
}
