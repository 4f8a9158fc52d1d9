import { definePluginConfig, globSchema, invocationFields, z } from '@dsh-belay/core-engine/config'

export const TIERS = ['A', 'B', 'C'] as const
export type Tier = (typeof TIERS)[number]

export const EXECUTION_MODES = ['operator', 'builder', 'researcher', 'writer', 'router'] as const
export type ExecutionMode = (typeof EXECUTION_MODES)[number]

/** A bare file name matches in any directory; a pattern with a path separator is a glob. */
export const DEFAULT_GOVERNANCE = [
  'AGENTS.md',
  'AGENTS.local.md',
  'CLAUDE.md',
  'SOUL.md',
  'OPERATING_RULES.md',
  'POLICY.md',
  '*.policy.md',
  '.dsh/belay.yml',
]

const nameSchema = z.string().trim().min(1)
const selectorFields = { tool: nameSchema.optional(), ...invocationFields }

const overrideSchema = z
  .strictObject({ ...selectorFields, tier: nameSchema.toUpperCase().pipe(z.enum(TIERS)), path: globSchema.optional() })
  .refine(({ tool, program, path }) => tool ?? program ?? path, 'an override needs a `tool`, a `program` or a `path`')

const notificationSchema = z
  .strictObject({ ...selectorFields, destination: nameSchema.optional() })
  .refine(
    ({ tool, program, destination }) => tool ?? program ?? destination,
    'a notification needs a `tool`, a `program` or a `destination`',
  )

export const Config = definePluginConfig(
  'belay-tier-contract',
  z.strictObject({
    mode: nameSchema.toLowerCase().pipe(z.enum(EXECUTION_MODES)).default('operator'),
    governance: z.array(globSchema).default(DEFAULT_GOVERNANCE),
    overrides: z.array(overrideSchema).default([]),
    notifications: z.array(notificationSchema).default([]),
  }),
)

export type Settings = ReturnType<typeof Config.parse>
export type TierOverride = Settings['overrides'][number]
/** Matches a call if every specified field matches. `*` is a wildcard for any text. */
export type CallSelector = Pick<TierOverride, 'tool' | 'program' | 'args'>
