import { delimiter, resolve, sep } from 'node:path'

/** PATH without the workspace's tools, which `npm run` prepends, so that a command resolves to the user's own. */
export function getUserPath(): string {
  const workspaceModules = resolve(import.meta.dirname, '../node_modules') + sep
  const directories = process.env.PATH?.split(delimiter) ?? []
  return directories.filter((directory) => !directory.startsWith(workspaceModules)).join(delimiter)
}
