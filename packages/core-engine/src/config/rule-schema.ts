import { globSchema } from './plugin-config.ts'
import * as z from './zod.ts'

const argumentSchema = z.union([z.string(), z.number(), z.boolean()]).transform(String)

/** The schema fields that match a program and its arguments. */
export const invocationFields = {
  program: z
    .string()
    .regex(/^[^\s\\/]+$/, "give the program's name alone, and its arguments under `args`")
    .transform((name) => name.replace(/\.exe$/i, ''))
    .optional(),
  args: z
    .union(
      [z.array(argumentSchema), argumentSchema.transform((line) => line.trim().split(/\s+/))],
      'give a list of arguments, or one line of them',
    )
    .optional(),
}

export const rulesSchema = z
  .array(
    z
      .strictObject({
        verdict: z.enum(['allow', 'review', 'deny']),
        ...invocationFields,
        path: globSchema.optional(),
        access: z.enum(['any', 'change']).optional(),
        reason: z.preprocess((reason) => reason ?? undefined, z.string().optional()),
      })
      .refine((rule) => rule.program ?? rule.path ?? rule.args, 'a rule needs a `program`, `args` or a `path`'),
  )
  .nullish()
  .transform((rules) => rules ?? [])
