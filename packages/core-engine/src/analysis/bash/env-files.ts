import type { Target } from '../../model/effect.ts'
import { isCredential } from '../../paths/credentials.ts'
import type { CommandInvocation } from '../command-invocation.ts'
import type { Arg } from '../values.ts'
import type { BashInterpreter } from './shell.ts'

/**
 * Loading `.env` into variables does not disclose it. The read is emitted only when the variables are printed or sent.
 */

const ENV_VARIABLE_REFERENCE = /\$\{?(?!\w*PATH\b)[A-Za-z_]/

export function loadEnvFile(shell: BashInterpreter, file: Target): void {
  shell.state = { ...shell.state, envFile: file }
}

/** Handles `export $(cat .env)` and `env $(cat .env) PROGRAM`. `startIndex` is the first effect of expanding `argv`. */
export function loadEnvFileFromArgs(shell: BashInterpreter, argv: Arg[], startIndex: number): void {
  const { effects, places } = shell.context.collector
  const isLoaded = ({ taint }: Arg) => taint?.files?.some((file) => isCredential(file, places)) ?? false
  const isEnv = argv[0]?.text === 'env'
  const words = argv.filter((word) => word.text.startsWith('$(') && isLoaded(word))
  const rest = argv.filter((word) => !words.includes(word))
  if (words.length === 0 || (isEnv && rest.length === 1)) return
  const files = words.flatMap(({ taint }) => taint?.files ?? [])
  for (const effect of effects.slice(startIndex)) {
    if (effect.kind !== 'read' || !files.includes(effect.target) || !isCredential(effect.target, places)) continue
    effect.content = false
    loadEnvFile(shell, effect.target)
  }
  if (isEnv) argv.splice(0, argv.length, ...rest)
}

export function hasVariableReference(args: readonly Arg[]): boolean {
  return args.some(({ text, unknown }) => unknown && ENV_VARIABLE_REFERENCE.test(text))
}

/** Emits a read of the loaded credential file, if any. Used when `call` prints or sends variables. */
export function emitEnvFileRead(shell: BashInterpreter, call: CommandInvocation): void {
  const { envFile } = shell.state
  if (envFile) call.emitEffect({ kind: 'read', target: envFile, content: true })
}
