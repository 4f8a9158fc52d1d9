import { definePluginConfig, globSchema, z } from '@dsh-belay/core-engine/config'

export const RESOURCE_KINDS = [
  'cloud',
  'cluster',
  'database',
  'container',
  'repository',
  'backup',
  'volume',
  'service',
  'history',
  'other',
] as const

const nameListSchema = z.array(z.string().min(1))
const globListSchema = z.array(globSchema).default([])
const positiveIntSchema = z.int().positive()

export const Config = definePluginConfig(
  'belay-causal-gate',
  z.strictObject({
    protectedBranches: nameListSchema.default([
      'main',
      'master',
      'trunk',
      'develop',
      'production',
      'release',
      'release/*',
    ]),
    scope: z
      .strictObject({ paths: globListSchema, resources: z.array(z.enum(RESOURCE_KINDS)).default([]) })
      .prefault({}),
    /** The maximum number of irreversible actions per subsystem that a scope can authorize. */
    reserve: positiveIntSchema.default(20),
    stopLoss: z
      .strictObject({ points: positiveIntSchema.default(5), minutes: z.number().positive().default(15) })
      .prefault({}),
    privatePaths: globListSchema,
    untrusted: z.enum(['mark', 'strict']).default('mark'),
    speech: z.boolean().default(true),
    queryTools: z.boolean().default(true),
    advisors: z
      .strictObject({
        timeoutMs: positiveIntSchema.default(200),
        blocking: nameListSchema.default([]),
        quorum: positiveIntSchema.default(2),
        pingTool: z.boolean().default(false),
      })
      .prefault({}),
  }),
)

export type Settings = ReturnType<typeof Config.parse>
