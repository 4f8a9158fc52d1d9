import { isAbsolute } from 'node:path'
import { z } from '@dsh-belay/core-engine/config'
import { resolveSessionDirectories } from '@dsh-belay/core-engine/internal'

export const viewContextSchema = z.object({
  sessionId: z.string().optional(),
  workspace: z
    .string()
    .refine(isAbsolute, 'must be an absolute path')
    .transform((directory) => resolveSessionDirectories(directory).workspace)
    .optional(),
})
