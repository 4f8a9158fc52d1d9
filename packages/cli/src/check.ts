import type { Gate } from '@dsh-belay/core-engine/api'
import {
  type CliContext,
  createEngine,
  createLogger,
  createStandaloneSession,
  DSH_TOOLS,
  describeEffect,
  describePath,
  type Evaluation,
  formatReasons,
  getBlockingFindings,
  type PolicyEvaluator,
  redactSecrets,
  UsageError,
} from '@dsh-belay/core-engine/internal'
import { type Command, Option } from 'commander'
import { PACKAGES } from './packages.ts'
import type { Terminal } from './terminal.ts'

const USAGE_HINT = "give one command in quotes, as in `belay check 'git clean -fd'`, or --batch"
const EXIT_CODES = { allow: 0, review: 3, deny: 4 }
const TONES = { allow: 'good', review: 'warning', deny: 'danger' } as const
const SHELLS: Readonly<Record<string, string>> = { bash: 'bash', sh: 'bash', pwsh: 'pwsh', powershell: 'pwsh' }
const MAX_DISPLAYED_LINES = 20

interface CheckOptions {
  shell: string
  assumeUnsaved?: boolean
  batch?: boolean
}

export function registerCheck(program: Command, cli: Terminal): void {
  program
    .command('check')
    .description('explain what a command would do and lose, without running it (exit 0 allow, 3 review, 4 deny)')
    .argument('[command]', 'the command line, in quotes')
    .addOption(new Option('--shell <shell>', 'the language that it is in').choices(['bash', 'pwsh']).default('bash'))
    .option('--assume-unsaved', 'do not look at the disk: take everything named to hold unsaved work')
    .option('--batch', 'answer JSON Lines {command, shell?} from stdin')
    .showHelpAfterError(`(${USAGE_HINT})`)
    .action(async (command: string | undefined, { shell, assumeUnsaved = false, batch = false }: CheckOptions) => {
      if (batch === (command !== undefined)) throw new UsageError(USAGE_HINT)
      const evaluator = await loadEvaluator(cli, { includeLabels: !batch })
      const createSession = () => ({ ...createStandaloneSession(cli.directories), isDryRun: true })
      let session = createSession()
      const evaluateCommand = (tool: string, text: unknown) =>
        evaluator.evaluateCall({ tool, args: { command: text }, session, assumeUnsaved })
      if (batch)
        return cli.runBatch(
          async (line) => serializeVerdict(await evaluateCommand(parseShell(line.shell ?? shell), line.command)),
          // A new session for each chunk, so that a line sees every rule that was saved before the line was sent.
          () => {
            session = createSession()
          },
        )
      const evaluation = await evaluateCommand(shell, command)
      const explanation = serializeEvaluation(evaluation)
      cli.printReport(explanation, () => formatExplanation(explanation, cli))
      process.exitCode = EXIT_CODES[evaluation.decision.verdict]
    })
}

/** With `includeLabels`, the opt-in gates of a disabled plugin still label the call. */
async function loadEvaluator(cli: Terminal, { includeLabels }: { includeLabels: boolean }): Promise<PolicyEvaluator> {
  const { CoreConfig } = await import('@dsh-belay/core-engine/config')
  const settings = CoreConfig.parse((await cli.loadSettings('core-engine')) ?? {})
  const { evaluator } = createEngine({ settings, tools: DSH_TOOLS, storage: cli.storage, logger: createLogger() })
  for (const { name, load } of PACKAGES.filter(({ hasGates }) => hasGates)) {
    const { createGates, hasOptInGates } = await load()
    const affectsVerdict = !hasOptInGates || (await cli.dshProfile.isPluginEnabled(name))
    if (!createGates || !(affectsVerdict || includeLabels)) continue
    for (const gate of await createGates(cli)) evaluator.gates.add(affectsVerdict ? gate : toLabelOnlyGate(gate))
  }
  return evaluator
}

/** Wraps `gate` so that its findings keep their labels but always have the verdict `allow`. */
function toLabelOnlyGate(gate: Gate): Gate {
  return {
    name: gate.name,
    judge: async (call) => (await gate.judge?.(call))?.map((finding) => ({ ...finding, verdict: 'allow' })),
  }
}

function parseShell(name: unknown): string {
  const key = String(name).trim().toLowerCase()
  if (!Object.hasOwn(SHELLS, key)) throw new UsageError(`shell is ${JSON.stringify(name)}: expected "bash" or "pwsh"`)
  return SHELLS[key] as string
}

/** One line of `belay check --batch`. Its field names are a public format. */
function serializeVerdict({ decision }: Evaluation) {
  const findings = getBlockingFindings(decision)
  const [first] = findings
  return first
    ? { verdict: decision.verdict, rule: first.rule, reason: formatReasons(findings) }
    : { verdict: decision.verdict }
}

/** The output of `belay check --json`. Its field names are a public format. */
function serializeEvaluation(evaluation: Evaluation) {
  const { call, decision } = evaluation
  const { places } = call.session
  const losses = new Set(call.impact.losses)
  return {
    ...serializeVerdict(evaluation),
    labels: decision.labels,
    alternatives: [...new Set(getBlockingFindings(decision).flatMap((finding) => finding.alternative ?? []))],
    effects: call.effects.map((effect) => redactSecrets(describeEffect(effect, places))),
    impact: call.impact.stakes.map((item) => ({
      name: describePath(item.name, places),
      how: item.how,
      standing: item.standing,
      bytes: item.bytes,
      unsaved: losses.has(item),
    })),
  }
}

function formatExplanation(
  { verdict, reason, labels, alternatives, effects, impact }: ReturnType<typeof serializeEvaluation>,
  cli: CliContext,
): string[] {
  const formatRows = (heading: string, lines: readonly string[]) => {
    const visibleLines =
      lines.length > MAX_DISPLAYED_LINES
        ? [...lines.slice(0, MAX_DISPLAYED_LINES), `and ${lines.length - MAX_DISPLAYED_LINES} more`]
        : lines
    return visibleLines.map((line, index) => [index === 0 ? cli.colorize('muted', heading) : '', line])
  }
  const impactLines = impact
    .toSorted((a, b) => Number(b.unsaved) - Number(a.unsaved))
    .map(({ how, name, standing, unsaved }) => `${how} ${name} (${standing}${unsaved ? ', exists nowhere else' : ''})`)
  return cli.formatTable([
    ...formatRows('verdict', [cli.colorize(TONES[verdict], verdict)]),
    ...Object.entries(labels).flatMap(([label, value]) => formatRows(label, [value])),
    ...formatRows('effects', effects.length > 0 ? effects : ['none']),
    ...formatRows('impact', impactLines.length > 0 ? impactLines : ['no file or commit on this machine is destroyed']),
    ...formatRows('reason', reason?.split('\n') ?? []),
    ...formatRows('instead', alternatives),
  ])
}
