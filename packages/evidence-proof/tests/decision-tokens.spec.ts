import { expect, it } from 'vitest'
import { DecisionTokenStore } from '../src/dsh/decision-tokens.ts'

function createIssuedToken() {
  const [tokens, execution] = [new DecisionTokenStore(), { callId: 'c1', name: 'read', arguments: {} }]
  tokens.issueToken(execution)
  return (stage) => tokens.consumeToken(execution, stage)
}

it('a token is valid once at the guard and once at the start', () => {
  expect(['guard', 'start', 'start'].map(createIssuedToken())).toEqual([
    undefined,
    undefined,
    'has a decision token that was already used',
  ])
})

it('a token is invalid at the start if the guard did not run', () => {
  expect(createIssuedToken()('start')).toBe('did not pass the final guard')
})
