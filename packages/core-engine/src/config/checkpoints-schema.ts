import * as z from './zod.ts'

export const checkpointsSchema = z
  .strictObject({
    keepDays: z.number().positive().default(14),
    keepMegabytes: z.number().positive().default(2048),
    maxFileMegabytes: z.number().positive().default(256),
    maxFiles: z.number().int().positive().default(200_000),
    maxMegabytes: z.number().positive().default(1024),
  })
  .prefault({})

export type CheckpointSettings = z.output<typeof checkpointsSchema>
