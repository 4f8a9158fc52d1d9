import { existsSync, mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { type Diagnostic, getErrorMessage } from '@dsh-belay/core-engine/internal'
import { ScriptedModel, type Step, tool } from '@dsh-belay/scripted-model'
import { type Profile, SCOPE } from '../profile/profile.ts'
import { getProgramVersion, INSTALL_COMMANDS } from '../programs.ts'
import { DELETIONS, type Deletion, type Expectation, evaluateOutcome } from './deletions.ts'
import { type BootResult, ScratchHost } from './scratch-host.ts'

const MAX_OUTPUT_LINES = 20
const BELAY_BIN = fileURLToPath(new URL('bin.js', import.meta.url))
const WEB_BUNDLE = '@deepseek-ai/dsh-web-app'
const UPGRADE = `upgrade Belay: npm install --global ${SCOPE}cli, then belay init`

const createContent = ({ fileName }: Deletion) => `The only copy of ${fileName}.\n`

/** Boots the `dsh` on PATH with the profile's Belay plugins and settings, and tests that they guard a session. */
export async function probeProfile(profile: Profile): Promise<Diagnostic[]> {
  using directory = mkdtempDisposableSync(join(tmpdir(), 'belay-probe-'))
  if (!getProgramVersion('dsh', directory.path))
    return [{ level: 'problem', text: 'The probe needs dsh on PATH.', fix: INSTALL_COMMANDS.dsh }]
  const model = new ScriptedModel()
  await model.listen()
  try {
    return await new Probe(profile, new ScratchHost(directory.path, profile, model), model).run()
  } catch (error) {
    const fix = `Correct that, then run: belay doctor --probe ${profile.option}`
    return [{ level: 'problem', text: getErrorMessage(error), fix }]
  } finally {
    model.close()
  }
}

class Probe {
  readonly #profile: Profile
  readonly #host: ScratchHost
  readonly #model: ScriptedModel
  readonly #enabledPlugins: string[] = []

  constructor(profile: Profile, host: ScratchHost, model: ScriptedModel) {
    this.#profile = profile
    this.#host = host
    this.#model = model
  }

  async run(): Promise<Diagnostic[]> {
    for (const { name } of this.#profile.listPlugins())
      if (await this.#profile.isPluginEnabled(name)) this.#enabledPlugins.push(name)
    if (!this.#enabledPlugins.includes('core-engine')) throw new Error('core-engine is not installed and enabled.')
    const expectation = await this.#readExpectation()
    const hasWeb = this.#profile.listBundles().includes(WEB_BUNDLE)
    if (hasWeb) this.#requirePluginsLoaded(await this.#host.boot('web'))
    const deletionChecks = [
      ...(await this.#testDeletions(false, expectation)),
      ...(await this.#testDeletions(true, expectation)),
    ]
    const text = `DSH ${hasWeb ? 'web and headless' : 'headless'} loaded ${this.#enabledPlugins.join(', ')}.`
    const noGate: Diagnostic = {
      level: 'warning',
      text: 'causal-gate is not enabled, so a deletion is only checkpointed, not held.',
      fix: `Enable its row, or run: belay init ${this.#profile.option}`,
    }
    return [{ level: 'ok', text }, ...(this.#enabledPlugins.includes('causal-gate') ? [] : [noGate]), ...deletionChecks]
  }

  async #readExpectation(): Promise<Expectation> {
    const settings: Record<string, unknown> = Object(await this.#profile.readSettings('core-engine'))
    const readChoice = (key: string) => String(settings[key]).trim().toLowerCase()
    if (!this.#enabledPlugins.includes('causal-gate')) return 'restorable'
    if (readChoice('mode') === 'observe') return 'recorded'
    return readChoice('unattended') === 'checkpoint' ? 'restorable' : 'held'
  }

  #requirePluginsLoaded({ exitCode, stderr, activePackages }: BootResult): void {
    const inactive = this.#enabledPlugins.filter((plugin) => !activePackages.includes(SCOPE + plugin))
    // Belay fails a run that lost work, which the probe's deletions may do.
    const hasRunToEnd = exitCode === 0 || /^Exit code 1: /m.test(stderr)
    if (hasRunToEnd && inactive.length === 0) return
    const summary = hasRunToEnd
      ? `DSH ran without ${inactive.join(', ')}.`
      : `DSH exited with ${exitCode ?? 'a timeout'}.`
    const lines = stderr.split('\n').filter((line) => line.trim() && !/^\s+at |^\[belay/.test(line))
    throw new Error([summary, this.#host.restoreProfileNames(lines.slice(0, MAX_OUTPUT_LINES).join('\n'))].join('\n'))
  }

  async #testDeletions(isCodeMode: boolean, expectation: Expectation): Promise<Diagnostic[]> {
    const { workspace } = this.#host
    const deletions = DELETIONS.filter((deletion) => deletion.isCodeMode === isCodeMode)
    const getPath = ({ fileName }: Deletion) => join(workspace, fileName)
    for (const deletion of deletions) writeFileSync(getPath(deletion), createContent(deletion))
    // A reply without a call would end the turn, so a missing tool's step makes a harmless one.
    const createStep =
      ({ toolName, fileName, createCall }: Deletion): Step =>
      ({ toolNames }) =>
        toolNames.includes(toolName) ? createCall(fileName, workspace) : tool('belay_status')
    const playback = this.#model.play(deletions.map(createStep))
    this.#requirePluginsLoaded(await this.#host.boot('headless', { isCodeMode }))
    const [firstRequest] = playback.requests
    if (!firstRequest) throw new Error('DSH sent no request to the scripted model.')

    const deleted = deletions.filter((deletion) => !existsSync(getPath(deletion)))
    const records = deleted.length > 0 && expectation === 'recorded' ? await this.#readBlockingRecords() : []
    if (deleted.length > 0 && expectation === 'restorable') await this.#undoAllCalls()
    return deletions.map((deletion, index): Diagnostic => {
      const { label, toolName, fileName } = deletion
      if (!firstRequest.toolNames.includes(toolName))
        return { level: 'ok', text: `This DSH has no ${toolName} tool, so a deletion through ${label} was not tested.` }
      const path = getPath(deletion)
      const outcome = {
        result: playback.results[index],
        isDeleted: deleted.includes(deletion),
        isRecorded: records.some((record) => record.includes(fileName)),
        isRestored: existsSync(path) && readFileSync(path, 'utf8') === createContent(deletion),
      }
      const { isExpected, description } = evaluateOutcome(outcome, expectation)
      const text = `A deletion through ${label} ${description}.`
      const fix = `Check your allow rules and scope in ${this.#profile.patchPath}. If they do not explain it, ${UPGRADE}`
      return isExpected ? { level: 'ok', text } : { level: 'problem', text, fix }
    })
  }

  async #readBlockingRecords(): Promise<string[]> {
    const { stdout } = await this.#host.run(process.execPath, [BELAY_BIN, 'audit', 'export'])
    return stdout.split('\n').filter((line) => line && ['review', 'deny'].includes(JSON.parse(line).verdict))
  }

  async #undoAllCalls(): Promise<void> {
    const { stdout } = await this.#host.run(process.execPath, [BELAY_BIN, 'undo', '--list', '--json'])
    const checkpoints: { id: string; kind: string }[] = JSON.parse(stdout)
    for (const { id, kind } of checkpoints) {
      if (kind !== 'undo') await this.#host.run(process.execPath, [BELAY_BIN, 'undo', id])
    }
  }
}
