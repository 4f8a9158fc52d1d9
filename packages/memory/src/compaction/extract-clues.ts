import type { Session } from '@dsh-belay/core-engine/api'
import { type FlatMessage, redactSecrets, toSingleLine } from '@dsh-belay/core-engine/internal'
import { createExtractedRecord, mayExposeCredentials, sanitizeOutput } from '../extraction/extracted-record.ts'
import { selectSalientSentences } from '../extraction/salience.ts'
import type { RecordDraft } from '../store/record.ts'
import { parseJsonObject } from '../text/json.ts'
import { splitPassages } from '../text/passages.ts'
import { extractAnswers } from './answers.ts'

const MAX_CLUE_LENGTH = 600
/** Context forms that the host resends after a compaction. */
const RESENT_FORMS = new Set(['catalog', 'snapshot', 'instructions'])
const OWN_TOOL = /^(?:memory_|clue_|skill|belay_|todo_write$)/
const OWN_RECALL = /^\[belay:recall\].*/ms

/** Extracts short clues from `messages` before they are dropped. Prompts and earlier summaries are stored in full. */
export function extractClues(messages: readonly FlatMessage[], session: Session): RecordDraft[] {
  const salient = selectSalientSentences(
    messages.map((message) => getSourceText(message, session)),
    MAX_CLUE_LENGTH,
  )
  return messages.flatMap((message, index) => {
    const excerpt = salient[index]?.join('\n')
    const createPassageRecords = (kind: RecordDraft['kind'], origin: RecordDraft['origin'], text = message.text) =>
      splitPassages(redactSecrets(text)).map((passage) => createExtractedRecord(kind, origin, passage, session.id))
    const answers = extractAnswers(message)
    if (answers.length > 0) {
      return answers.flatMap(({ label, text, typedText }) => [
        ...createPassageRecords('intent', 'agent', `${label}: ${text}`),
        ...(typedText ? createPassageRecords('intent', 'person', typedText) : []),
      ])
    }
    switch (message.from) {
      case 'prompt':
        return createPassageRecords('intent', session.subagent ? 'agent' : 'person')
      case 'external':
        return createPassageRecords('note', 'external')
      case 'checkpoint':
        return createPassageRecords('note', 'agent')
      case 'tool':
        return excerpt
          ? [
              createExtractedRecord(
                'note',
                'tool',
                `${formatCallLine(message.tool, message.args)}\n${excerpt}`,
                session.id,
              ),
            ]
          : []
      default:
        return excerpt
          ? [createExtractedRecord('note', message.from === 'agent' ? 'agent' : 'tool', excerpt, session.id)]
          : []
    }
  })
}

function getSourceText(message: FlatMessage, session: Session): string {
  if (message.from === 'agent') return redactSecrets(message.text)
  const isExtractable =
    message.from === 'tool'
      ? !OWN_TOOL.test(message.tool) &&
        !mayExposeCredentials(extractCallSubject(message.args) || message.args, session.places)
      : message.from === 'context' && !RESENT_FORMS.has(message.form ?? '')
  return isExtractable ? sanitizeOutput(message.text.replace(OWN_RECALL, '')) : ''
}

function formatCallLine(tool: string, args: string): string {
  return `${tool} ${toSingleLine(sanitizeOutput(extractCallSubject(args)), 120)} →`
}

/** Joins the path, command, pattern, query and URL fields of the JSON `args`. */
function extractCallSubject(args: string): string {
  const { file_path, path, command, pattern, query, url } = parseJsonObject(args)
  return [file_path, path, command, pattern, query, url].filter((value) => typeof value === 'string').join(' ')
}
