import { type Diagnostic, formatList } from '@dsh-belay/core-engine/internal'
import isNewerVersion from 'semver/functions/gt.js'
import { PatchFile } from '../profile/patch-file.ts'
import { getRowId, SCOPE } from '../profile/profile.ts'
import { isDefaultProfile } from '../profile/selection.ts'
import type { Terminal } from '../terminal.ts'
import { VERSION } from '../version.ts'

const CORE = 'core-engine'
const LOAD_GUARD_SERVICE = 'belayLoadGuard'

/** `isExplicit` says whether the user named the profile. */
export function checkPlugins({ dshProfile: profile }: Terminal, isExplicit: boolean): Diagnostic[] {
  const plugins = profile.listPlugins()
  const init = `belay init ${profile.option}`
  const createProblem = (text: string, fix = init): Diagnostic => ({ level: 'problem', text, fix })
  if (plugins.length === 0) {
    const unguarded = createProblem(`Profile ${profile.name} has no Belay plugin, so nothing is guarded.`)
    // A custom profile may be unguarded on purpose.
    return [isExplicit || isDefaultProfile(profile) ? unguarded : { ...unguarded, level: 'warning' }]
  }

  const diagnostics: Diagnostic[] = []
  if (!plugins.some(({ name }) => name === CORE))
    diagnostics.push(
      createProblem(`${CORE} is missing, so DSH does not start.`, `dsh plugin ${profile.option} add ${SCOPE}${CORE}`),
    )
  for (const { name, version, isBundled } of plugins) {
    if (version === undefined)
      diagnostics.push(
        createProblem(
          `${name} is listed, but its files are missing. If no Belay package has files, DSH 0.4 runs unguarded.`,
        ),
      )
    else if (!isBundled)
      diagnostics.push(createProblem(`${name} is installed, but not among the profile's bundles, so it is off.`))
    else if (version !== VERSION) {
      const fix = isNewerVersion(version, VERSION) ? `npm install --global ${SCOPE}cli@${version}, then ${init}` : init
      diagnostics.push({ level: 'warning', text: `${name} is ${version}, but this command is ${VERSION}.`, fix })
    }
  }
  const names = plugins.map(({ name }) => name)
  return diagnostics.length > 0
    ? diagnostics
    : [{ level: 'ok', text: `Profile ${profile.name} has ${formatList(names, names.length)}, at ${VERSION}.` }]
}

/** Reports patch file errors that the host silently ignores, or that prevent it from starting. */
export async function checkRows({ dshProfile: profile }: Terminal): Promise<Diagnostic[]> {
  const names = profile.listPlugins().map(({ name }) => name)
  const knownRowIds = new Set(names.map(getRowId))
  const diagnostics: Diagnostic[] = []
  const configPathById = new Map<string, string>()
  for (const path of [profile.patchPath, profile.homePatchPath]) {
    for (const { id = '', insert, ...fields } of new PatchFile(path).listRows()) {
      for (const inserted of [insert ?? []].flat()) {
        if (!knownRowIds.has(inserted?.id ?? '')) continue
        const text = `${path} inserts ${inserted.id}, which its package has inserted already, so DSH does not start.`
        diagnostics.push({
          level: 'problem',
          text,
          fix: `Replace the insert with "- id: ${inserted.id}" and its config.`,
        })
      }
      if (id === 'agent-loop' && 'inject' in fields && names.length > 0) {
        if (JSON.stringify(fields.inject).includes(LOAD_GUARD_SERVICE)) continue
        const text = `${path} replaces the inject list of agent-loop, so DSH would start even if no load guard did.`
        diagnostics.push({ level: 'warning', text, fix: `Add ${LOAD_GUARD_SERVICE} to that list.` })
      } else if (knownRowIds.has(id)) {
        diagnostics.push(...diagnoseUnknownFields(id, Object.keys(fields), path))
        if (!('config' in fields)) continue
        const earlier = configPathById.get(id)
        if (earlier) diagnostics.push(diagnoseReplacedConfig(id, earlier, path))
        configPathById.set(id, path)
      } else if (id === '' && /belay/i.test(String(fields.name))) {
        const text = `${path} has a row named ${fields.name} without an id, so it is ignored.`
        diagnostics.push({
          level: 'problem',
          text,
          fix: `Replace its name with "id:" and one of: ${[...knownRowIds].join(', ')}.`,
        })
      } else if (path === profile.patchPath && (/belay[-_/]/i.test(id) || knownRowIds.has(getRowId(id)))) {
        const text = `${path} has a row ${id}, which no installed plugin has, so it is ignored.`
        diagnostics.push({ level: 'warning', text, fix: `Remove it, or use one of: ${[...knownRowIds].join(', ')}.` })
      }
    }
  }
  const disabledPlugins: string[] = []
  for (const name of names) if (!(await profile.isPluginEnabled(name))) disabledPlugins.push(name)
  diagnostics.push(
    ...disabledPlugins.map((name) =>
      diagnoseDisabledPlugin(name, name === CORE && disabledPlugins.length < names.length),
    ),
  )
  return diagnostics.length > 0
    ? diagnostics
    : [{ level: 'ok', text: 'The patch files can be read, and their rows apply.' }]
}

const ROW_FIELDS = ['name', 'config', 'disabled', 'inject', 'group', 'intercept', 'isolate']

function diagnoseUnknownFields(id: string, fields: readonly string[], path: string): Diagnostic[] {
  return fields
    .filter((field) => !ROW_FIELDS.includes(field))
    .map((field) => ({
      level: 'problem',
      text: `In ${path}, "${field}" of ${id} is outside its config, so it is ignored.`,
      fix: 'Indent it under "config:".',
    }))
}

function diagnoseReplacedConfig(id: string, earlier: string, later: string): Diagnostic {
  return {
    level: 'warning',
    text: `The config of ${id} in ${earlier} is ignored: a later one in ${later} replaces all of it.`,
    fix: 'Put its settings in one row.',
  }
}

function diagnoseDisabledPlugin(name: string, isNeeded: boolean): Diagnostic {
  return {
    level: isNeeded ? 'problem' : 'warning',
    text: `${getRowId(name)} is disabled${isNeeded ? ', but the other plugins need it, so DSH does not start' : ''}.`,
    fix: 'Remove "disabled" from its row.',
  }
}
