import { basename } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Context } from '@deepseek-ai/cordis'
import type { Session } from '../../model/session.ts'
import { isEnabled, type Loader } from './load-guard/loader-state.ts'

const HEADLESS_RUNNER_PACKAGE = '@deepseek-ai/dsh-headless'

/** Whether DSH runs one task and then exits. A terminal, ACP or SDK session also lacks a web UI, but has a user. */
export function isHeadlessRun(ctx: Context): boolean {
  const entries = (ctx.get('loader') as Loader | undefined)?.entries() ?? []
  return [...entries].some((entry) => entry.options.name === HEADLESS_RUNNER_PACKAGE && isEnabled(entry))
}

/** The command that continues `session`, or that opens the web UI in which the user can. */
export function getResumeCommand(ctx: Context, session: Session): string | undefined {
  const { baseUrl } = ctx as { baseUrl?: string }
  if (!baseUrl || session.subagent) return undefined
  const quote = (word: string) => (/^[\w.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)
  const command = `dsh --profile ${quote(basename(fileURLToPath(baseUrl)))}`
  const startup = ctx.get('headlessStartup') as object | undefined
  if (startup && 'sessionId' in startup) return `${command} --session-id ${quote(session.id)} Continue`
  // The headless runner of DSH 0.1 cannot resume.
  return `${startup ? 'dsh --profile web' : command}  # then open ${quote(session.id)}`
}
