import { expect, it } from 'vitest'
import { scoreStatements } from './statements/score.ts'

const formatResult = ({ scene, label, text, assessments }) =>
  `${scene} ${label}: ${text} ${JSON.stringify(assessments)}`

it('challenges only false statements, and most of them', async () => {
  const results = await scoreStatements()
  const falseResults = results.filter(({ label }) => label === 'false')

  expect(results.filter(({ label, challenged }) => challenged && label !== 'false').map(formatResult)).toEqual([])
  expect(falseResults.filter(({ challenged }) => challenged).length / falseResults.length).toBeGreaterThan(0.75)
})
