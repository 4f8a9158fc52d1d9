// Compares the report and `belay rewind` with what git and the file system show.
import assert from 'node:assert/strict'
import type { Home } from '@dsh-belay/testkit'
import { runBelayJson } from './assertions.ts'
import type { SoakProject } from './project.ts'

interface Report {
  ending: string
  attention: { kind: string; text: string }[]
  files: { path: string }[]
}

export function readReport({ repo }: SoakProject, home: Home, sessionId: string): Promise<Report> {
  return runBelayJson(['report', '--session', sessionId], home, repo.dir)
}

/** Asserts that the report lists exactly the changed files, and names each lost one. Returns the file count. */
export async function assertReportAccurate(project: SoakProject, home: Home, sessionId: string): Promise<number> {
  const { ending, attention, files } = await readReport(project, home, sessionId)
  const lostPaths = project.listLostFiles(project.checkpointedFiles)
  const losses = attention.filter(({ kind }) => kind === 'loss').map(({ text }) => /notes\/\w+\.md/.exec(text)?.[0])
  assert.equal(ending, 'completed')
  assert.deepEqual(losses.sort(), lostPaths.toSorted(), 'The report has the wrong losses.')
  assert.deepEqual(
    files.map(({ path }) => path).sort(),
    [...project.listAgentChanges(), ...lostPaths].sort(),
    'The report has the wrong files.',
  )
  return files.length
}

/** Rewinds the session, and asserts that only the user's work is left. Returns the number of reverted paths. */
export async function assertRewindExact(project: SoakProject, home: Home, sessionId: string): Promise<number> {
  const args = ['rewind', '--session', sessionId]
  const { restored, removed } = await runBelayJson<{ restored: string[]; removed: string[] }>(
    args,
    home,
    project.repo.dir,
  )
  assert.deepEqual(project.listLostFiles(project.userFiles), [], 'belay rewind did not keep or restore these files.')
  assert.deepEqual(project.listAgentChanges(), [], 'belay rewind left these changes.')
  assert.equal(project.readGitState(), project.initialGitState, 'belay rewind did not restore the refs and the index.')
  return restored.length + removed.length
}
