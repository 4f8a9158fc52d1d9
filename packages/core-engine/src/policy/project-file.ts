import { createRequire } from 'node:module'
import { ConfigError, definePluginConfig } from '../config/plugin-config.ts'
import { rulesSchema } from '../config/rule-schema.ts'
import * as z from '../config/zod.ts'
import type { Rule } from '../model/rule.ts'
import { formatYamlError } from '../util/safe-quoting.ts'
import { getErrorMessage } from '../util/text.ts'

export const PROJECT_FILE = '.dsh/belay.yml'

const ProjectFile = definePluginConfig(PROJECT_FILE, z.strictObject({ rules: rulesSchema }))

export function parseProjectFile(text: string): Rule[] {
  if (text.includes('\0')) throw new ConfigError(`${PROJECT_FILE} is not UTF-8 text. Save it as UTF-8.`)
  // Loaded on demand, because it has 70 modules and most workspaces have no project file.
  const { parse } = createRequire(import.meta.url)('yaml') as typeof import('yaml')
  let document: unknown
  try {
    // Parse every scalar as a string, so that `args: [0777, 1.10]` is not converted to numbers.
    document = parse(text.replace(/\r\n?/g, '\n'), { schema: 'failsafe', customTags: ['null'], logLevel: 'error' })
  } catch (error) {
    const hint = error instanceof ReferenceError ? '. Put quotes around a glob that starts with *.' : ''
    throw new ConfigError(`${PROJECT_FILE}: ${formatYamlError(getErrorMessage(error))}${hint}`)
  }
  return ProjectFile.parse(document).rules
}
