import { definePluginConfig, z } from '@dsh-belay/core-engine/config'

export const PLUGIN_NAME = 'belay-memory'

const schema = z.strictObject({
  hotTokens: z.int().min(0).max(8000).default(600),
  recallTokens: z.int().min(0).max(4000).default(300),
  global: z.boolean().default(false),
  compaction: z.boolean().default(true),
  checkpointTokens: z.int().min(1000).max(32_000).default(4000),
  hotDays: z.number().positive().default(30),
  archiveDays: z.number().positive().default(120),
  autoPromoteSkills: z.boolean().default(false),
  skillCredential: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable')
    .default('BELAY_WORKSPACE_TOKEN'),
})

export type MemorySettings = z.infer<typeof schema>

export const MemoryConfig = definePluginConfig(PLUGIN_NAME, schema)
