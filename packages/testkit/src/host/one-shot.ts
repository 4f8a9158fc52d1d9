import type { Playback, ScriptedModel, Step } from '@dsh-belay/scripted-model'
import type { Home } from '../home.ts'
import { startModel } from '../model.ts'
import type { ProcessResult } from '../process.ts'
import { type LaunchOptions, launchHost } from './launch.ts'

export const DEFAULT_PROMPT = 'Do the task.'

export type HeadlessRun = Playback & ProcessResult & { home: Home; model: ScriptedModel; startedAt: number }

/** Runs `dsh --profile headless PROMPT` until it exits, unattended and without the driver. */
export async function runHeadless(
  steps: Step[],
  options: LaunchOptions & { prompt?: string } = {},
): Promise<HeadlessRun> {
  const model = options.model ?? (await startModel())
  const playback = model.play(steps)
  const app = { profile: 'headless' as const, args: [options.prompt ?? DEFAULT_PROMPT] }
  const { home, process } = await launchHost(app, { ...options, model })
  const exit = await process.exited
  model.rethrow()
  return Object.assign(playback, exit, { home, model, startedAt: process.startedAt })
}
