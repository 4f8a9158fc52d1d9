import { type ModelOptions, ScriptedModel } from '@dsh-belay/scripted-model'
import { registerCleanup } from './cleanup.ts'

/** Starts a scripted model on a free loopback port. */
export async function startModel(options: ModelOptions = {}): Promise<ScriptedModel> {
  const model = new ScriptedModel(options)
  await model.listen()
  registerCleanup(() => model.close())
  return model
}
