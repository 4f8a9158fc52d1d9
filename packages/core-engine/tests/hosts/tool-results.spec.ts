import { expect, it } from 'vitest'
import { parseToolResult } from '../../src/hosts/dsh/tool-results.ts'

const RESET = 'The persistent bash shell was reset; the next bash call starts from the workspace.'

it.each([
  ['bash', 'ok\n[Command finished with exit code 0]', 'succeeded', 0],
  ['bash', '[exit code: 0]\n[Command finished with exit code 1]', 'failed', 1],
  ['pwsh', 'no\n[exit code: 2]', 'failed', 2],
  ['bash', `[shell exited: code 3]\n${RESET}`, 'failed', 3],
  ['bash', `[Command timed out or OOM]\n${RESET}`, 'failed', undefined],
  ['bash', 'Password:', 'unknown', undefined],
  ['bash', 'ok\n(status 1)', 'unknown', undefined],
  ['bash', { kind: 'foreground', exitCode: 0 }, 'succeeded', 0],
  ['bash', { kind: 'foreground', exitCode: null }, 'failed', undefined],
  ['bash', { kind: 'foreground', code: 1 }, 'unknown', undefined],
  ['bash', { kind: 'promoted', jobId: 'bash-1' }, 'started', undefined],
  ['bash', undefined, 'unknown', undefined],
  ['terminal_send', { kind: 'foreground', viewport: '$' }, 'unknown', undefined],
  ['terminal_send', { kind: 'background', jobId: 'pty-send-1' }, 'started', undefined],
  ['job_output', { job: { id: '1', kind: 'bash', status: 'completed', detail: 'exit code: 4' } }, 'failed', 4],
  ['job_output', { job: { id: '1', kind: 'bash', status: 'completed' } }, 'unknown', undefined],
  ['job_output', { job: { id: '1', kind: 'bash', status: 'stopping' } }, 'started', undefined],
  ['job_output', { job: { id: '1', kind: 'subagent', status: 'completed' } }, 'succeeded', undefined],
])('parseToolResult maps %s with the value %j to %s', (tool, value, status, exitCode) => {
  const result = parseToolResult(tool, { isError: false, content: [], value }, true)
  expect([result.status, result.exitCode]).toEqual([status, exitCode])
})
