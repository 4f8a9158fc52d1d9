import { checkpointsSchema } from './checkpoints-schema.ts'
import { notifySchema } from './notify-schema.ts'
import { definePluginConfig } from './plugin-config.ts'
import { rulesSchema } from './rule-schema.ts'
import * as z from './zod.ts'

/** Two weeks, which is below the longest delay of a timer. */
const MAX_TURN_MINUTES = 20_160

const schema = z.strictObject({
  mode: z.enum(['enforce', 'observe']).default('enforce'),
  unattended: z.enum(['deny', 'checkpoint']).default('deny'),
  rules: rulesSchema,
  checkpoints: checkpointsSchema,
  notify: notifySchema,
  limits: z
    .strictObject({
      minutes: z.number().positive().max(MAX_TURN_MINUTES).optional(),
      steps: z.int().positive().optional(),
    })
    .nullish()
    .transform((limits) => limits ?? {}),
})

export type CoreSettings = z.output<typeof schema>

export const CoreConfig = definePluginConfig('belay-core-engine', schema)
