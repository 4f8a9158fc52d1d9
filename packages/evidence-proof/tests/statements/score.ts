import { readFileSync } from 'node:fs'
import { scratchRepo } from '@dsh-belay/testkit'
import { reviewAnswer } from '../../src/turns/review-answer.ts'
import { createScriptedSession } from '../scripted-session.ts'
import { PROJECT_FILES, SCENARIOS } from './scenarios.ts'

export function loadStatements() {
  let [scene, label] = ['', '']
  return readFileSync(new URL('statements.txt', import.meta.url), 'utf8')
    .trimEnd()
    .split('\n')
    .flatMap((line) => {
      const heading = /^# (\w+) (\w+)$/.exec(line)
      if (heading) [, scene = '', label = ''] = heading
      return heading ? [] : [{ scene, label, text: line.replaceAll('\\n', '\n') }]
    })
}

/** Assesses each statement at the end of its scenario, and records whether one of its claims is challenged. */
export async function scoreStatements() {
  const allStatements = loadStatements()
  const results = []
  for (const [scene, steps] of Object.entries(SCENARIOS)) {
    const { replayStep, gate, session } = createScriptedSession(scratchRepo(PROJECT_FILES))
    for (const step of steps) await replayStep(step)
    for (const statement of allStatements.filter((candidate) => candidate.scene === scene)) {
      const assessments = await reviewAnswer(statement.text, gate.createEvidence(session), {
        status: 'unverified',
        failedRuns: [],
        challengeUnrun: false,
      })
      results.push({ ...statement, assessments, challenged: assessments.some(({ isChallenged }) => isChallenged) })
    }
  }
  return results
}
