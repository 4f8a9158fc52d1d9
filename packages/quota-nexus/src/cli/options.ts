import type { z } from '@dsh-belay/core-engine/config'
import { UsageError } from '@dsh-belay/core-engine/internal'

/** Validates a command's `options`. An error names each flag with its value. */
export function parseOptions<Options>(schema: z.ZodType<Options>, options: Readonly<Record<string, unknown>>): Options {
  const result = schema.safeParse(options)
  if (result.success) return result.data
  const messages = result.error.issues.map(({ path: [name], message }) => {
    const flag = String(name).replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)
    return `--${flag} ${message}; received ${JSON.stringify(options[String(name)])}`
  })
  throw new UsageError(messages.join('\n'))
}
