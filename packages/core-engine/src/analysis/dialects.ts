import { analyzeBash } from './bash/shell.ts'
import { analyzeCmd } from './cmd/shell.ts'
import type { HandlerRegistry } from './context.ts'
import { analyzePowerShell } from './powershell/shell.ts'

/** A script in an unlisted dialect produces an `unresolved` effect. */
export const DIALECTS: HandlerRegistry['dialects'] = { bash: analyzeBash, pwsh: analyzePowerShell, cmd: analyzeCmd }
