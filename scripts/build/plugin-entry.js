// What DSH loads from every plugin. The plugin's own imports would fail first, so they wait for the check.
import { requireCore } from './require-core.ts'

await requireCore(import.meta.url)
export const { name, inject, Config, apply } = await import('belay-plugin')
