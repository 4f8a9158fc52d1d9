import { spawnSync } from 'node:child_process'
import { homedir } from 'node:os'
import { type Diagnostic, formatList } from '@dsh-belay/core-engine/internal'
import type { StrictGateConfig } from '../config.ts'
import { getLeanVersionError } from '../critical-paths/lean.ts'
import { findProgram } from '../syntax/external.ts'

const VERSION_TIMEOUT_MS = 20_000

export function diagnoseConfig(settings: StrictGateConfig): Diagnostic[] {
  const missingPrograms = ['gofmt', 'php', 'pwsh', 'ruby'].filter((program) => !findProgram(program))
  const missingNote =
    missingPrograms.length > 0
      ? `; without ${formatList(missingPrograms)}, their languages are reported as unchecked`
      : ''
  const syntax: Diagnostic = {
    level: 'ok',
    text: `Syntax checks are ${settings.postWriteSyntax ? `on${missingNote}` : 'off'}`,
  }
  return settings.criticalPaths.some(({ command }) => !command) ? [syntax, diagnoseLean(settings)] : [syntax]
}

function diagnoseLean({ leanCommand, minLeanVersion }: StrictGateConfig): Diagnostic {
  // There is no sandbox here, so run Lean outside the project, where its toolchain files do not apply.
  const options = { shell: true, cwd: homedir(), encoding: 'utf8', timeout: VERSION_TIMEOUT_MS } as const
  const { stdout, stderr } = spawnSync(`${leanCommand} --version`, options)
  const versionError = getLeanVersionError(`${stdout}${stderr}`, minLeanVersion)
  if (!versionError) return { level: 'ok', text: 'Lean is ready to check specifications' }
  return {
    level: 'problem',
    text: `${versionError}, so critical paths stay closed`,
    fix: `Install Lean ${minLeanVersion} or later, set leanCommand, or give the glob a command as its verifier.`,
  }
}
