import { hasHostFeature } from './dsh.ts'
import type { Profile } from './profile.ts'

/** `native` offers each tool directly, `code` offers only `run_code`, and `default` leaves the choice to the host. */
export type ToolMode = 'native' | 'code' | 'default'

/** The patch rows and environment variables that select `mode` on the host under test. */
export function configureToolMode(profile: Profile, mode: ToolMode): { rows: object[]; env: NodeJS.ProcessEnv } {
  if (mode === 'default') return { rows: [], env: {} }
  if (!hasHostFeature('tool-registries')) return { rows: [], env: { DSH_TOOLS_MODE: mode } }
  const isCodeMode = mode === 'code'
  if (profile === 'web') {
    // Where Code Mode is the default, the host ignores `default: 'standard'` unless legacy presets are enabled.
    const nativeConfig = { default: 'standard', ...(hasHostFeature('code-mode-default') && { legacyEnabled: true }) }
    return { rows: [{ id: 'agent-preset-registry', config: isCodeMode ? { default: 'ptc' } : nativeConfig }], env: {} }
  }
  const rows = [
    { id: 'tool-registry-native', disabled: isCodeMode },
    { id: 'tool-registry-ptc', disabled: !isCodeMode },
  ]
  return { rows, env: {} }
}
