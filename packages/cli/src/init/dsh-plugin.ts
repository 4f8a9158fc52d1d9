import type { Profile } from '../profile/profile.ts'
import { DESKTOP_PROFILE } from '../profile/selection.ts'
import { getProgramVersion, INSTALL_COMMANDS, runDsh } from '../programs.ts'

const DESKTOP_ADVICE = ' Only the dsh command that comes with Desktop can change this profile, after Desktop has quit.'

export function requireInstallers(cwd: string): void {
  for (const program of ['dsh', 'pnpm'] as const) {
    if (!getProgramVersion(program, cwd))
      throw new Error(`${program} is not on PATH. Run: ${INSTALL_COMMANDS[program]}`)
  }
}

/** `cwd` must be outside the project, whose `.env` and package manager settings must not apply. */
export function runDshPlugin(profile: Profile, args: readonly string[], cwd: string, advice = ''): void {
  if (runDsh(['plugin', '--profile', profile.name, ...args], cwd)) return
  const hint = profile.name === DESKTOP_PROFILE ? DESKTOP_ADVICE : advice
  throw new Error(`\`dsh plugin ${profile.option} ${args[0]}\` failed, as shown above.${hint}`)
}
