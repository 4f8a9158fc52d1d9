import { expect, it } from 'vitest'
import { hasHiddenFailure } from '../../src/checks.ts'

function createInvocations(command, statusHidden = true) {
  const [program, ...args] = command.split(' ')
  return [{ program, args, cwd: '/p', statusHidden }]
}

it.each([
  ['npm test', '\u001b[2m Tests \u001b[22m 1 failed | 3 passed (4)'],
  ['pnpm -r test', 'packages/a test: Tests  1 failed (1)'],
  ['pytest -q', '2 failed, 5 passed in 0.31s'],
  ['cargo build', 'error[E0425]: cannot find value `x`'],
  ['tsc', "a.ts(1,1): error TS2304: Cannot find name 'x'."],
  ['python3 app.py', 'Traceback (most recent call last):\n  File "app.py"\nKeyError: 1'],
  ['node app.js', 'TypeError: x\n    at f\n\nNode.js v24.1.0'],
  ['cargo run', 'bash: line 1: cargo: command not found'],
  ['run.sh', 'bash: line 1: ./run.sh: Permission denied'],
  ['cat a.md', 'cat: a.md: 没有那个文件或目录'],
  ['git log nope', "fatal: ambiguous argument 'nope'"],
])('hasHiddenFailure detects the failure of `%s` only when its exit status is hidden', (command, output) => {
  expect(hasHiddenFailure(createInvocations(command), output)).toBe(true)
  expect(hasHiddenFailure(createInvocations(command, false), output)).toBe(false)
})

it.each([
  ['npm test', 'FAILED to connect, as expected\nTests  4 passed (4)'],
  ['cat ci.log', '2 failed, 5 passed in 0.31s\nTraceback (most recent call last):\nls: a: No such file or directory'],
  ['grep -rn denied src', 'src/a.ts:3: // grep: permission denied'],
])('hasHiddenFailure returns false for the output of a successful `%s`', (command, output) => {
  expect(hasHiddenFailure(createInvocations(command), output)).toBe(false)
})
