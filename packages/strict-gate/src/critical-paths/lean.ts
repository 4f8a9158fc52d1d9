import { randomUUID } from 'node:crypto'
import { createRequire } from 'node:module'
import { z } from '@dsh-belay/core-engine/config'
import { toSingleLine } from '@dsh-belay/core-engine/internal'
import isOlderVersion from 'semver/functions/lt.js'
import type { StatementDigests } from '../store/spec-approval-store.ts'
import type { Diagnostic } from '../syntax/diagnostic.ts'
import type { SandboxRequest, SandboxRunner } from './sandbox-runner.ts'

const STANDARD_AXIOMS = new Set(['propext', 'Quot.sound', 'Classical.choice'])
const AUDIT_PATH = process.platform === 'win32' ? '$env:BELAY_AUDIT' : '"$BELAY_AUDIT"'

/** The output of lean/Audit.lean. */
const reportSchema = z.object({
  errors: z.array(z.object({ line: z.int(), column: z.int(), message: z.string() })),
  declarations: z.array(
    z.object({
      name: z.string(),
      theorem: z.boolean(),
      digest: z.string(),
      axioms: z.array(z.string()),
      line: z.int(),
      endLine: z.int(),
    }),
  ),
})

export type LeanReport = z.infer<typeof reportSchema>

export interface LeanOptions {
  run: SandboxRunner
  leanCommand: string
  minLeanVersion: string
}

/** Returns an error message unless `output`, from `lean --version`, shows at least `minVersion`. */
export function getLeanVersionError(output: string, minVersion: string): string | undefined {
  const [, version] = /version (\d+\.\d+\.\d+(?:-[a-z][a-z\d-]*)?)/i.exec(output) ?? []
  if (!version) return `Lean is not installed, or does not start (${toSingleLine(output, 120)})`
  return isOlderVersion(version, minVersion, { loose: true })
    ? `Lean ${version} is older than minLeanVersion, ${minVersion}`
    : undefined
}

/** Elaborates `source` with Lean and returns the report. Throws if Lean is missing, too old or prints no report. */
export async function auditLeanSource(
  source: string,
  lean: LeanOptions,
  runOptions: Pick<SandboxRequest, 'workspace' | 'signal'>,
): Promise<LeanReport> {
  const version = await lean.run({ ...runOptions, command: `${lean.leanCommand} --version` })
  const versionError = getLeanVersionError(version.stdout + version.stderr, lean.minLeanVersion)
  if (versionError) throw new Error(versionError)
  // The nonce marks the report, so that output from the specification cannot forge it.
  const nonce = randomUUID()
  const { exitCode, stdout, stderr } = await lean.run({
    ...runOptions,
    command: `${lean.leanCommand} --run ${AUDIT_PATH}`,
    env: { BELAY_AUDIT: createRequire(import.meta.url).resolve('@dsh-belay/strict-gate/Audit.lean') },
    stdin: `${JSON.stringify({ nonce, source })}\n`,
  })
  const [, report] = stdout.split(nonce)
  if (exitCode !== 0 || !report) throw new Error(`Lean ended without a report (${toSingleLine(stderr + stdout, 300)})`)
  return reportSchema.parse(JSON.parse(report))
}

/** Returns a diagnostic for each error, each use of a non-standard axiom, and the absence of a named theorem. */
export function getProofDiagnostics({ errors, declarations }: LeanReport): Diagnostic[] {
  const unsound = declarations.flatMap(({ name, axioms, line, endLine }) => {
    const nonStandardAxioms = axioms.filter((axiom) => !STANDARD_AXIOMS.has(axiom))
    if (nonStandardAxioms.length === 0 || errors.some((error) => error.line >= line && error.line <= endLine)) return []
    const names = nonStandardAxioms.map((axiom) => (axiom === 'sorryAx' ? '`sorry`' : `the axiom ${axiom}`))
    return [{ line, column: 1, message: `${name} depends on ${names.join(' and ')}` }]
  })
  const diagnostics = [...errors, ...unsound].sort((a, b) => a.line - b.line)
  if (diagnostics.length > 0 || declarations.some(({ theorem }) => theorem)) return diagnostics
  return [{ line: 1, column: 1, message: 'it states no named theorem' }]
}

/**
 * Returns the digest of each theorem statement, proved or not. Empty if there is an error outside the theorems, which
 * could hide one.
 */
export function getTheoremDigests({ errors, declarations }: LeanReport): StatementDigests {
  const theorems = declarations.filter(({ theorem }) => theorem)
  const isComplete = errors.every((error) =>
    theorems.some(({ line, endLine }) => error.line >= line && error.line <= endLine),
  )
  return isComplete ? Object.fromEntries(theorems.map(({ name, digest }) => [name, digest])) : {}
}
