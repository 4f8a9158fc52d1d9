import { computeKeyId } from '../case/envelope.ts'
import type { CaseState } from '../case/replay.ts'

/**
 * `summary.html`, a released format. It is derived only from the log, and `verify` compares it byte for byte, so any
 * change to its text breaks existing deliveries. It shares no formatting with the CLI or the panel for that reason.
 */

// biome-ignore lint/suspicious/noControlCharactersInRegex: the pattern selects control characters
const CONTROL_CHARACTER = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g
const KEY_ROLES = ['manager', 'recorder', 'verifier', 'acceptor'] as const
const STYLE = `:root{color-scheme:light dark}body{font:15px/1.5 system-ui,sans-serif;max-width:54rem;margin:2rem auto;padding:0 1rem}
table{border-collapse:collapse;width:100%}th,td{text-align:left;vertical-align:top;padding:.35rem .75rem .35rem 0;border-top:1px solid #8884}
th{width:9rem}td{overflow-wrap:anywhere;white-space:pre-wrap}.VERIFIED{color:#1a9141}.REFUTED{color:#d93f3f}.UNKNOWN{color:#b7791f}`

type Row = readonly [label: string, value: string]

const escapeHtml = (text: string) =>
  text
    .replaceAll('\r\n', '\n')
    .replace(CONTROL_CHARACTER, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
const renderSection = (title: string, rows: readonly Row[]) =>
  `<h2>${title}</h2>\n<table>\n${rows.map(([label, value]) => `<tr><th>${label}</th><td>${escapeHtml(value)}</td></tr>\n`).join('')}</table>`

function listWorkOrderRows({ order, head, patchCount, observationCount, lastVerdict }: CaseState): Row[] {
  const { passed, failed, skipped, exitCode } = lastVerdict?.tests ?? {}
  const lastRun = `${passed} passed, ${failed} failed, ${skipped} skipped, exit code ${exitCode}`
  return [
    ['Goal', order.goal],
    ['Base commit', order.base],
    ['Writable', order.writable.join(', ')],
    ['Deadline', new Date(order.deadline).toISOString()],
    ['Test command', order.tests.command.join(' ')],
    ['Last test run', exitCode === undefined ? 'none' : lastRun],
    ['Records', `${head.length} (patches: ${patchCount}, observations: ${observationCount})`],
  ]
}

export function renderSummary(state: CaseState): string {
  const { order, outcome, head } = state
  const changes = state.netChanges.map(
    ({ path, before, after }): Row => [before === null ? 'added' : after === null ? 'deleted' : 'changed', path],
  )
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${outcome.verdict}: Belay delivery</title>
<style>${STYLE}</style>
<h1 class="${outcome.verdict}">${outcome.verdict}</h1>
<p>${escapeHtml(outcome.reason)}</p>
<p>This page proves nothing by itself. <code>belay proof verify DELIVERY --key manager.pub</code> checks it, and says whether a person accepted the work.</p>
${renderSection('Work order', listWorkOrderRows(state))}
${renderSection('Changes with a receipt', changes.length ? changes : [['none', '']])}
${renderSection('What was fixed', [
  ['Frozen', order.frozen.join('\n')],
  ['Borrowed', order.tests.mounts.join('\n') || 'nothing'],
  ['Log head', head.head],
])}
${renderSection(
  'Keys',
  KEY_ROLES.map((role) => [role, computeKeyId(order.keys[role])]),
)}
</html>
`
}
