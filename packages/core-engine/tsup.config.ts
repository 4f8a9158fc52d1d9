import { bundleDependencies, defineLibraryConfig, getBundleEntries } from '../../tsup.base.ts'

export default defineLibraryConfig(
  getBundleEntries([
    'src/index.ts',
    'src/api.ts',
    'src/internal.ts',
    'src/checks.ts',
    'src/config.ts',
    'src/commands.ts',
  ]),
  {
    publicDir: '../../profiles',
    ...bundleDependencies(['unbash', 'zod']),
  },
)
