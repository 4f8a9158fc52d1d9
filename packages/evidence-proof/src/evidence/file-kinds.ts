import type { Language } from '@dsh-belay/core-engine/checks'
import { isBuildOutputName } from '@dsh-belay/core-engine/internal'

const PROSE_FILE = /\.(?:md|mdx|markdown|rst|adoc|txt)$/i
const PROGRAM_INPUT_FILE =
  /(?:^|\/)(?:requirements[^/]*|CMakeLists|constraints)\.txt$|(?:^|\/)(?:fixtures|testdata|__snapshots__)\//i
const IRRELEVANT_FILE =
  /\.(?:log|out|tmp|bak|orig|png|jpe?g|gif|svg|pdf|patch|diff)$|(?:^|\/)\.(?:git\w+|mailmap|editorconfig)$|(?:^|\/)\.(?:git|github|dsh|changeset|vscode|idea)\/|^(?:changelog|changes|news)(?:\.d)?\/[\d+]/i
const PROSE_NAME =
  /(?:^|\/)(?:LICEN[CS]E|COPYING|NOTICE|CHANGE(?:S|LOG)|ChangeLog|HISTORY|NEWS|README|AUTHORS|CONTRIBUT\w+|TODO)$/
const SCRATCH_FILE = /(?:^|[/_.-])(?:tmp|temp|scratch|repro\w*|debug)(?:[_.-][^/]*)?$/i
const SCRATCH_DIRECTORY = /^\.?(?:tmp|temp|scratch)\//i
const TEST_FILE =
  /(?:^|\/)(?:tests?|__tests__|specs?|e2e|testdata|__snapshots__)\/|[._-](?:test|spec)s?\.\w+$|(?:^|\/)(?:test_[^/]*\.py|conftest\.py|pytest\.ini|(?:vitest|jest|playwright)\.config\.\w+)$/i
const BROWSER_SOURCE = /\.(?:[cm]?[jt]sx?|vue|svelte|s?css)$/i
const SERVER_SOURCE = /\.(?:py|go|rs)$/i

/** Whether `path` is among a project's examples, documentation or benchmarks, which its tests do not import. */
export function isAuxiliaryFile(path: string): boolean {
  return /^(?:examples?|docs?|benchmarks?)\//.test(path)
}

export function isProseFile(path: string): boolean {
  return PROSE_FILE.test(path) && !PROGRAM_INPUT_FILE.test(path)
}

/** Whether `path` is named as a throwaway file, or lies in such a directory. Deleting it makes no run stale. */
export function isScratchFile(path: string): boolean {
  return SCRATCH_DIRECTORY.test(path) || (SCRATCH_FILE.test(path) && (!path.includes('/') || TEST_FILE.test(path)))
}

export function isTestFile(path: string): boolean {
  return TEST_FILE.test(path) && canAffectChecks(path)
}

/** Whether a change to the workspace file `path` could change the result of a check in `language`. */
export function canAffectChecks(path: string, language?: Language): boolean {
  if (isProseFile(path) || IRRELEVANT_FILE.test(path) || PROSE_NAME.test(path) || isBuildOutputName(path)) return false
  return language === undefined || !(language === 'js' ? SERVER_SOURCE : BROWSER_SOURCE).test(path)
}
