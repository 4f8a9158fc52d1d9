import { expect, it } from 'vitest'
import { omitCredentialDiffs } from '../../src/report/build-report.ts'

const getShownDiff = (path) => omitCredentialDiffs([{ path, kind: 'modified', diff: '+value' }], '/project')[0].diff

it.each(['.env', '.npmrc', 'infra/prod.tfvars', 'server.pem', 'api_token.txt'])('omits the diff of %s', (path) =>
  expect(getShownDiff(path)).not.toContain('value'),
)

it.each(['.env.example', 'src/token.ts', 'package.json'])('keeps the diff of %s', (path) =>
  expect(getShownDiff(path)).toBe('+value'),
)
