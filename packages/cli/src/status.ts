import { formatStatusFields, getEnglishText, getErrorMessage, type StatusField } from '@dsh-belay/core-engine/internal'
import { type BelayPackage, listInstalledPackages } from './packages.ts'
import type { Terminal } from './terminal.ts'

interface PluginSummary {
  name: string
  state: 'on' | 'disabled' | 'unavailable'
  fields: readonly StatusField[]
  error?: string
}

export async function printStatus(cli: Terminal): Promise<void> {
  const profile = cli.dshProfile
  const summaries: PluginSummary[] = []
  for (const belayPackage of listInstalledPackages(profile)) summaries.push(await summarizePackage(belayPackage, cli))
  cli.printReport({ profile: profile.name, plugins: summaries.map(serializeSummary) }, () =>
    summaries.length === 0
      ? `Profile ${profile.name} has no Belay plugin. Name another with --profile, or run: belay init ${profile.option}`
      : summaries.flatMap(({ name, state, fields, error }) => [
          state === 'on' && fields.length > 0
            ? name
            : `${name} (${cli.colorize(state === 'on' ? 'good' : 'warning', state)})`,
          ...(error ? [`  ${error}`] : formatStatusFields(fields)),
        ]),
  )
  if (summaries.some(({ error }) => error)) process.exitCode = 1
}

/** The property names are the `--json` format. */
function serializeSummary({ name, state, fields, error }: PluginSummary) {
  const facts = fields.map(({ label, value }) => ({ label: getEnglishText(label), value: getEnglishText(value) }))
  return { name, state, facts, error }
}

async function summarizePackage({ name, load }: BelayPackage, cli: Terminal): Promise<PluginSummary> {
  try {
    const state = (await cli.dshProfile.isPluginEnabled(name)) ? 'on' : 'disabled'
    return { name, state, fields: (await (await load()).getStatus?.(cli)) ?? [] }
  } catch (error) {
    return { name, state: 'unavailable', fields: [], error: getErrorMessage(error) }
  }
}
