import type { Report } from '../model/report.ts'

/** The output of `belay report --json`. */
export function serializeReport(report: Report): object {
  const { scope } = report
  return {
    workspace: scope.workspace,
    sessions: report.rootSessionIds,
    since: scope.since,
    until: scope.until,
    attention: report.attention.map(({ kind, text, command }) => ({ kind, text, command })),
    task: report.task,
    lastTask: report.lastTask,
    ending: report.ending,
    status: report.status,
    answer: report.answer,
    resumeCommand: report.resumeCommand,
    facts: report.facts.map(({ label, value }) => ({ label, value })),
    files: report.files.map(({ path, kind, addedLines, removedLines }) => ({ path, kind, addedLines, removedLines })),
    sections: report.sections.map(({ title, lines }) => ({ title, lines })),
    events: report.events.map(({ at, text, severity }) => ({ at, text, severity })),
  }
}
