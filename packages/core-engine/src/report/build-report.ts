import { wasRewoundAfter } from '../checkpoints/history-queries.ts'
import { CheckpointStore } from '../checkpoints/store/checkpoint-store.ts'
import { formatMessage, localizeMessage } from '../messages/catalog.ts'
import { localizeError } from '../messages/errors.ts'
import type { Language, MessageText } from '../model/message.ts'
import {
  ATTENTION_KINDS,
  type AttentionItem,
  type Report,
  type ReportFile,
  type ReportPart,
  type ReportSource,
} from '../model/report.ts'
import type { LocalizedText } from '../model/status.ts'
import { createSecretFileMatcher } from '../paths/credentials.ts'
import type { Storage } from '../storage/storage.ts'
import { getOrCreate } from '../util/maps.ts'
import { toRedactedJson } from '../util/redact.ts'
import { describeTurns } from './describe-turns.ts'
import { createReportMessage } from './messages.ts'
import { type SessionSelector, selectSessions } from './select-sessions.ts'

export interface ReportRequest extends SessionSelector {
  sources: Iterable<ReportSource>
  includeDiffs?: boolean
  omitFiles?: boolean
  fileFilter?: (path: string) => boolean
  /** The end of the period, in epoch milliseconds. Defaults to the present. */
  until?: number | undefined
}

/** Merges the parts of all `sources` into a redacted report. Returns `undefined` if no session matches. */
export function buildReport(
  storage: Storage,
  request: ReportRequest,
  language: Language = 'en',
): Promise<Report | undefined> {
  return mergeReportParts(storage, request, (text) => formatMessage(text, language))
}

/** Like `buildReport`, with each translatable text in both languages. */
export function buildLocalizedReport(
  storage: Storage,
  request: ReportRequest,
): Promise<Report<LocalizedText> | undefined> {
  return mergeReportParts(storage, request, (text) => (typeof text === 'string' ? text : localizeMessage(text)))
}

async function mergeReportParts<Text>(
  storage: Storage,
  request: ReportRequest,
  renderText: (text: MessageText) => Text,
): Promise<Report<Text> | undefined> {
  const sessions = selectSessions(storage, request)
  const rootSessions = sessions.filter(({ id, root }) => id === root)
  const lastSession = rootSessions.at(-1) ?? sessions.at(-1)
  if (!lastSession) return undefined
  const scope = {
    workspace: lastSession.workspace,
    sessionIds: sessions.map(({ id }) => id),
    since: request.since ?? 0,
    until: request.until ?? Date.now(),
    includeDiffs: request.includeDiffs ?? false,
    omitFiles: request.omitFiles,
    fileFilter: request.fileFilter,
  }
  const { part: turnsPart, ...summary } = describeTurns(storage, scope, rootSessions)
  const sourceParts = [...request.sources].map((source) =>
    Promise.try(source, scope)
      .then((part) => renderPart(omitRewoundItems(part, storage), renderText))
      .catch((error) => renderPart(createFailurePart(error), renderText)),
  )
  const parts = [renderPart(turnsPart, renderText), ...(await Promise.all(sourceParts))]
  const content: Omit<Report<Text>, 'scope' | 'rootSessionIds'> = {
    ...summary,
    resumeCommand: lastSession.resumeCommand ?? undefined,
    status: parts.find(({ status }) => status)?.status,
    attention: parts
      .flatMap(({ attention }) => attention ?? [])
      .sort((first, second) => ATTENTION_KINDS.indexOf(first.kind) - ATTENTION_KINDS.indexOf(second.kind)),
    facts: parts.flatMap(({ facts }) => facts ?? []),
    sections: parts.flatMap(({ sections }) => sections ?? []).filter(({ lines }) => lines.length > 0),
    files: omitCredentialDiffs(
      parts.flatMap(({ files }) => files ?? []),
      scope.workspace,
    ),
    events: parts.flatMap(({ events }) => events ?? []).sort((first, second) => first.at - second.at),
  }
  return {
    ...JSON.parse(toRedactedJson(content)),
    scope,
    rootSessionIds: [...new Set(sessions.map(({ root }) => root))],
  }
}

function omitRewoundItems(part: ReportPart, storage: Storage): ReportPart {
  const store = new CheckpointStore(storage)
  const isRewoundByTurn = new Map<string, boolean>()
  const isRewound = ({ turn }: AttentionItem) =>
    turn && getOrCreate(isRewoundByTurn, `${turn.at} ${turn.session}`, () => wasRewoundAfter(store, turn))
  return { ...part, attention: part.attention?.filter((item) => !isRewound(item)) ?? [] }
}

function renderPart<Text>(part: ReportPart, renderText: (text: MessageText) => Text): ReportPart<Text> {
  const { attention = [], facts = [], sections = [] } = part
  return {
    ...part,
    attention: attention.map((item) => ({ ...item, text: renderText(item.text) })),
    facts: facts.map(({ label, value }) => ({ label: renderText(label), value: renderText(value) })),
    sections: sections.map(({ title, lines }) => ({ title: renderText(title), lines: lines.map(renderText) })),
  }
}

/** A part that could not be read must not look like one with nothing to report. */
function createFailurePart(error: unknown): ReportPart {
  const text = createReportMessage('report.incomplete', { error: localizeError(error) })
  return { attention: [{ kind: 'other', text, command: 'belay doctor' }] }
}

/** Redaction cannot recognize every value in a file such as `.env`, and reports get shared. */
export function omitCredentialDiffs(files: readonly ReportFile[], workspace: string): ReportFile[] {
  const isSecretFile = createSecretFileMatcher(workspace)
  return files.map((file) =>
    file.diff && isSecretFile(file.path) ? { ...file, diff: '(The diff of a credential file is not shown.)' } : file,
  )
}
