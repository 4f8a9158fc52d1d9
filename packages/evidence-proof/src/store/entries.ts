import type { Check, TestCounts } from '@dsh-belay/core-engine/checks'

/** A path, URL, version, measurement, HTTP status or commit found in a call. */
export interface Entity {
  kind: 'path' | 'url' | 'version' | 'measurement' | 'status' | 'commit'
  /** For a measurement, the amount and base unit, such as `480 ms`. */
  value: string
  /** Keywords that identify the subject of a version, measurement or HTTP status. */
  about?: string[]
}

/** The stored evidence of one call. It never contains the raw output. */
export interface EvidenceRecord {
  at: number
  /** The command, or the tool and its path. */
  source: string
  exitCode?: number | undefined
  /** The id of the remote host, if the call did not run on this machine. */
  host?: string | undefined
  entities: Entity[]
  /** Keywords of `source` only. Words in the output could be secrets that redaction does not recognize. */
  keywords: string[]
  /** The files that the call deleted. */
  removed?: string[]
}

/** One execution of a check. */
export interface CheckRun extends Check {
  command: string
  cwd: string
  /** The id of the remote host, if it did not run on this machine. */
  host?: string | undefined
  at: number
  /** `hidden`: neither the exit status nor the output shows the result. `empty`: no test ran, or all were skipped. */
  result: 'passed' | 'failed' | 'hidden' | 'empty'
  /** The program, script or test file was not found. `result` is then `hidden`. */
  neverStarted?: boolean
  /** The result is `hidden` from the agent too, because the output was discarded or filtered. */
  isOutputUnseen?: boolean | undefined
  /** It ran with the session's changes stashed. */
  isBaseline?: boolean | undefined
  /** The session's turn and revision when it ran. Absent in runs that 0.1.0 stored. */
  turn?: number | undefined
  revision?: number | undefined
  /** When `git stash pop` last rewrote the files. Earlier modification times do not make the run stale. */
  restoredAt?: number | undefined
  counts?: TestCounts | undefined
  subtotals: number[]
  failedTests: string[]
  /** Keywords from the names of the failed tests. */
  failureKeywords: string[]
  /** Relevant files that changed after the run, relative to the workspace. */
  changedSince: string[]
}

/** Ordered from strongest evidence to weakest. `stale` and `contradicted` claims are challenged. */
export type ClaimStatus = 'exact' | 'keyword' | 'earlier-session' | 'on-disk' | 'unsupported' | 'stale' | 'contradicted'
