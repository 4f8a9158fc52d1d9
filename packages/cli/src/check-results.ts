import type { Diagnostic } from '@dsh-belay/core-engine/internal'
import type { Terminal } from './terminal.ts'

export interface CheckResult extends Diagnostic {
  profile: string
  subject: string
}

const SEVERITY_BY_LEVEL = { ok: 'good', warning: 'warning', problem: 'danger' } as const

/** The property names are the `--json` format of `doctor` and `init`. */
export function serializeCheck({ profile, subject, level, text, fix }: CheckResult) {
  return { profile, subject, level, text, fix }
}

/** Has a profile column if `checks` covers more than one profile. */
export function formatChecks(cli: Terminal, checks: readonly CheckResult[]): string[] {
  const hasProfileColumn = new Set(checks.map(({ profile }) => profile)).size > 1
  return cli.formatTable(
    checks.flatMap(({ level, profile, subject, text, fix }) => {
      const labels = [cli.colorize(SEVERITY_BY_LEVEL[level], level), ...(hasProfileColumn ? [profile] : []), subject]
      const lines = [text.trim(), ...(fix ? [`Fix: ${fix}`] : [])].join('\n').split('\n')
      return lines.map((line, index) => [...labels.map((label) => (index === 0 ? label : '')), line])
    }),
  )
}
