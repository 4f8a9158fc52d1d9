import type { Verdict } from './gate.ts'

/** A user-defined rule. It matches if all of its conditions do. */
export interface Rule {
  verdict: Verdict
  /** The name of a program or tool. */
  program?: string | undefined
  /** Each pattern must match an argument, in order. `*` matches any text. */
  args?: readonly string[] | undefined
  path?: string | undefined
  /** With `change`, the rule does not match reads of `path`. */
  access?: 'any' | 'change' | undefined
  reason?: string | undefined
}
