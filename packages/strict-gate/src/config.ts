import { definePluginConfig, globSchema, z } from '@dsh-belay/core-engine/config'

const ruleSchema = z
  .strictObject({
    glob: globSchema,
    command: z.string().trim().min(1).optional(),
    specs: z.array(globSchema).min(1).optional(),
    mayWriteWorkspace: z.boolean().optional(),
  })
  .refine(
    ({ command, specs, mayWriteWorkspace }) => command !== undefined || (!specs && !mayWriteWorkspace),
    'specs and mayWriteWorkspace need a command',
  )

export type CriticalPath = z.infer<typeof ruleSchema>

const criticalPathSchema = z
  .union([globSchema, ruleSchema], 'must be a glob, or { glob, command, specs, mayWriteWorkspace }')
  .transform((entry): CriticalPath => (typeof entry === 'string' ? { glob: entry } : entry))

const schema = z.strictObject({
  repeatThreshold: z
    .int()
    .refine((threshold) => threshold === 0 || threshold >= 2, 'must be at least 2, or 0 for off')
    .default(3),
  repeatCooldown: z.int().min(1).default(3),
  maxRepeats: z.int().min(0).default(20),
  postWriteSyntax: z.boolean().default(true),
  maxDiagnostics: z.int().min(1).max(200).default(10),
  criticalPaths: z.array(criticalPathSchema).default([]),
  protectedTools: z.array(z.string().min(1)).default([]),
  leanCommand: z.string().trim().min(1).default('lean'),
  minLeanVersion: z
    .string()
    .regex(/^\d+\.\d+\.\d+$/, 'must look like 4.33.1')
    .default('4.33.1'),
  verifierTimeoutMs: z.int().min(100).default(120_000),
})

export type StrictGateConfig = z.infer<typeof schema>

export const Config = definePluginConfig('strict-gate', schema)
