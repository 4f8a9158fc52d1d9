import { type LoadFailure, PACKAGE_SCOPE } from './failure.ts'

/** What a plugin needs from one of the host's services. It declares these under `belay.services` in its package.json. */
export interface ServiceRequirement {
  service: string
  /** The methods that the plugin calls. They are checked in place of an upper bound on DSH's version. */
  methods?: readonly string[]
  /** The consequence of the service's absence, if the plugin can run without it. */
  whenMissing?: string
}

/** Returns none for a `plugin` whose files are missing, which is reported as an import failure. */
export function readServiceRequirements(profileDirectory: string, plugin: string): ServiceRequirement[] {
  const { existsSync, readFileSync } = process.getBuiltinModule('node:fs')
  const manifestPath = `${profileDirectory}/node_modules/${PACKAGE_SCOPE}${plugin}/package.json`
  if (!existsSync(manifestPath)) return []
  const services: Record<string, object> = JSON.parse(readFileSync(manifestPath, 'utf8')).belay?.services ?? {}
  return Object.entries(services).map(([service, requirement]) => ({ ...requirement, service }))
}

/** An absent service is not a failure here: either it is optional, or the plugin is pending on it. */
export function checkHostApis(
  profileDirectory: string,
  plugins: readonly string[],
  getService: (name: string) => unknown,
): LoadFailure[] {
  return plugins.flatMap((plugin) => {
    const missing = readServiceRequirements(profileDirectory, plugin).flatMap(({ service: name, methods = [] }) => {
      const service = getService(name) as Record<string, unknown> | undefined
      return methods.flatMap((method) => (service && typeof service[method] !== 'function' ? `${name}.${method}` : []))
    })
    const cause = `This DSH lacks the APIs that it needs: ${missing.join(', ')}.`
    return missing.length > 0 ? [{ plugin, kind: 'host-api', cause }] : []
  })
}
