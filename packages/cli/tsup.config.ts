import { bundleDependencies, defineLibraryConfig } from '../../tsup.base.ts'

export default defineLibraryConfig(
  { bin: 'src/bin.ts', 'probe-plugin': 'src/probe/probe-plugin.ts' },
  bundleDependencies(['commander']),
)
