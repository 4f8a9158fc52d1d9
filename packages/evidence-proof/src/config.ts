import type { SessionDirectories } from '@dsh-belay/core-engine/api'
import { definePluginConfig, z } from '@dsh-belay/core-engine/config'
import { expandHome, resolvePath } from '@dsh-belay/core-engine/internal'

export const PACKAGE_NAME = 'evidence-proof'
export const PLUGIN_NAME = `belay-${PACKAGE_NAME}`

const schema = z.strictObject({
  mode: z.enum(['observe', 'ask', 'enforce']).default('observe'),
  challengeUnrun: z.boolean().optional(),
  doneWhen: z.union([z.string().trim().min(1), z.record(z.string().min(1), z.string().trim().min(1))]).optional(),
  doneWhenRetries: z.int().min(0).max(20).default(3),
  doneWhenTimeoutSeconds: z.number().positive().max(86_400).default(600),
  maxRecords: z.int().min(10).max(10_000).default(400),
  case: z.string().min(1).optional(),
  proof: z.enum(['audit', 'enforce']).default('audit'),
  readOnlyTools: z.array(z.string()).default([]),
})

export type EvidenceProofConfig = z.infer<typeof schema>

export const Config = definePluginConfig(PLUGIN_NAME, schema)

/** Resolves the case directory from the `case` setting, or else from `BELAY_CASE`. */
export function resolveCaseDirectory(
  settings: EvidenceProofConfig,
  directories: Pick<SessionDirectories, 'workspace' | 'home'>,
): string | undefined {
  const directory = settings.case ?? process.env.BELAY_CASE
  return directory ? resolvePath(directories.workspace, expandHome(directory, directories.home)) : undefined
}
