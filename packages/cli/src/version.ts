import { createRequire } from 'node:module'

/** Belay's packages are released together, under one version. */
export const VERSION: string = createRequire(import.meta.url)('../package.json').version
