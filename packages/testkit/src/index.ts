import type {} from '@deepseek-ai/dsh-tools'

export type { Context } from '@deepseek-ai/cordis'
export * from '@dsh-belay/scripted-model'
export { computeDigest, ensureCacheEntry, REPO_ROOT } from './cache.ts'
export { createCleanupScope, registerCleanup } from './cleanup.ts'
export { belay, type CliOptions } from './cli.ts'
export { type Home, scratchHome } from './home.ts'
export type { SessionOptions } from './host/driver.ts'
export {
  DSH_BIN,
  DSH_VERSION,
  getDshCommand,
  type HostFeature,
  hasHostFeature,
  requireHostFeature,
} from './host/dsh.ts'
export { type HeadlessHost, type HostOptions, type Session, startHost, type Turn } from './host/headless.ts'
export type { LaunchOptions } from './host/launch.ts'
export { type HeadlessRun, runHeadless } from './host/one-shot.ts'
export { connectToPanel } from './host/panel-client.ts'
export type { Answers, Question } from './host/scripted-user.ts'
export { launchChromium, startWeb, type WebHost } from './host/web.ts'
export { startModel } from './model.ts'
export {
  buildPackages,
  getPackageDir,
  listBundleNames,
  listPublishedPackages,
  packPackages,
  TOOL_ENV,
} from './packages.ts'
export { type ProcessResult, type RunningProcess, runProcessOrThrow, spawnProcess } from './process.ts'
export { requireNode24, requireProgram, requireReftableGit } from './programs.ts'
export {
  type FileContents,
  type ScratchDir,
  type ScratchRepo,
  scratchDir,
  scratchRepo,
  toDirectoryPath,
} from './scratch.ts'
