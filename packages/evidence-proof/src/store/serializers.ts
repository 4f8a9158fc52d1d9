import type { CheckRun, Entity, EvidenceRecord } from './entries.ts'

/** The JSON in `evidence-proof.db`. Its field names are a released format: add optional fields, and rename none. */

export function serializeRecord(record: EvidenceRecord) {
  return {
    at: record.at,
    source: record.source,
    exitCode: record.exitCode,
    host: record.host,
    anchors: record.entities.map((entity) => ({ kind: entity.kind, value: entity.value, about: entity.about })),
    keywords: record.keywords,
    removed: record.removed,
  }
}

export function deserializeRecord(json: ReturnType<typeof serializeRecord>): EvidenceRecord {
  return {
    at: json.at,
    source: json.source,
    exitCode: json.exitCode,
    host: json.host,
    entities: json.anchors.map(({ kind, value, about }): Entity => ({ kind, value, ...(about && { about }) })),
    keywords: json.keywords,
    ...(json.removed && { removed: json.removed }),
  }
}

export function serializeRun(run: CheckRun) {
  const { runner, counts } = run
  return {
    kind: run.kind,
    language: run.language,
    scope: run.scope,
    suite: run.suite,
    runner: runner && { program: runner.program, isWhole: runner.isWhole },
    command: run.command,
    cwd: run.cwd,
    host: run.host,
    at: run.at,
    result: run.result,
    neverStarted: run.neverStarted,
    counts: counts && { passed: counts.passed, failed: counts.failed, skipped: counts.skipped },
    subtotals: run.subtotals,
    failures: run.failureKeywords,
    failedTests: run.failedTests as string[] | undefined,
    unseen: run.isOutputUnseen,
    baseline: run.isBaseline,
    turn: run.turn,
    revision: run.revision,
    restoredAt: run.restoredAt,
    changedSince: run.changedSince,
  }
}

export function deserializeRun(json: ReturnType<typeof serializeRun>): CheckRun {
  const { runner, counts } = json
  return {
    kind: json.kind,
    language: json.language,
    scope: json.scope,
    suite: json.suite,
    runner: runner && { program: runner.program, isWhole: runner.isWhole },
    command: json.command,
    cwd: json.cwd,
    host: json.host,
    at: json.at,
    result: json.neverStarted ? 'hidden' : json.result,
    neverStarted: json.neverStarted ?? false,
    counts: counts && { passed: counts.passed, failed: counts.failed, skipped: counts.skipped },
    subtotals: json.subtotals,
    failureKeywords: json.failures,
    failedTests: json.failedTests ?? [],
    // 0.1.0 treated every hidden result as unseen.
    isOutputUnseen: json.unseen ?? json.result === 'hidden',
    isBaseline: json.baseline,
    turn: json.turn,
    revision: json.revision,
    restoredAt: json.restoredAt,
    changedSince: json.changedSince,
  }
}
