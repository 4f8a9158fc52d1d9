export const PACKAGE_SCOPE = '@dsh-belay/'

/** The reason why one installed, enabled plugin is not active. */
export interface LoadFailure {
  /** The package name without its scope. */
  plugin: string
  kind: 'node' | 'host-api' | 'skipped' | 'import' | 'activation' | 'dependency' | 'core-disabled'
  cause: string
}

/** The content of `boot-failures/PROFILE.json` in the store. A successful boot deletes the file. */
export interface BootFailureRecord {
  version: 1
  failures: (LoadFailure & { fix: string })[]
}

export function formatFix({ plugin, kind, cause }: LoadFailure, profile: string): string {
  const option = `--profile ${/^[\w.-]+$/.test(profile) ? profile : JSON.stringify(profile)}`
  const upgrade = `Upgrade Belay (npm install --global ${PACKAGE_SCOPE}cli, then belay init ${option})`
  const repair = `${upgrade}. If it is current, restore its files: dsh plugin ${option} install --force`
  return {
    node: 'Run DSH on a newer Node.',
    'host-api': `${upgrade}, or use the previous DSH.`,
    skipped: repair,
    // The error for a missing or mismatched core-engine ends with its own command.
    import: cause.includes('Run: ') ? 'Run that command.' : repair,
    activation: `Correct the config of belay-${plugin} in cordis.patch.yml. For details, run: belay doctor ${option}`,
    dependency: 'Enable or repair the DSH row that provides the service.',
    'core-disabled': 'Remove "disabled" from the row belay-core-engine, or disable the other Belay rows too.',
  }[kind]
}

export function formatFailures(failures: readonly LoadFailure[], profile: string): string {
  return failures
    .map((failure) => {
      const cause = failure.cause.replaceAll('\n', '\n    ')
      return `  ${PACKAGE_SCOPE}${failure.plugin}: ${cause}\n    Fix: ${formatFix(failure, profile)}`
    })
    .join('\n')
}
