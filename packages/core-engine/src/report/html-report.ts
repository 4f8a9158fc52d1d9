import type { AttentionItem, Report, ReportEvent, ReportFile } from '../model/report.ts'
import { escapeControlCharacters } from '../util/text.ts'
import {
  formatFilesTitle,
  formatLineCounts,
  formatReportSubject,
  limitLines,
  listReportFacts,
  NO_ATTENTION_MESSAGE,
} from './report-outline.ts'

const MAX_DIFF_LINES = 2000
/** With more changed files, their diffs start collapsed. */
const MAX_EXPANDED_FILES = 8
const DIFF_LINE_CLASSES: Readonly<Record<string, string>> = { '+': 'added', '-': 'removed', '@': 'muted' }

const STYLE = `
:root { color-scheme: light dark; --line: light-dark(#d5d9de, #3a4048); --panel: light-dark(#f5f6f8, #1d2127) }
body { max-width: 58rem; margin: 2rem auto; padding: 0 1rem; font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0 } h2 { margin: 1.8rem 0 .5rem; font-size: 1.1rem }
code, pre, summary, time { font: 13px/1.5 ui-monospace, monospace }
code { padding: .1rem .3rem; border-radius: 4px; background: var(--panel) }
code.command { user-select: all }
ul, ol { margin: 0; padding: 0; list-style: none } li { margin: .25rem 0 }
.attention li { margin: .5rem 0; padding: .5rem .8rem; border: 1px solid var(--line); border-left: 4px solid #d03a3a; border-radius: 6px }
.attention p { margin: 0 0 .2rem }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .25rem 1rem; margin: 0 } dt { font-weight: 600 } dd { margin: 0 }
details { margin: .4rem 0; border: 1px solid var(--line); border-radius: 6px }
summary { padding: .35rem .7rem; background: var(--panel); border-radius: 6px; cursor: pointer }
pre { margin: 0; padding: .4rem 0; overflow-x: auto } pre span { display: block; min-width: max-content; padding: 0 .7rem }
.added { background: light-dark(#dff7e4, #14351e) } .removed { background: light-dark(#ffe5e3, #42191b) }
.timeline li { display: grid; grid-template-columns: max-content 1fr; gap: 1rem; align-items: baseline }
.muted, time { color: light-dark(#59626d, #a0a9b4) } .good { color: light-dark(#17692f, #62cf7c) }
.warning { color: light-dark(#805800, #e0b341) } .danger { color: light-dark(#b3232b, #ff8a85) }`

/** Formats `report` as one page that has no script and loads nothing. */
export function formatHtmlReport(report: Report): string {
  const { attention, files, sections, events } = report
  const subject = escapeHtml(formatReportSubject(report))
  const facts = listReportFacts(report).map(
    ({ label, value, isCommand }) =>
      `<dt>${escapeHtml(label)}</dt><dd>${isCommand ? renderCommand(value) : renderText(value)}</dd>`,
  )
  const renderSection = (title: string, items: readonly string[], open: string, close: string) =>
    items.length > 0 ? `<h2>${escapeHtml(title)}</h2>\n${open}\n${items.join('\n')}\n${close}` : ''
  const isExpanded = files.length <= MAX_EXPANDED_FILES
  return [
    '<!doctype html>',
    '<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">',
    `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`,
    `<title>Belay report: ${subject}</title><style>${STYLE}</style>`,
    `<h1>Belay report</h1><p class="muted">${subject}</p>`,
    renderSection('Needs you', attention.map(renderAttentionItem), '<ul class="attention">', '</ul>') ||
      `<p class="good">${NO_ATTENTION_MESSAGE}</p>`,
    renderSection('Summary', facts, '<dl>', '</dl>'),
    ...sections.map(({ title, lines }) =>
      renderSection(
        title,
        lines.map((line) => `<li>${renderText(line)}</li>`),
        '<ul>',
        '</ul>',
      ),
    ),
    renderSection(
      formatFilesTitle(files),
      files.map((file) => renderFile(file, isExpanded)),
      '<div>',
      '</div>',
    ),
    renderSection('Timeline', events.map(renderEvent), '<ol class="timeline">', '</ol>'),
    '</html>',
  ].join('\n')
}

function escapeHtml(text: string): string {
  return escapeControlCharacters(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
}

const renderText = (text: string) => escapeHtml(text).replace(/`([^`\n]+)`/g, '<code>$1</code>')
const renderCommand = (command: string) => `<code class="command">${escapeHtml(command)}</code>`

function renderAttentionItem({ text, command }: AttentionItem<string>): string {
  return `<li><p>${renderText(text)}</p>${command ? renderCommand(command) : ''}</li>`
}

function renderFile(file: ReportFile, isExpanded: boolean): string {
  const summary = `${escapeHtml(file.path)} <span class="muted">${escapeHtml(file.kind)} ${formatLineCounts([file])}</span>`
  // The summary already names the file.
  const diff = file.diff?.slice(Math.max(0, file.diff.search(/^@@ /m))).trimEnd() || 'No diff is available.'
  const lines = limitLines(diff.split(/\r?\n/), MAX_DIFF_LINES).map(
    (line) => `<span class="${DIFF_LINE_CLASSES[line.charAt(0)] ?? ''}">${escapeHtml(line) || ' '}</span>`,
  )
  return `<details${isExpanded && file.diff ? ' open' : ''}><summary>${summary}</summary><pre>${lines.join('')}</pre></details>`
}

function renderEvent({ at, text, severity = 'muted' }: ReportEvent): string {
  const time = `<time>${new Date(at).toLocaleString('sv')}</time>`
  return `<li>${time}<span class="${severity === 'muted' ? '' : escapeHtml(severity)}">${renderText(text)}</span></li>`
}
