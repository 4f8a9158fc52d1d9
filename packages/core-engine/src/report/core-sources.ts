import { createHistoryReportSource } from '../checkpoints/report-source.ts'
import type { ReportSource } from '../model/report.ts'
import type { Storage } from '../storage/storage.ts'
import { createDecisionsReportSource } from './decisions-source.ts'

/** The report sources of core-engine itself, for the host and for the CLI. */
export function createCoreReportSources(storage: Storage): ReportSource[] {
  return [createHistoryReportSource(storage), createDecisionsReportSource(storage)]
}
