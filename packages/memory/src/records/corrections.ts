/** Applies the corrections in the user's words to stored records, whether or not the agent saves them. */
import {
  type Choice,
  listOverriddenValues,
  overridesChoice,
  parseChoice,
  splitProse,
} from '@dsh-belay/core-engine/internal'
import { tokenize } from '../text/tokenize.ts'
import { retireRecord } from './derivation.ts'
import type { ProjectMemoryRepository, StoredRecord } from './project-repository.ts'

const MAX_CANDIDATES = 50
const MAX_STATEMENT_LENGTH = 400
const CORRECTION_MARKER =
  /^(?:actually|correction|update|no|sorry|wrong)\b[,:!]?\s*|\b(?:now|actually|instead|(?:changed|moved) to)\b|, not \S+|^(?:更正|纠正|不对|其实)[，：]?|现在|其实|改[成为]了?/i
const FILLER =
  /^(?:(?:actually|correction|update|no|sorry|wrong|remember|note|that|please)\b[,:!]?\s*|(?:更正|纠正|不对|其实|记住)[，：]?)+|\b(?:now|actually) |现在|其实|已经/gi
const FACT =
  /^(.{2,60}?)(?: (?:is|are|(?:has )?(?:changed|moved) to|(?:listens|runs) on(?: port)?) |是|改[成为]了?)\s*(?:on |in |at )?([^\s,，。;]+?)[.。]?(?:[,，;].*| (?:now|instead).*)?$/i

/** Retires the pages and prompts that state a choice which `choice` overrides. */
export function applyChoice(repository: ProjectMemoryRepository, choice: Choice, instruction: StoredRecord): void {
  for (const record of findCurrentStatements(repository, listOverriddenValues(choice).join(' '))) {
    const isOverridden = splitProse(record.text).some(({ prose }) => {
      const earlier = parseChoice(prose)
      return earlier !== undefined && overridesChoice(choice, earlier)
    })
    if (isOverridden)
      retireRecord(repository, record, { reason: `replaced by ${instruction.id}`, replacement: instruction.text })
  }
}

/** For a sentence such as "actually, the port is 5434", retires the statements that give the subject another value. */
export function applyFactCorrections(repository: ProjectMemoryRepository, typedText: string): void {
  for (const { text, prose } of splitProse(typedText)) {
    const fact = CORRECTION_MARKER.test(prose) ? parseFact(prose) : undefined
    if (!fact) continue
    for (const record of findCurrentStatements(repository, fact.subject)) {
      const isContradicted = splitProse(record.text)
        .map((sentence) => parseFact(sentence.prose))
        .some((earlier) => earlier?.key === fact.key && earlier.value !== fact.value)
      if (isContradicted) retireRecord(repository, record, { reason: 'corrected by the user', replacement: text })
    }
  }
}

/** Global pages are excluded: a correction in one project says nothing about the others. */
function findCurrentStatements(repository: ProjectMemoryRepository, query: string): StoredRecord[] {
  return (['pages', 'clues'] as const)
    .flatMap((partition) => repository.search(query, MAX_CANDIDATES, partition))
    .filter(
      ({ kind, text, obsoleteReason }) =>
        (kind === 'page' || kind === 'intent') && !obsoleteReason && text.length <= MAX_STATEMENT_LENGTH,
    )
}

function parseFact(sentence: string): { subject: string; key: string; value: string } | undefined {
  const [, subject = '', value = ''] = /[?？]$/.test(sentence) ? [] : (FACT.exec(sentence.replace(FILLER, '')) ?? [])
  const key = tokenize(subject).sort().join(' ')
  return key ? { subject, key, value: value.toLowerCase() } : undefined
}
